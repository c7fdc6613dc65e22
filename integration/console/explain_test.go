package console

import (
	"bufio"
	"context"
	"fmt"
	"html"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

// expect wants the command and the request's page to give a cause, with its owner and some words of its reason.
func (r *rig) expect(v *visitor, taskID string, cause explain.Cause, owner explain.Owner, words ...string) explain.Explanation {
	r.t.Helper()
	e := r.awaitCause(taskID, cause)
	assert.Equal(r.t, owner, e.Owner, e.Reason)
	for _, word := range words {
		assert.Contains(r.t, e.Reason, word)
	}
	if v != nil {
		r.Await("the page to give the cause "+string(cause), func() bool {
			page := html.UnescapeString(v.page("/requests/" + taskID))
			for _, word := range append(words, "<h2>"+cause.Title()+"</h2>") {
				if !strings.Contains(page, word) {
					return false
				}
			}
			return true
		})
	}
	return e
}

func TestWithTheGatewayDownTeamcenterAloneExplains(t *testing.T) {
	r := newRig(t, upper)
	r.root.Set(config.ClientFile, "Service.Filters=OwningUserFilter", "Service.OwningUserFilter.User=alice")
	plain := r.ask(tcmock.Request{Service: "upper"})
	r.expect(nil, plain.TaskID, explain.NoClient, explain.Client, "gateway is down")
	r.expect(nil, r.ask(tcmock.Request{Service: "upper", Owner: "infodba"}).TaskID, explain.Filtered, explain.Client, "OwningUserFilter")
	r.expect(nil, r.ask(tcmock.Request{Service: "upper", Start: time.Now().Add(3 * time.Hour)}).TaskID, explain.NotDue, explain.Client, "not due until")
	siemens := r.ask(tcmock.Request{Service: "upper"})
	r.TC.UpdateRequest(siemens.UID, "INITIAL", "PREPARING", nil)
	r.expect(nil, siemens.TaskID, explain.Foreign, explain.Elsewhere, "Siemens")

	text := r.root.Must("request", "explain", plain.TaskID)
	assert.Regexp(t, `(?s)State +INITIAL\nOwned by +client\nCause +No client is running\n.*Remedy +Start one`, text)
	assert.Equal(t, 1, r.root.Run("request", "explain", "nonsense").Status)
	assert.Equal(t, 2, r.root.Run("request", "explain").Status)

	r.root.Start("scheduler", "module")
	r.root.AwaitReady("scheduler")
	r.expect(nil, plain.TaskID, explain.NoClient, explain.Client, "The scheduler is up")

	r.HoldRuns()
	client := r.root.Start("client")
	r.AwaitState(plain.UID, "TRANSLATING")
	client.Kill()
	assert.Contains(t, r.expect(nil, plain.TaskID, explain.NoClient, explain.Client).Remedy, "carries on from TRANSLATING")
}

func TestUnclaimedRequestsAreExplained(t *testing.T) {
	r := newRig(t, upper, harness.Service{Name: "lossy"}, harness.Service{Name: "urgent"}, harness.Service{Name: "unpooled", Attributes: `licence="nx"`})
	r.root.Set(config.ClientFile, "Translator.TEST.lossy.Load=none", "Service.Filters=PriorityFilter",
		"Service.PriorityFilter.Provider=TEST", "Service.PriorityFilter.Translator=urgent", "Service.PriorityFilter.Priority=3")
	r.root.Start()
	r.root.AwaitReady()
	v, ask := r.logIn(""), func(service string) string { return r.ask(tcmock.Request{Service: service}).TaskID }

	r.expect(v, ask("urgent"), explain.Filtered, explain.Client, "from priority 3 up, and this request has 2")
	r.expect(v, r.ask(tcmock.Request{Service: "upper", Start: time.Now().Add(3 * time.Hour)}).TaskID, explain.NotDue, explain.Client, "not due until")
	r.expect(v, ask("unheard"), explain.NoModule, explain.Module, "No module offers TEST/unheard.")
	r.expect(v, ask("Upper"), explain.NoModule, explain.Module, "One offers TEST/upper")
	r.expect(v, ask("lossy"), explain.BadSettings, explain.Client, "Translator.TEST.lossy.Load is not set")

	assert.JSONEq(t, `{"allPaused":false,"paused":["TEST/upper"],"drained":null}`, r.root.Must("pause", "TEST/upper", "--json"))
	r.Await("the client to hear of the pause", func() bool { return strings.Contains(v.page("/metrics"), `service_paused{service="TEST/upper"} 1`) })
	paused := ask("upper")
	assert.Contains(t, r.expect(v, paused, explain.Paused, explain.Scheduler).Remedy, "tcdispatch resume TEST/upper")
	r.Await("the overview to say why requests wait", func() bool {
		page := v.page("/")
		return strings.Contains(page, explain.Paused.Title()) && strings.Contains(page, explain.NoModule.Title())
	})
	r.root.Must("resume")
	r.expect(v, paused, explain.Complete, explain.Nobody)

	r.expect(v, ask("unpooled"), explain.BadSettings, explain.Scheduler, `the licence pool "nx"`)
	module := decode[struct{ Modules []struct{ Name string } }](t, v.page("/api/v1/installation")).Modules[0].Name
	assert.Contains(t, r.root.Run("drain", module+"x", "--undo").Stderr, "no running module")
	assert.Equal(t, []string{module}, decode[queue.Controls](t, r.root.Must("drain", module, "--json")).Drained)
	r.Await("the module to drain", func() bool { return strings.Contains(v.page("/modules"), "draining") })
	assert.Contains(t, r.expect(v, ask("upper"), explain.NoModule, explain.Module, "is draining").Remedy, "--undo")
	assert.JSONEq(t, `[{"part":"module","name":"`+module+`"}]`, r.root.Must("stop", "module", "--json"))
}

func TestBusySlotsAndSeatsGiveAPlaceInLine(t *testing.T) {
	r := newRig(t, harness.Service{Name: "upper", Attributes: `maxlimit="1" timeout="1h"`},
		harness.Service{Name: "cad", Attributes: `licence="nx"`}, harness.Service{Name: "cam", Attributes: `licence="nx"`})
	r.root.Set(config.SchedulerFile, "Licence.nx=1")
	r.HoldRuns()
	r.root.Start()
	v, ask := r.logIn(""), func(service, state string) string {
		return r.AwaitState(r.ask(tcmock.Request{Service: service}).UID, state).TaskID
	}

	running := r.expect(v, ask("upper", "TRANSLATING"), explain.Running, explain.Module, "The watchdog allows each try 1h0m0s, of which")
	assert.WithinRange(t, running.Deadline, time.Now().Add(45*time.Minute), time.Now().Add(time.Hour))
	for i, id := range []string{ask("upper", "SCHEDULED"), ask("upper", "INITIAL"), ask("upper", "INITIAL")} {
		v.page("/requests/" + id) // which puts it on record in this order
		assert.Equal(t, i+1, r.expect(v, id, explain.SlotsBusy, explain.Scheduler, "(1 of 1)", fmt.Sprintf("number %d in line", i+1)).Place)
	}
	urgent := r.AwaitState(r.ask(tcmock.Request{Service: "upper", Priority: 3}).UID, "SCHEDULED")
	r.expect(v, urgent.TaskID, explain.SlotsBusy, explain.Scheduler, "number 1 in line")

	ask("cad", "TRANSLATING")
	r.expect(v, ask("cam", "SCHEDULED"), explain.SeatsBusy, explain.Scheduler, `pool "nx" is busy (1 of 1)`, "number 1 in line")
	r.expect(v, ask("cad", "SCHEDULED"), explain.SeatsBusy, explain.Scheduler, "number 2 in line")
	assert.Regexp(t, `nx</td>.*1 of 1`, v.page("/modules"))
}

func TestAWaitForAnotherRequestNamesIt(t *testing.T) {
	r := newRig(t, upper)
	r.HoldRuns()
	r.root.Start()
	v, first := r.logIn(""), r.AwaitState(r.ask(tcmock.Request{Service: "upper"}).UID, "TRANSLATING")
	r.expect(v, r.ask(tcmock.Request{Service: "upper", Primary: first.Primary}).TaskID, explain.Duplicate, explain.Nobody, first.TaskID)
	other := r.ask(tcmock.Request{Service: "upper", Primary: first.Primary, Args: map[string]string{"mode": "fine"}})
	r.expect(v, other.TaskID, explain.OtherRequest, explain.Client, first.TaskID)

	r.FinishRuns()
	r.AwaitState(other.UID, "COMPLETE")
	result := r.TC.Related(r.TC.Dataset(first.Primary[0]).Primary, "IMAN_Rendering")[0]
	r.TC.CheckOut(result.UID, "alice")
	r.TC.PutFile(first.Primary[0], tcmock.File{Name: "part.txt", Content: "new text"})
	r.expect(v, r.ask(tcmock.Request{Service: "upper", Primary: first.Primary}).TaskID, explain.CheckedOut, explain.Teamcenter, "alice")
}

func TestOutagesAreExplained(t *testing.T) {
	r := newRig(t, upper)
	scheduler := r.root.Start("scheduler")
	r.root.Start("client", "module")
	r.root.AwaitReady()
	v := r.logIn("")

	r.TC.SetFaults(tcmock.Faults{FMSErrors: 1})
	job := r.ask(tcmock.Request{Service: "upper"})
	r.expect(v, job.TaskID, explain.TeamcenterAway, explain.Teamcenter)

	r.StopTeamcenter()
	assert.EqualValues(t, "PREPARING", r.expect(v, job.TaskID, explain.TeamcenterAway, explain.Teamcenter, "Teamcenter is away").State)
	assert.Contains(t, r.root.Must("request", "logs", job.TaskID), "PREPARING", "the log needs no Teamcenter")
	r.Await("readyz to fail", func() bool { return v.get("/readyz").status == 503 })
	v.page("/healthz")

	r.StartTeamcenter()
	r.expect(v, job.TaskID, explain.Complete, explain.Nobody)
	r.Await("readyz to pass", func() bool { return v.get("/readyz").status == 200 })

	scheduler.Kill()
	r.Await("readyz to fail", func() bool { return strings.Contains(v.get("/readyz").body, "scheduler") })
	r.expect(v, r.ask(tcmock.Request{Service: "upper"}).TaskID, explain.SchedulerAway, explain.Scheduler, r.root.Addr())
	assert.Contains(t, v.page("/modules"), "the scheduler is away")
}

func TestAWaitSaysWhyATranslationStandsStill(t *testing.T) {
	r := newRig(t)
	r.root.Write("stale", "last year's")
	r.root.Write("Module/conf/own.properties", "Tc.URL="+r.TC.URL+"\nService.Tc.User=infodba\nService.Tc.PasswordFile=stale\n")
	r.root.Write(config.DropInDir+"/own.xml", `<Translators><Own provider="TEST" service="own" isactive="true" OutputNeeded="false"
		plugin="pdfsplit" settings="Module/conf/own.properties"/></Translators>`)
	r.root.Start()
	job := r.AwaitState(r.ask(tcmock.Request{Service: "own"}).UID, "TRANSLATING")
	assert.Contains(t, r.expect(r.logIn(""), job.TaskID, explain.LoginRefused, explain.Teamcenter, "infodba").Remedy, "the translator's own")

	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	wait := r.root.Command(ctx, "request", "wait", job.TaskID)
	stderr, err := wait.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, wait.Start())
	lines := bufio.NewScanner(stderr)
	for lines.Scan() && !strings.Contains(lines.Text(), "waits:") {
	}
	assert.Contains(t, lines.Text(), "refused the login")
	cancel()
	_ = wait.Wait() // killed
}

