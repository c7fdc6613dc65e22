package console

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestNoSecretIsShownOrLogged(t *testing.T) {
	const password, typed, printed, wrong = "canary-of-the-proxy", "canary-of-a-user", "canary-of-a-script", "canary-mistyped"
	r := newRig(t)
	r.TC.SetPassword("dcproxy", password)
	r.root.Write("password", password)

	// The file server in front of the mock notes each ticket, and can fail in the worst way: by quoting it.
	var (
		mu      sync.Mutex
		tickets []string
		status  int
	)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		ticket := req.Header.Get("X-Ticket") + req.URL.Query().Get("ticket")
		mu.Lock()
		failure := status
		if len(ticket) > 20 {
			tickets = append(tickets, ticket[:len(ticket)/2], ticket[len(ticket)/2:])
		}
		mu.Unlock()
		if ticket != "" && failure != 0 && req.Method == http.MethodGet {
			http.Error(w, "cannot serve "+ticket, failure)
			return
		}
		r.TC.ServeHTTP(w, req)
	}))
	defer front.Close()
	failWith := func(code int) {
		mu.Lock()
		defer mu.Unlock()
		status = code
	}
	r.TC.SetPreference("Fms_BootStrap_Urls", front.URL)
	r.root.Set(config.ClientFile, "Tc.URL="+front.URL+"/tc", "LogLevel=debug")
	r.root.Write("script-secret", printed)
	r.script("leaky", "", "", `echo "login -u=x -p=$(cat `+r.root.Path("script-secret")+`)"; env; until [ -e `+r.root.Path("go")+` ]; do sleep 0.1; done; `+
		`echo "refused: password=$(cat `+r.root.Path("script-secret")+`)" >&2; exit 1`)
	process := r.root.Start()
	v, shown := r.logIn(""), map[string]string{}
	look := func(job tcmock.Request) {
		for _, path := range []string{"/", "/requests", "/modules", "/metrics", "/readyz", "/requests/" + job.TaskID, "/api/v1/overview",
			"/api/v1/requests", "/api/v1/installation", "/api/v1/requests/" + job.TaskID, "/api/v1/requests/" + job.TaskID + "/log"} {
			shown[path] += v.get(path).body
		}
		for _, command := range []string{"request explain", "request logs", "request show"} {
			shown[command] += fmt.Sprint(r.root.Run(append(strings.Fields(command), job.TaskID)...))
		}
		shown["status"] += fmt.Sprint(r.root.Run("status"))
		for _, pid := range r.root.PIDs() {
			for _, name := range []string{"cmdline", "environ"} {
				text, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/", name)) // it may have ended
				shown["process list"] += string(text)
			}
		}
		now := r.TC.Request(job.UID)
		shown["the request"] += now.Args["tcdispatch.error"] + now.DataFiles["tcdispatch.log"].Content
	}

	failWith(http.StatusServiceUnavailable)
	job := r.ask(tcmock.Request{Service: "leaky", Args: map[string]string{"cad_password": typed, "flags": "-u=x -p=" + typed}})
	r.awaitCause(job.TaskID, explain.TeamcenterAway)
	look(job)
	failWith(0)
	r.AwaitState(job.UID, "TRANSLATING")
	r.Await("the script's first line", func() bool { return strings.Contains(v.page("/requests/"+job.TaskID), "login -u=x") })
	look(job)
	r.root.Write("go", "")
	look(r.AwaitState(job.UID, "TERMINAL"))

	failWith(http.StatusForbidden)
	job = r.ask(tcmock.Request{Service: "leaky"})
	r.Await("the refused download", func() bool {
		return r.TC.Request(job.UID).State == "TERMINAL" || strings.Contains(v.page("/requests/"+job.TaskID), explain.TeamcenterAway.Title())
	})
	look(job)

	r.root.Write("password", wrong)
	r.TC.SetFaults(tcmock.Faults{ExpireSessions: true})
	r.Await("the refused login", func() bool { return strings.Contains(v.page("/metrics"), "login_refused 1") })
	look(job)
	process.Kill()

	shown["the terminal"] = process.Log()
	for _, folder := range []string{"Logs", "Run"} {
		require.NoError(t, filepath.WalkDir(r.root.Path(folder), func(path string, entry fs.DirEntry, err error) error {
			if text, _ := os.ReadFile(path); err == nil && !entry.IsDir() {
				shown[path] = string(text)
			}
			return err
		}))
	}
	require.Contains(t, shown["process list"], "leaky.sh")
	require.Contains(t, shown["the request"], "-p=***")
	require.Contains(t, shown[r.root.Path("Logs/Dispatcher/History_DispatcherClient.log")], "TERMINAL")
	require.Contains(t, shown[r.root.Path("Logs/Console/client.record")], "cad_password")
	mu.Lock()
	defer mu.Unlock()
	require.NotEmpty(t, tickets)
	for where, text := range shown {
		for _, secret := range append(tickets, password, typed, printed, wrong) {
			if i := strings.Index(text, secret); i >= 0 {
				assert.Failf(t, "a secret is shown", "%s: ...%s", where, text[max(0, i-100):i+len(secret)])
			}
		}
	}
}
