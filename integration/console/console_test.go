package console

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/console/webhook"
	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

func field(t *testing.T, page, name string) string {
	t.Helper()
	m := regexp.MustCompile(`name="` + name + `" value="([^"]*)"`).FindStringSubmatch(page)
	require.NotNil(t, m, "no field %s in %s", name, page)
	return m[1]
}

func TestNothingIsShownOrChangedWithoutALogin(t *testing.T) {
	r := newRig(t)
	r.root.Start()
	job := r.ask(tcmock.Request{Service: "private-name"})
	v, stranger := r.logIn(""), r.stranger("")
	key := field(t, v.page("/requests/"+job.TaskID), "key")

	for _, path := range []string{"/", "/requests", "/requests/" + job.TaskID, "/modules", "/preview", "/login", "/login?token=9999999999-00",
		"/api/v1/requests", "/api/v1/requests/" + job.TaskID + "/log", "/api/v1/installation", "/api/v1/nonesuch"} {
		a := stranger.get(path)
		assert.Equal(t, http.StatusUnauthorized, a.status, path)
		assert.NotContains(t, a.body, "private-name", path)
	}
	r.root.AwaitReady()
	r.Await("the request to count as waiting", func() bool {
		return strings.Contains(stranger.page("/metrics"), `cause="no-module",service="other"} 1`)
	})
	for _, path := range []string{"/metrics", "/healthz", "/readyz", "/static/console.css"} {
		assert.NotContains(t, stranger.page(path), "private-name", path)
	}

	cancel := func(v *visitor, key string) int {
		return v.send(http.MethodPost, "/actions/cancel", url.Values{"key": {key}, "ids": {job.UID}}.Encode()).status
	}
	assert.Equal(t, http.StatusUnauthorized, cancel(stranger, key))
	assert.Equal(t, http.StatusForbidden, cancel(v, ""), "a form without its key")
	assert.Equal(t, http.StatusForbidden, v.send(http.MethodPost, "/api/v1/actions/cancel", `{"ids":["`+job.TaskID+`"]}`).status, "a cookie alone")
	v.header.Set("Sec-Fetch-Site", "cross-site")
	assert.Equal(t, http.StatusForbidden, cancel(v, key), "a form on another site")
	v.header.Del("Sec-Fetch-Site")
	v.get("/actions/cancel?ids=" + job.UID + "&key=" + key)
	assert.Equal(t, "INITIAL", r.TC.Request(job.UID).State)
	assert.Equal(t, http.StatusOK, cancel(v, key))
	assert.Equal(t, "CANCELLED", r.TC.Request(job.UID).State)

	script, secret := r.bearer(), r.root.Path("DispatcherClient/conf/console.secret")
	info, err := os.Stat(secret)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	script.page("/api/v1/requests")
	require.NoError(t, os.Remove(secret))
	assert.Equal(t, http.StatusUnauthorized, script.get("/api/v1/requests").status, "deleting the secret ends every login")
	assert.Equal(t, http.StatusUnauthorized, v.get("/").status)
	r.logIn("")
}