func TestEndsAreExplained(t *testing.T) {
	r := newRig(t, upper)
	const good = `echo text > "$2/part.out"`
	r.script("erring", "", `<TransErrorStrings><TransInputStream string="ERR Step"/></TransErrorStrings>`, good+"; echo '**** ERR StepFile: line 12'")
	r.script("hanging", `timeout="300ms"`, "", "exec sleep 600")
	r.script("idle", "", "", "true")
	r.script("exiting", "", "", "echo 'the watchdog barks'; exit 3")
	r.script("stray", "", "", `echo text > "$2/part.xyz"`)
	r.script("type", "", "", good, "Result.out=Nonesuch,Text,IMAN_Rendering")
	r.script("reference", "", "", good, "Result.out=Text,Nonesuch,IMAN_Rendering")
	r.script("relation", "", "", good, "Result.out=Text,Text,Nonesuch")
	r.root.Start()
	v, ask := r.logIn(""), func(service string, primary ...string) string {
		request := r.AwaitState(r.ask(tcmock.Request{Service: service, Primary: primary}).UID, "TERMINAL", "NO_TRANS", "COMPLETE")
		require.NotEqual(t, "COMPLETE", request.State, service)
		return request.TaskID
	}

	_, pdf := r.TC.AddSource("PDF", "part.pdf", "text")
	wrong := ask("upper", pdf.UID)
	r.expect(v, wrong, explain.WrongType, explain.Nobody, "no dataset of type Text")
	assert.Contains(t, v.page("/requests/"+wrong), `<span class="badge success">NO_TRANS</span>`)
	empty := r.TC.AddDataset(r.TC.AddItem("").Revision.UID, tcmock.Dataset{Name: "hollow"})
	r.expect(v, ask("upper", empty.UID), explain.MissingReference, explain.Client, `"hollow"`)

	r.expect(v, ask("erring"), explain.ErrorString, explain.Module, `"ERR Step"`, "**** ERR StepFile: line 12")
	r.expect(v, ask("hanging"), explain.Watchdog, explain.Module, "300ms")
	r.expect(v, ask("idle"), explain.NoResult, explain.Module)
	r.expect(v, ask("exiting"), explain.Failed, explain.Module, "code 3")
	r.expect(v, ask("stray"), explain.UnmappedResult, explain.Client, "part.xyz")
	for _, service := range []string{"type", "reference", "relation"} {
		r.expect(v, ask(service), explain.DestinationRefused, explain.Client, "Nonesuch")
	}

	report := decode[struct {
		Total struct{ Succeeded, Failed int }
	}](t, r.root.Must("stats", "--json", "--since", "1h"))
	assert.Equal(t, 1, report.Total.Succeeded)
	assert.Equal(t, 9, report.Total.Failed)
}
