package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

// timeCommands times the commands, pages and API calls, against whichever size their cost may follow.
func timeCommands(g *growth) {
	g.time("services", 200, timeByServices)
	g.time("finished requests", 2000, timeByRequests)
}

func timeByServices(r *rig, n int, w stopwatch) {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("copy", i)
	}
	fresh := r.NewRoot("fresh")
	w.once("`init`", func() { fresh.Must("init", "--tc-url", r.TC.URL) })
	w.change(fresh, "plugin new sample --kind script")

	root := r.offer(r.Found("main"), slots, names...)
	w.once("`run`, until `ping` succeeds", func() { root.Start("client", "scheduler", "module", "--name", "one"); root.AwaitReady() })
	for _, name := range names {
		r.fill(1, tcmock.Request{Service: name})
	}
	r.awaitComplete(n)
	w.note("a request for each, first claim to last COMPLETE", elapsed(r.checkComplete()))

	for _, line := range []string{"ping", "status", "doctor --offline", "doctor", "plugin list", "pause", "resume", "console"} {
		w.command(root, line, "")
	}
	r.browse(root, w, "", "/", "/modules", "/api/v1/overview", "/api/v1/installation", "/metrics", "/readyz")
	w.change(root, "invite module --name guest --out invitation")
	guest := r.NewRoot("guest")
	w.once("`join`", func() { guest.Must("join", root.Path("invitation")) })
	for _, line := range []string{"revoke guest", "drain one", "stop"} {
		w.change(root, line)
	}
}

func timeByRequests(r *rig, n int, w stopwatch) {
	root := r.found()
	r.fill(n, tcmock.Request{})
	gateway := root.Start()
	r.awaitComplete(n)
	r.checkComplete()
	id := r.TC.Request(r.jobs[n/2].uid).TaskID
	for _, line := range []string{
		"request list", "request list --json", "request show ID", "request explain ID", "request explain --state COMPLETE", "request logs ID",
		"request wait ID", "request wait --state COMPLETE", "stats", "history", "dispatcher_util -a=list",
	} {
		w.command(root, line, id)
	}
	r.browse(root, w, id, "/", "/requests", "/requests?state=COMPLETE", "/requests/ID", "/metrics",
		"/api/v1/overview", "/api/v1/requests", "/api/v1/requests/ID", "/api/v1/requests/ID/explain", "/api/v1/requests/ID/log")

	gateway.Stop() // or it would take what is resubmitted
	for _, step := range []struct{ line, leaves string }{
		{"request resubmit --state COMPLETE", "INITIAL"}, {"request cancel --state INITIAL", "CANCELLED"},
	} {
		w.change(root, step.line)
		if states := r.TC.States(); states[step.leaves] != n {
			r.Fatalf("%s left %v", step.line, states)
		}
	}
	w.change(root, "request delete --state CANCELLED")
	if left := sum(r.TC.States()); left > 0 {
		r.Fatalf("request delete left %d", left)
	}
}

// browse times pages and API calls of a root's console, with id in place of ID.
func (r *rig) browse(root *harness.Root, w stopwatch, id string, paths ...string) {
	token := strings.TrimSpace(root.Must("console", "--token"))
	for _, path := range paths {
		w.best("`GET "+path+"`", func() { r.get("http://"+root.Console+strings.Replace(path, "ID", id, 1), token) })
	}
}

// get reads a page that must answer 200.
func (r *rig) get(url, token string) {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	r.must(err)
	request.Header.Set("Authorization", "Bearer "+token)
	reply, err := http.DefaultClient.Do(request)
	r.must(err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		r.Fatalf("GET %s: %s: %v %.300s", url, reply.Status, err, body)
	}
}
