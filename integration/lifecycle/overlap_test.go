package lifecycle

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestDuplicateNamesItsSurvivor(t *testing.T) {
	f := setUp(t)
	f.HoldRuns()
	f.root.Start()
	job := f.Submit("upper", 1)[0]
	f.AwaitState(job.UID, "TRANSLATING")
	twin := f.ends(f.ask(tcmock.Request{Secondary: job.Secondary}, job.Dataset), "INITIAL PREPARING DUPLICATE")
	require.Equal(t, job.TaskID, twin.Args["tcdispatch.survivor"])
	f.FinishRuns()
	require.Regexp(t, job.TaskID+` +COMPLETE`, f.root.Must("request", "wait", twin.TaskID))
	f.Check()
	require.Len(t, f.Runs(), 1)
}

func TestEqualRequestsClaimedTogetherRunOnce(t *testing.T) {
	f := setUp(t)
	revision, dataset := f.source("a.txt", "a")
	for range 3 {
		f.ask(tcmock.Request{}, dataset)
	}
	f.root.Start()
	f.AwaitFinal()
	require.Equal(t, map[string]int{"COMPLETE": 1, "DUPLICATE": 2}, nonZero(f.TC.States()))
	require.Equal(t, "A", f.result(revision))
}

func TestOverlappingRequestWaitsThenRuns(t *testing.T) {
	for name, c := range map[string]struct {
		settings []string
		args     map[string]string
		change   bool
	}{
		"the source changed":   {change: true},
		"other arguments":      {args: map[string]string{"dpi": "300"}},
		"duplicates unchecked": {settings: []string{"Translator.TEST.upper.Duplicate=false"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, c.settings...)
			f.HoldRuns()
			f.root.Start()
			job := f.Submit("upper", 1)[0]
			f.AwaitRuns(1)
			if c.change {
				job.Content = "newer text"
				f.TC.PutFile(job.Dataset, tcmock.File{Name: job.File, Content: job.Content})
			}
			later := f.ask(tcmock.Request{Secondary: job.Secondary, Args: c.args}, job.Dataset)
			f.awaitWaiting(later)
			require.Len(t, f.Runs(), 1)
			f.FinishRuns()
			f.AwaitFinal()
			// Having started again on the newer source, the first may have made the second needless.
			if end := f.TC.Request(later.UID).State; !c.change || end != "DUPLICATE" {
				f.ends(later, whole)
			}
			f.Check()
		})
	}
}

func TestRandomUseOverTwoClientsLeavesNothingWrong(t *testing.T) {
	f := setUp(t)
	var running sync.Map // by file: the run
	var overlaps atomic.Int32
	f.OnRun(func(run *harness.Run) {
		if last, _ := running.Swap(run.Input, run); last != nil && !endsSoon(last.(*harness.Run)) {
			overlaps.Add(1)
		}
		time.Sleep(20 * time.Millisecond) // the work
		running.CompareAndDelete(run.Input, run)
		run.Finish()
	})
	f.root.Start()
	f.root.Start("client", "--name", "second", "--console", "off")
	f.root.AwaitReady()

	sources := 0
	rapid.Check(t, func(t *rapid.T) {
		type source struct{ revision, dataset, file, content string }
		var objects [2]source
		for i := range objects {
			sources++
			objects[i] = source{file: fmt.Sprintf("s%d.txt", sources), content: "first"}
			objects[i].revision, objects[i].dataset = f.source(objects[i].file, objects[i].content)
		}
		var asked []tcmock.Request
		for step := range rapid.IntRange(5, 25).Draw(t, "steps") {
			o := &objects[rapid.IntRange(0, 1).Draw(t, "object")]
			switch action := rapid.SampledFrom([]string{"create", "create", "change", "CANCELLED", "INITIAL"}).Draw(t, "action"); {
			case action == "change":
				o.content = fmt.Sprint("version ", step)
				f.TC.PutFile(o.dataset, tcmock.File{Name: o.file, Content: o.content})
			case action == "create" || asked == nil:
				args := map[string]string{"mode": rapid.SampledFrom([]string{"a", "b"}).Draw(t, "mode")}
				asked = append(asked, f.ask(tcmock.Request{Args: args}, o.dataset))
			default:
				r := f.TC.Request(asked[rapid.IntRange(0, len(asked)-1).Draw(t, "request")].UID)
				if request.StateOf(r.State).CanBecome(request.State(action)) {
					f.TC.UpdateRequest(r.UID, r.State, action, nil)
				}
			}
			time.Sleep(time.Duration(rapid.IntRange(0, 60).Draw(t, "pause")) * time.Millisecond)
		}
		// A last request for each source must win, whatever is still running.
		for _, o := range objects {
			asked = append(asked, f.ask(tcmock.Request{Args: map[string]string{"mode": "a"}}, o.dataset))
		}
		f.AwaitFinal()
		f.awaitEmptyStaging()
		f.AwaitFinal() // a load that was undone has made a request by now

		for _, r := range asked {
			history := f.TC.Request(r.UID).History
			require.NotContains(t, history, "TERMINAL", f.TC.Request(r.UID).Args["tcdispatch.error"])
			require.True(t, harness.Legal(history), "%v", history)
		}
		for _, o := range objects {
			results := f.TC.Related(o.revision, "IMAN_Rendering")
			require.Len(t, results, 1)
			require.Equal(t, []string{strings.ToUpper(o.content)}, contents(results[0]))
		}
		require.Zero(t, overlaps.Load(), "two runs at once on one object")
	})
}

// endsSoon allows for the moment that the test takes to notice a killed run.
func endsSoon(run *harness.Run) bool {
	time.Sleep(10 * time.Millisecond)
	return run.Ended()
}

func contents(d tcmock.Dataset) (all []string) {
	for file := range slices.Values(d.Files) {
		all = append(all, file.Content)
	}
	return all
}
