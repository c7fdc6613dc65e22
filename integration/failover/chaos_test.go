package failover

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

var (
	chaosFull = flag.Bool("chaos.full", false, "run 10,000 requests under 200 faults")
	chaosSeed = flag.Uint64("chaos.seed", 0, "repeat the faults of this seed (default: 1, or with -chaos.full a new one)")
)

// target is something that faults strike, one at a time.
type target struct {
	name    string
	process *harness.Process // nil for Teamcenter
	store   bool
	// undo ends the fault in force, which is due at until.
	undo  func()
	until time.Time
}

func (v *target) heal() {
	if v.undo != nil {
		v.undo()
		v.undo = nil
	}
}

// TestChaos strikes two installations, one with a three-node scheduler, about once a second while requests flow.
// The seed fixes the faults, their targets and their lengths. What they interrupt is up to the machine.
func TestChaos(t *testing.T) {
	requests, faults, seed := 400, 20, max(*chaosSeed, 1)
	if *chaosFull {
		if requests, faults = 10_000, 200; *chaosSeed == 0 {
			seed = rand.Uint64N(1e9) + 1
		}
	}
	t.Logf("seed %d: repeat with -chaos.seed=%[1]d", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	site := alone(t)
	targets := startChaos(site)
	site.OnRun(func(run *harness.Run) {
		time.Sleep(rand.N(100 * time.Millisecond))
		splitSome(run)
	})

	// heal ends the faults whose time is up, and reports whether all have ended.
	heal := func() bool {
		for _, v := range targets {
			if time.Now().After(v.until) {
				v.heal()
			}
			require.False(t, v.undo == nil && v.process != nil && v.process.Ended(), "%s ended by itself", v.name)
		}
		return !slices.ContainsFunc(targets, func(v *target) bool { return v.undo != nil })
	}
	began, batch := time.Now(), requests/faults
	for n := range faults {
		// Faults must meet requests in flight, and not pile up on a gateway that is down while they all wait.
		site.Await("the requests to move", func() bool { heal(); return site.Unfinished() <= 6*batch })
		submitSome(site, batch)
		time.Sleep(time.Duration(500+random.IntN(1000)) * time.Millisecond)
		v := targets[random.IntN(len(targets))]
		v.heal()
		what, seconds := v.strike(site, random)
		v.until = time.Now().Add(time.Duration(seconds) * time.Second)
		t.Logf("%5.1f s: fault %d: %s %s for %d s; %d requests open", time.Since(began).Seconds(), n+1, v.name, what, seconds, site.Unfinished())
	}
	site.Await("the last faults to end", heal)
	site.Check()
	checkSuccessors(t, site, "other")
	t.Logf("seed %d: %d requests, %d faults, %d runs of the translator, %v; ended %v",
		seed, requests, faults, len(site.Runs()), time.Since(began).Round(time.Second), site.TC.States())
}

func startChaos(site *harness.Site) []*target {
	// Teamcenter is listed three times over, as one target, since it has the most kinds of fault.
	teamcenter := &target{name: "Teamcenter"}
	targets := []*target{teamcenter, teamcenter, teamcenter}
	start := func(root *harness.Root, parts ...string) {
		root.Offer(upper, other)
		root.Set(config.ClientFile, fmt.Sprint("Service.Lease=", lease), "Console.Listen=off")
		root.Set(config.ModuleFile, "MaximumTasks=4")
		targets = append(targets, &target{name: fmt.Sprint(root.Name, parts), process: root.Start(parts...), store: slices.Contains(parts, "scheduler")})
	}
	east := site.Found("east")
	start(east, allParts...)
	start(east.Admit("east-client", "client"), "client")
	start(east.Admit("east-module", "module"), "module")
	west := foundCluster(site)
	for _, node := range west {
		start(node, "scheduler")
	}
	start(west[0].Admit("west-client", "client"), "client")
	start(west[0].Admit("west-module", "module"), "module")
	return targets
}

// strike begins a fault, and says what it is and how many seconds it lasts.
func (v *target) strike(site *harness.Site, random *rand.Rand) (what string, seconds int) {
	if v.process == nil {
		return v.strikeTeamcenter(site, random), 1 + random.IntN(4)
	}
	v.undo = func() { v.process = v.process.Restart() }
	switch kind := random.IntN(10); {
	case kind < 3:
		v.undo = freeze(v.process)
		return "frozen", 1 + random.IntN(int(2*lease/time.Second))
	case kind < 4:
		v.process.Terminate()
		return "draining, then killed", 1 + random.IntN(3)
	case kind < 6:
		v.process.Kill()
		wipe(v.process.Root)
		return "killed, its files deleted", 1
	case kind < 7 && v.store:
		v.process.Kill()
		corrupt(v.process.Root)
		return "killed, its files corrupted", 1
	default:
		v.process.Kill()
		return "killed", 1 + random.IntN(5)
	}
}

func (v *target) strikeTeamcenter(site *harness.Site, random *rand.Rand) string {
	kinds := []struct {
		name string
		tcmock.Faults
	}{
		{"pool exhausted", tcmock.Faults{PoolExhausted: true}},
		{"sessions expired", tcmock.Faults{ExpireSessions: true}},
		{"tcservers reassigned", tcmock.Faults{ReassignServers: true}},
		{"losing replies", tcmock.Faults{DropReplies: 0.1}},
		{"losing and delaying calls", tcmock.Faults{DropCalls: 0.05, LateCalls: 0.05}},
		{"failing transfers", tcmock.Faults{FMSErrors: 0.2, CutTransfers: 0.2}},
	}
	n := random.IntN(len(kinds) + 1)
	if n == len(kinds) {
		site.StopTeamcenter()
		v.undo = site.StartTeamcenter
		return "down"
	}
	kinds[n].Seed = random.Uint64()
	site.TC.SetFaults(kinds[n].Faults)
	v.undo = func() { site.TC.SetFaults(tcmock.Faults{}) }
	return kinds[n].name
}
