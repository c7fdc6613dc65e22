package failover

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

const lease = 10 * time.Second

// leased is an installation whose requests another may take after a short lease.
func leased(site *harness.Site, name string) *harness.Root {
	root := found(site, name, upper)
	root.Set(config.ClientFile, fmt.Sprint("Service.Lease=", lease))
	return root
}

func TestTwoInstallationsShareTheWork(t *testing.T) {
	site := alone(t)
	roots := []*harness.Root{found(site, "east", upper), found(site, "west", upper)}
	for _, root := range roots {
		root.Set(config.ModuleFile, "MaximumTasks=8")
		root.Start()
	}
	// Neither can finish before the other has begun, however the machine treats them.
	site.HoldRuns()
	site.Submit("upper", 2000)
	share := func() map[string]int {
		runs := map[string]int{}
		for _, run := range site.Runs() {
			runs[run.Root.Name]++
		}
		return runs
	}
	site.Await("both to begin", func() bool { return len(share()) == 2 })
	site.FinishRuns()
	site.Check()
	assert.Empty(t, site.Repeats())
	assert.Len(t, site.Runs(), 2000)
	t.Log("runs:", share())
	assert.Greater(t, min(share()["east"], share()["west"]), 20)
}

func TestAnInstallationDiesForGood(t *testing.T) {
	site := alone(t)
	doomed := leased(site, "east").Start()
	site.HoldRuns()
	site.Submit("upper", 2)
	site.AwaitRuns(2)
	west := leased(site, "west")
	west.Start()
	west.AwaitReady()

	time.Sleep(3 * lease / 2)
	require.Len(t, site.Runs(), 2, "a live owner renews its lease")
	doomed.Kill()
	site.FinishRuns()
	within(t, "the death to the last final state", site.Await("the requests", func() bool { return site.Unfinished() == 0 }), 2*lease)
	site.Check()
}

func TestARequestThatAnotherClientClaimedIsNeverTouched(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"running", "killed"} {
		play(t, "ours "+how, func(t *testing.T, site *harness.Site) {
			ours := leased(site, "main").Start()
			job, _ := holdIn(site, "TRANSLATING")
			run := site.AwaitRuns(1)[0]
			// The other client brings it to the very state that we left, where a swap of ours would succeed.
			undo := map[string]fault{"running": freeze, "killed": kill}[how](ours)
			for _, state := range []string{"INITIAL", "PREPARING", "SCHEDULED", "TRANSLATING"} {
				require.True(t, site.TC.UpdateRequest(job.UID, "", state, nil))
			}
			time.Sleep(time.Second) // the client trusts a reading for half of this
			theirs := site.TC.Request(job.UID)
			job.Want, job.NoResult = "", true
			run.Finish()
			site.FinishRuns()
			undo()

			site.AwaitState(site.Submit("upper", 1)[0].UID, "COMPLETE")
			time.Sleep(5 * lease / 2)
			site.Check()
			assert.Equal(t, theirs, site.TC.Request(job.UID))
		}, processes)
	}
}

func TestAFrozenClientWakesInTheMiddleOfALoad(t *testing.T) {
	t.Parallel()
	for name, hold := range map[string]tcmock.Hold{
		"creating the dataset": {Operation: "createDatasets"},
		"uploading":            {Operation: tcmock.Upload},
		"about to commit":      {Operation: "commitDatasetFiles"},
		"having committed":     {Operation: "commitDatasetFiles", After: true},
	} {
		play(t, name, func(t *testing.T, site *harness.Site) {
			east := leased(site, "east")
			east.Start("scheduler", "module")
			sleeper := east.Start("client")
			held := site.TC.Hold(hold)
			job := site.Submit("upper", 1)[0]
			awaitClosed(site, "the load", held.Reached())
			sleeper.Freeze()

			job.Content = "the newest text"
			site.TC.PutFile(job.Dataset, tcmock.File{Name: job.File, Content: job.Content})
			leased(site, "west").Start()
			site.AwaitState(job.UID, "COMPLETE")
			held.Release()
			sleeper.Thaw()
			// It drains only once it has done whatever it still meant to.
			assert.Zero(t, sleeper.Stop())
			site.Check()
		}, processes)
	}
}
