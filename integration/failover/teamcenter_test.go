package failover

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestTeamcenterOutage(t *testing.T) {
	t.Parallel()
	type outage struct {
		faults tcmock.Faults
		lasts  time.Duration
	}
	for name, o := range map[string]outage{
		"pool exhausted":       {tcmock.Faults{PoolExhausted: true}, time.Minute},
		"restarted":            {lasts: 20 * time.Second},
		"sessions expired":     {tcmock.Faults{ExpireSessions: true}, 0},
		"tcservers reassigned": {tcmock.Faults{ReassignServers: true}, 0},
		"FMS down":             {tcmock.Faults{FMSErrors: 1}, 20 * time.Second},
	} {
		play(t, name, func(t *testing.T, site *harness.Site) {
			// An outage longer than the lease must not make either installation take the other's requests.
			for _, name := range []string{"east", "west"} {
				root := found(site, name, upper)
				root.Set(config.ClientFile, "Service.Lease=40s")
				root.Start()
			}
			site.HoldRuns()
			site.Submit("upper", 20)
			site.AwaitRuns(2)
			if site.TC.SetFaults(o.faults); name == "restarted" {
				site.StopTeamcenter()
			}
			site.FinishRuns()
			time.Sleep(o.lasts)
			if name == "restarted" {
				site.StartTeamcenter()
			}
			site.TC.SetFaults(tcmock.Faults{})
			within(t, "its return to the first final state", awaitProgress(site), 10*time.Second)
			site.Check()
			assert.Empty(t, site.Repeats())
		}, processes)
	}
}

func TestLostReplies(t *testing.T) {
	t.Parallel()
	for name, faults := range map[string]tcmock.Faults{
		"after taking effect": {DropReplies: 0.1, Seed: 1},
		"before, and late":    {DropCalls: 0.05, LateCalls: 0.05, Seed: 2},
		"in transfers":        {FMSErrors: 0.1, CutTransfers: 0.1, Seed: 3},
	} {
		play(t, name, func(t *testing.T, site *harness.Site) {
			site.OnRun(splitSome)
			submitSome(site, 120)
			site.TC.SetFaults(faults)
			for _, name := range []string{"east", "west"} {
				found(site, name, upper, other).Start()
			}
			site.Check()
			checkSuccessors(t, site, "other")
			assert.Len(t, site.Runs(), 120+12, "a split request's file runs once more, for its successor")
			for _, r := range site.TC.Requests() {
				assert.False(t, slices.Contains(r.History[1:], "INITIAL"), "claimed twice: %v", r.History)
			}
			assert.Greater(t, site.TC.Stats().Faults, 10)
		}, processes)
	}
}

// One source in ten is split, so that successors are made under the faults too.
func isSplit(file string) bool { return strings.HasSuffix(file, "7.txt") }

func splitSome(run *harness.Run) {
	if isSplit(run.Input) {
		run.Split("other")
	} else {
		run.Finish()
	}
}

func submitSome(site *harness.Site, n int) {
	for _, job := range site.Submit("upper", n) {
		if isSplit(job.File) {
			job.Want = "SUPERSEDED"
		}
	}
}

func TestAHungTeamcenterFailsThePing(t *testing.T) {
	site := alone(t)
	root := found(site, "main", upper)
	root.Start()
	root.AwaitReady()
	held := site.TC.Hold(tcmock.Hold{Operation: "queryDispatcherRequests", All: true})
	defer held.Release()
	site.Submit("upper", 1)
	site.Await("ping to say so", func() bool { return strings.Contains(root.Run("ping").Stdout, "has not answered for over") })
	held.Release()
	root.AwaitReady()
	site.Check()
}