func TestBulkActionsChangeWhatThePreviewShowed(t *testing.T) {
	r := newRig(t, upper)
	r.root.Start()
	done := r.AwaitState(r.ask(tcmock.Request{Service: "upper"}).UID, "COMPLETE")
	a, b := r.ask(tcmock.Request{Service: "unheard"}), r.ask(tcmock.Request{Service: "unheard", Owner: "infodba"})
	v, script := r.logIn(""), r.bearer()
	r.Await("the unclaimed requests to be listed", func() bool { return len(v.states("")) == 3 })
	assert.Equal(t, map[string]string{b.TaskID: "INITIAL"}, v.states("user=infodba"))
	assert.Equal(t, map[string]string{done.TaskID: "COMPLETE"}, v.states("state=success&search=PART+upp"))
	assert.Equal(t, map[string]string{a.TaskID: "INITIAL"}, v.states("service=TEST/unheard&limit=1&offset=1"))
	for _, query := range []string{"state=DONE", "limit=0", "offset=-1", "service=upper"} {
		assert.Equal(t, http.StatusBadRequest, v.get("/api/v1/requests?"+query).status, query)
	}

	preview := v.page("/preview?action=cancel&scope=all")
	assert.Contains(t, preview, "Cancel 2 requests?")
	assert.Contains(t, preview, "Left out: 1")
	late := r.ask(tcmock.Request{Service: "unheard"})
	v.page("/requests/" + late.TaskID)
	form := url.Values{"key": {field(t, preview, "key")}, "ids": {field(t, preview, "ids")}}
	assert.Contains(t, v.send(http.MethodPost, "/actions/cancel", form.Encode()).body, "2 requests cancelled")
	assert.Equal(t, map[string]int{"COMPLETE": 1, "CANCELLED": 2, "INITIAL": 1}, r.TC.States())

	act := func(action, body string) answer { return script.send(http.MethodPost, "/api/v1/actions/"+action, body) }
	for _, body := range []string{`{}`, `{"state":"CANCELLED"}`, `{"search":" "}`, `{"states":[""]}`, `{"ids":["x"],"user":"alice"}`, `{"ids":[]}`, `{"ids":[],"user":"alice"}`, `{`} {
		assert.Equal(t, http.StatusBadRequest, act("delete", body).status, body)
	}
	assert.Equal(t, http.StatusNotFound, act("delete", `{"ids":["`+a.TaskID+`","nonsense"]}`).status)
	assert.Contains(t, act("delete", `{"states":["CANCELLED"],"dryRun":true}`).body, a.TaskID)
	assert.Len(t, r.TC.Requests(), 4)
	r.TC.UpdateRequest(b.UID, "", "INITIAL", nil) // which the record has yet to learn
	act("delete", `{"states":["CANCELLED"]}`)
	want := map[string]string{done.TaskID: "COMPLETE", b.TaskID: "INITIAL", late.TaskID: "INITIAL"}
	assert.Equal(t, want, v.states(""))
	assert.Len(t, r.TC.Requests(), 3)
	assert.Contains(t, act("resubmit", `{"ids":["`+done.TaskID+`"]}`).body, `"state":"INITIAL"`)

	assert.Equal(t, http.StatusBadRequest, script.send(http.MethodPost, "/api/v1/controls/pause?service=", "").status)
	assert.Contains(t, script.send(http.MethodPost, "/api/v1/controls/pause?service=TEST/upper", "").body, `"paused":["TEST/upper"]`)
	assert.Contains(t, v.send(http.MethodPost, "/controls/resume", url.Values{"key": form["key"], "service": {"TEST/upper"}}.Encode()).body, "Modules")
	assert.Contains(t, v.page("/api/v1/installation"), `"paused":[]`)
}

