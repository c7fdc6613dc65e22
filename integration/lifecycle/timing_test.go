package lifecycle

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestOnlyWhatCanRunSoonIsClaimedAndPriorityPasses(t *testing.T) {
	f := setUp(t)
	f.root.Offer(harness.Service{Name: "single"})
	f.HoldRuns()
	jobs := f.Submit("single", 10)
	f.root.Start()
	f.AwaitState(jobs[1].UID, "SCHEDULED")
	f.awaitPolls()
	require.Equal(t, map[string]int{"TRANSLATING": 1, "SCHEDULED": 1, "INITIAL": 8}, nonZero(f.TC.States()))

	f.AwaitState(f.Submit("upper", 1)[0].UID, "TRANSLATING") // no service blocks another
	_, dataset := f.source("urgent.txt", "a")
	f.AwaitState(f.ask(tcmock.Request{Service: "single", Priority: 3}, dataset).UID, "SCHEDULED")
	f.AwaitRuns(2)[0].Finish()
	require.Equal(t, "urgent.txt", f.AwaitRuns(3)[2].Input)
}

func TestFutureRequestWaitsForItsStart(t *testing.T) {
	f := setUp(t)
	f.root.Start()
	f.root.AwaitReady()
	_, dataset := f.source("a.txt", "a")
	never := f.ask(tcmock.Request{Start: time.Now().Add(time.Hour)}, dataset)
	// With no interval, the end time means nothing.
	start := time.Now().Truncate(time.Second).Add(3 * time.Second)
	r := f.ends(f.ask(tcmock.Request{Start: start, End: start.Add(-time.Hour)}, dataset), whole)
	require.False(t, r.Dates[1].Before(start))
	require.Equal(t, "INITIAL", f.TC.Request(never.UID).State)
	require.Len(t, f.TC.Requests(), 2)
}

func TestRepeatsAreNeitherDoubledNorDropped(t *testing.T) {
	f := setUp(t)
	f.OnRun((*harness.Run).Crash) // even a failed run is repeated
	held := f.TC.Hold(tcmock.Hold{Operation: "createDispatcherRequest", After: true})
	gateway := f.root.Start()
	_, dataset := f.source("a.txt", "a")
	first := f.ask(tcmock.Request{Interval: 1, Args: map[string]string{"dpi": "300"}}, dataset)
	<-held.Reached()
	gateway.Kill()
	held.Release()
	f.OnRun((*harness.Run).Finish)
	f.root.Start()
	f.root.Start("client", "--name", "second", "--console", "off")
	f.Await("three more runs", func() bool { return f.TC.States()["COMPLETE"] >= 3 })
	f.AwaitState(first.UID, "TERMINAL", "COMPLETE") // it runs again if the kill cost the scheduler its store
	f.root.Must("request", "resubmit", first.TaskID)
	f.AwaitState(first.UID, "COMPLETE")

	all := f.TC.Requests()
	for i, r := range all[1:] {
		require.Equal(t, "repeat:"+all[i].UID, r.Type, "one chain")
		require.Equal(t, "300", r.Args["dpi"])
		require.NotEqual(t, "DUPLICATE", r.State)
	}
}

func TestFiltersLeaveTheRestUnclaimed(t *testing.T) {
	f := setUp(t, "Service.Filters=TranslatorFilter, PriorityFilter, OwningUserFilter",
		"Service.TranslatorFilter.Provider=TEST", "Service.TranslatorFilter.Translator=upper",
		"Service.PriorityFilter.Provider=TEST", "Service.PriorityFilter.Translator=upper", "Service.PriorityFilter.Priority=2",
		"Service.OwningUserFilter.User=alice")
	var left []tcmock.Request
	for _, r := range []tcmock.Request{{Provider: "SIEMENS", Service: "tozipfile"}, {Priority: 1}, {Owner: "infodba"}, {Service: "nobody"}} {
		_, dataset := f.source("a.txt", "a")
		left = append(left, f.ask(r, dataset))
	}
	f.root.Start()
	f.ends(f.Submit("upper", 1)[0].Request, whole)
	f.awaitPolls()
	require.Equal(t, 4, f.TC.States()["INITIAL"])

	f.root.Set(config.ClientFile, "Service.Filters=")
	for _, r := range left[:3] {
		f.ends(r, whole)
	}
	require.Equal(t, "INITIAL", f.TC.Request(left[3].UID).State, "no module offers it")
}

func TestRequestThatNoModuleOffersGoesBack(t *testing.T) {
	f := setUp(t, "Service.Lease=2s")
	f.HoldRuns()
	f.root.Start("client", "scheduler")
	module := f.root.Start("module")
	job := f.Submit("upper", 1)[0]
	f.AwaitState(job.UID, "TRANSLATING")
	module.Kill()
	f.AwaitState(job.UID, "INITIAL")
	f.FinishRuns()
	f.root.Start("module")
	f.Check()
}

func TestCleanUpDeletesOnlyWhatWeFinished(t *testing.T) {
	f := setUp(t, "Service.RequestCleanup.Successful.Interval=0.02", "Service.RequestCleanup.Successful.Threshold=0")
	f.script("fail", "exit 1")
	foreign := f.Submit("siemens", 1)[0]
	f.TC.UpdateRequest(foreign.UID, "", "COMPLETE", nil)
	f.root.Start()
	failed := f.AwaitState(f.Submit("fail", 1)[0].UID, "TERMINAL")
	job := f.Submit("upper", 1)[0]
	f.Await("the request to be deleted", func() bool { return f.TC.Request(job.UID).UID == "" })
	f.Await("its log to be deleted", func() bool { return gone(f.root.Path("Logs/Tasks/" + job.TaskID + ".log")) })
	require.Equal(t, "TEXT OF PART 2", f.result(job.Revision))
	require.True(t, slices.EqualFunc(f.TC.Requests(), []string{foreign.UID, failed.UID}, func(r tcmock.Request, uid string) bool { return r.UID == uid }))
}