func TestListsSurviveARestartAndShowWhatOthersDid(t *testing.T) {
	r := newRig(t, upper)
	r.root.Set(config.ClientFile, "Console.Listen=127.0.0.1:0")
	r.root.Start("scheduler", "module")
	first := r.root.Start("client", "--name", "first")
	own := r.AwaitState(r.ask(tcmock.Request{Service: "upper"}).UID, "COMPLETE")
	doomed := r.AwaitState(r.ask(tcmock.Request{Service: "upper"}).UID, "COMPLETE")
	taken := strings.TrimPrefix(r.logIn("first").url, "http://")

	clash := r.root.Run("run", "client", "--console", taken)
	assert.Equal(t, 1, clash.Status)
	assert.Contains(t, clash.Stderr, "the console cannot listen on "+taken)
	assert.Contains(t, clash.Stderr, "--console off")
	require.Zero(t, first.Stop())
	assert.Contains(t, r.root.Run("console").Stderr, "no client is running")

	r.root.Start("client", "--name", "second", "--console", "off")
	missed := r.AwaitState(r.ask(tcmock.Request{Service: "upper"}).UID, "COMPLETE")
	r.Await("the second client to have shared it, with nobody listening", func() bool {
		journal, _ := os.ReadFile(r.root.Path("Logs/Console/client-second.record"))
		return strings.Contains(string(journal), missed.TaskID+`","service":"TEST/upper","state":"COMPLETE"`)
	})
	assert.Contains(t, r.root.Run("console").Stderr, "console off")
	siemens := r.ask(tcmock.Request{Service: "theirs"})
	r.TC.UpdateRequest(siemens.UID, "", "TERMINAL", nil)
	r.TC.Delete(doomed.UID)

	// With Teamcenter away, only the journal can know.
	r.StopTeamcenter()
	first.Restart()
	v := r.logIn("first")
	assert.Equal(t, map[string]string{own.TaskID: "COMPLETE", doomed.TaskID: "COMPLETE"}, v.states(""))
	assert.Contains(t, v.page("/api/v1/requests/"+own.TaskID), `"attempt":1`)
	assert.Contains(t, v.page("/requests"), "Not yet compared with Teamcenter")

	r.StartTeamcenter()
	want := map[string]string{own.TaskID: "COMPLETE", missed.TaskID: "COMPLETE", siemens.TaskID: "TERMINAL"}
	r.Await("the census", func() bool { return maps.Equal(want, v.states("")) })

	// A request's attempts are known only to the client that ran it, so these come by sharing.
	r.Await("a request that the second client ran", func() bool {
		job := r.AwaitState(r.ask(tcmock.Request{Service: "upper"}).UID, "COMPLETE")
		r.Await("its attempt", func() bool { return strings.Contains(v.page("/api/v1/requests/"+job.TaskID), `"attempt":1`) })
		return strings.Contains(r.root.Must("request", "logs", job.TaskID), "client=second")
	})
}

func TestOpenPagesAskTeamcenterNothing(t *testing.T) {
	r := newRig(t, upper)
	r.root.Set(config.ClientFile, "Service.PollingInterval=1")
	r.root.Start()
	done, waiting := r.AwaitState(r.ask(tcmock.Request{Service: "upper"}).UID, "COMPLETE"), r.ask(tcmock.Request{Service: "unheard"})
	v := r.logIn("")
	r.Await("both to be listed", func() bool { return len(v.states("")) == 2 })

	// Any page that called Teamcenter would now hang, or fail.
	reads := []string{"queryDispatcherRequests", "loadObjects"}
	for _, operation := range reads {
		defer r.TC.Hold(tcmock.Hold{Operation: operation, All: true}).Release()
	}
	before := r.TC.Stats().Calls
	for range 10 {
		for _, path := range []string{"/", "/requests", "/requests?search=part", "/requests/" + done.TaskID, "/requests/" + waiting.TaskID,
			"/modules", "/preview?action=delete&scope=all", "/metrics", "/api/v1/overview", "/api/v1/requests/" + waiting.TaskID + "/explain"} {
			v.page(path)
		}
	}
	calls := 0
	for _, operation := range reads {
		calls += r.TC.Stats().Calls[operation] - before[operation]
	}
	assert.LessOrEqual(t, calls, 3, "the poll, the sweep and the census make one call each, and are held")
}

func TestABusyClientListsTheRestOnlyWhenSomeoneLooks(t *testing.T) {
	r := newRig(t, upper)
	r.HoldRuns()
	r.root.Start()
	r.AwaitState(r.ask(tcmock.Request{Service: "upper"}).UID, "TRANSLATING")
	queries := func(n int) {
		n += r.TC.Stats().Calls["queryDispatcherRequests"]
		r.Await("the client's polls", func() bool { return r.TC.Stats().Calls["queryDispatcherRequests"] >= n })
	}
	queries(5)
	other := r.ask(tcmock.Request{Service: "unheard"})
	queries(35) // which takes longer than a census rests
	journal, err := os.ReadFile(r.root.Path("Logs/Console/client.record"))
	require.NoError(t, err)
	assert.NotContains(t, string(journal), other.TaskID)

	v := r.logIn("")
	r.Await("the census", func() bool { return v.states("")[other.TaskID] == "INITIAL" })
}

func TestTheLogIsFollowedAndFetched(t *testing.T) {
	r := newRig(t)
	r.script("slow", "", "", `printf 'first \033[31mline\n'; until [ -e `+r.root.Path("go")+` ]; do sleep 0.1; done; echo second line; exit 1`)
	r.root.Start()
	job := r.ask(tcmock.Request{Service: "slow"})
	follow := r.root.Command(t.Context(), "request", "logs", "--follow", job.TaskID)
	out, err := follow.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, follow.Start())
	var seen strings.Builder
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if fmt.Fprintln(&seen, lines.Text()); strings.Contains(lines.Text(), "| first") {
			r.root.Write("go", "")
		}
	}
	require.NoError(t, follow.Wait())
	assert.Regexp(t, `(?s)claimed.*first.*second line.*failed`, seen.String())
	assert.NotContains(t, seen.String(), "\033")

	v := r.logIn("")
	v.header.Set("Range", "bytes=5-")
	assert.Equal(t, http.StatusPartialContent, v.get("/api/v1/requests/"+job.TaskID+"/log").status)

	elsewhere := r.Found("elsewhere")
	log := decode[struct{ Lines []string }](t, elsewhere.Must("request", "logs", job.TaskID, "--json"))
	assert.Contains(t, log.Lines, "| second line", "another machine gets the log that the request carries")
	assert.Contains(t, elsewhere.Must("request", "logs", "-f", job.TaskID), "second line")
}

func TestTheWebhookHearsOfEndsStallsAndRefusedLogins(t *testing.T) {
	r := newRig(t, upper)
	var (
		mu     sync.Mutex
		tries  = map[string]int{}
		events = map[webhook.Kind][]webhook.Event{}
	)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var e webhook.Event
		body, _ := io.ReadAll(req.Body)
		assert.NoError(t, json.Unmarshal(body, &e))
		mu.Lock()
		defer mu.Unlock()
		if tries[e.ID]++; tries[e.ID] < 3 {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			events[e.Kind] = append(events[e.Kind], e)
		}
	}))
	defer receiver.Close()
	await := func(kind webhook.Kind, cause explain.Cause) (found webhook.Event) {
		r.Await(fmt.Sprint(kind, " ", cause), func() bool {
			mu.Lock()
			defer mu.Unlock()
			for _, found = range events[kind] {
				if found.Cause == cause {
					return true
				}
			}
			return false
		})
		return found
	}
	r.root.Set(config.ClientFile, "Service.Webhook.URL="+receiver.URL+"/hook/canary-path", "Service.Webhook.StallAfter=1s")
	stuck := r.ask(tcmock.Request{Service: "unheard"})
	job := r.ask(tcmock.Request{Service: "upper"})
	process := r.root.Start()

	ended := await(webhook.Ended, explain.Complete)
	assert.Equal(t, []any{job.TaskID, "TEST/upper", "alice"}, []any{ended.TaskID, ended.Service.String(), ended.User})
	assert.Equal(t, 1, await(webhook.Stalled, explain.NoModule).Count)

	r.TC.SetPassword("dcproxy", "changed")
	r.TC.SetFaults(tcmock.Faults{ExpireSessions: true})
	assert.Contains(t, await(webhook.LoginRefused, explain.LoginRefused).Text, "dcproxy")
	r.expect(nil, stuck.TaskID, explain.LoginRefused, explain.Teamcenter, "refused the login")
	metrics := r.stranger("").page("/metrics")
	assert.Contains(t, metrics, "tcdispatch_login_refused 1")
	assert.Contains(t, metrics, `tcdispatch_requests_ended_total{service="TEST/upper",state="COMPLETE"} 1`)

	process.Stop()
	assert.NotContains(t, process.Log(), "canary-path")
	mu.Lock()
	defer mu.Unlock()
	assert.Len(t, events[webhook.Ended], 1)
	assert.Len(t, events[webhook.LoginRefused], 1)
}

func TestAnEarlierRunsRecordRaisesNoStall(t *testing.T) {
	r := newRig(t, upper)
	var stalls sync.Map
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		var e webhook.Event
		if json.NewDecoder(req.Body).Decode(&e) == nil && e.Kind == webhook.Stalled {
			stalls.Store(e.TaskID, true)
		}
	}))
	defer receiver.Close()
	told := func(id string) bool { _, ok := stalls.Load(id); return ok }
	r.root.Set(config.ClientFile, "Service.Webhook.URL="+receiver.URL, "Service.Webhook.StallAfter=1s")
	gone := r.ask(tcmock.Request{Service: "unheard"})
	process := r.root.Start()
	r.Await("a stall", func() bool { return told(gone.TaskID) })
	process.Stop()

	stalls.Clear()
	r.TC.UpdateRequest(gone.UID, "", "CANCELLED", nil)
	stuck := r.ask(tcmock.Request{Service: "unseen"})
	process.Restart()
	r.Await("another stall", func() bool { return told(stuck.TaskID) })
	assert.False(t, told(gone.TaskID))
}

func TestTheWebhookHearsOfWhatAKilledClientEnded(t *testing.T) {
	r := newRig(t, upper)
	var (
		taking atomic.Bool
		heard  sync.Map
	)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var e webhook.Event
		if !taking.Load() {
			w.WriteHeader(http.StatusNotFound)
		} else if json.NewDecoder(req.Body).Decode(&e) == nil && e.Cause == explain.Complete {
			heard.Store(e.TaskID, true)
		}
	}))
	defer receiver.Close()
	r.root.Set(config.ClientFile, "Service.Webhook.URL="+receiver.URL)
	process := r.root.Start()
	untaken, v := r.ask(tcmock.Request{Service: "upper"}), r.stranger("")
	r.Await("the event to wait", func() bool { return strings.Contains(v.page("/metrics"), "webhook_waiting 1") })

	// The client never learns that this one has ended.
	reply := r.TC.Hold(tcmock.Hold{Operation: "updateDispatcherRequests", Contains: "COMPLETE", After: true})
	unseen := r.AwaitState(r.ask(tcmock.Request{Service: "upper"}).UID, "COMPLETE")
	process.Kill()
	reply.Release()

	taking.Store(true)
	process.Restart()
	r.Await("both events, and an empty outbox", func() bool {
		_, first := heard.Load(untaken.TaskID)
		_, second := heard.Load(unseen.TaskID)
		left, err := os.ReadDir(r.root.Path("Logs/Console/client.outbox"))
		return first && second && err == nil && len(left) == 0
	})
}

func TestTheExampleAlertsNameRealMetrics(t *testing.T) {
	r := newRig(t, upper)
	r.root.Set(config.SchedulerFile, "Licence.nx=1")
	r.ask(tcmock.Request{Service: "unheard"})
	r.root.Start()
	var metrics string
	v := r.stranger("")
	r.Await("a wait and a module", func() bool {
		metrics = v.page("/metrics")
		return strings.Contains(metrics, "longest_wait") && strings.Contains(metrics, "TEST/upper\",state=\"TERMINAL")
	})
	for line := range strings.Lines(metrics) {
		assert.Regexp(t, `^(# (HELP|TYPE) )?tcdispatch_`, line)
	}
	alerts, err := os.ReadFile("../../gateway/console/alerts.yml")
	require.NoError(t, err)
	names := regexp.MustCompile(`tcdispatch_\w+`).FindAllString(string(alerts), -1)
	require.NotEmpty(t, names)
	for _, name := range names {
		assert.Contains(t, metrics, "# TYPE "+name+" ")
	}
}
