package failover

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/integration/harness"
)

// fault strikes a part, and gives what undoes it.
type fault func(*harness.Process) (undo func())

func kill(p *harness.Process) func() {
	p.Kill()
	return func() { p.Restart() }
}

func freeze(p *harness.Process) func() {
	p.Freeze()
	return p.Thaw
}

func TestModuleLoss(t *testing.T) {
	t.Parallel()
	script := harness.Service{Name: "upper", Script: true}
	licensed := harness.Service{Name: "upper", Script: true, Attributes: `licence="nx"`}
	direct := harness.Service{Name: "upper", Direct: true}
	for _, c := range []struct {
		name    string
		fault   fault
		service harness.Service
		stages  []stage
	}{
		{"killed", kill, script, []stage{processes, containers}},
		{"frozen", freeze, script, []stage{processes, containers}},
		{"cut off", cutOff, script, []stage{containers}},
		{"killed licensed", kill, licensed, []stage{processes}},
		{"frozen licensed", freeze, licensed, []stage{processes}},
		{"frozen direct", freeze, direct, []stage{processes}},
		{"cut off direct", cutOff, direct, []stage{containers}},
	} {
		play(t, c.name, func(t *testing.T, site *harness.Site) {
			main := site.Found("main")
			main.Offer(c.service)
			main.Set(config.SchedulerFile, "Licence.nx=1")
			main.Start("scheduler", "client")
			modules := map[*harness.Root]*harness.Process{}
			for _, name := range []string{"left", "right"} {
				root := admit(main, name, "module", c.service)
				modules[root] = root.Start()
			}
			awaitModules(t, site, connect(t, main), 2)
			job, _ := holdIn(site, "TRANSLATING")
			first := site.AwaitRuns(1)[0]
			first.Fork()
			child := site.AwaitRuns(2)[1]

			undo := c.fault(modules[first.Root])
			struck := time.Now()
			if modules[first.Root].Ended() {
				took := site.Await("the translator's processes to end", func() bool { return len(first.Root.PIDs()) == 0 })
				within(t, "the end of the translator's tree", took, 5*time.Second)
			}
			second := site.AwaitRuns(3)[2]
			assert.NotEqual(t, first.Root.Name, second.Root.Name)
			if c.service == script {
				within(t, "the move to another module", second.Started.Sub(struck), 15*time.Second)
			} else {
				within(t, "the move of an exclusive task", second.Started.Sub(struck), 45*time.Second)
				assert.True(t, first.Ended() && child.Ended(), "an exclusive task must never run twice at once")
			}

			// The replaced attempt has its result first, and it is a wrong one.
			first.FinishWrongly()
			undo()
			site.Await("the replaced attempt to end", func() bool { return first.Ended() && child.Ended() })
			awaitModules(t, site, connect(t, main), 2)
			// With one try allowed, COMPLETE also shows that the move cost none.
			job.NoResult = c.service.Direct
			site.FinishRuns()
			site.Check()
			assert.Len(t, site.Runs(), 3)
		}, c.stages...)
	}
}

func TestATaskThatKillsModulesFailsAlone(t *testing.T) {
	site := alone(t)
	root := found(site, "main", upper)
	root.Start("scheduler", "client")
	jobs := site.Submit("upper", 3)
	poison := jobs[1]
	poison.Want, poison.NoResult = "TERMINAL", true
	site.HoldRuns()
	deaths := 0
	for module := root.Start("module"); ; module = module.Restart() {
		// The neighbours die with it twice, and are then let through.
		if deaths == 2 {
			site.OnRun(func(run *harness.Run) {
				if run.Input != poison.File {
					run.Finish()
				}
			})
		}
		site.Await("the poison, or the end", func() bool {
			runs := slices.DeleteFunc(site.Runs(), func(run *harness.Run) bool { return run.Input != poison.File })
			return len(runs) > deaths && (deaths >= 2 || len(site.Runs()) == 3*(deaths+1)) || site.Unfinished() == 0
		})
		if site.Unfinished() == 0 {
			break
		}
		deaths++
		require.LessOrEqual(t, deaths, 6)
	}
	site.Check()
	assert.Contains(t, site.TC.Request(poison.UID).Args["tcdispatch.error"], "may be what kills them")
}

func TestATaskThatKillsPluginsFailsAlone(t *testing.T) {
	site := alone(t)
	poison := site.Submit("upper", 1)[0]
	poison.Want, poison.NoResult = "TERMINAL", true
	site.OnRun(func(run *harness.Run) {
		if run.Input == poison.File {
			run.Crash()
		}
		run.Finish()
	})
	site.Submit("upper", 10)
	found(site, "main", upper).Start()
	site.Check()
	assert.NotEmpty(t, site.TC.Request(poison.UID).Args["tcdispatch.error"])
	assert.LessOrEqual(t, len(site.Runs()), 10+6)
}

func TestLicenceSeatsHoldAcrossModules(t *testing.T) {
	site := alone(t)
	services := []harness.Service{{Name: "upper", Attributes: `licence="nx"`}, {Name: "other", Script: true, Attributes: `licence="nx"`}}
	main := found(site, "main", services...)
	main.Set(config.SchedulerFile, "Licence.nx=2")
	main.Start("scheduler", "client")
	modules := map[*harness.Root]*harness.Process{}
	for i := range 3 {
		root := admit(main, fmt.Sprint("cad", i), "module", services...)
		root.Set(config.ModuleFile, "MaximumTasks=1") // so that the two seats are on two modules
		modules[root] = root.Start()
	}
	var holding, overdrawn atomic.Bool
	holding.Store(true)
	site.OnRun(func(run *harness.Run) {
		// A run is seen to end a moment after it has. One that is really too many stays so.
		others := slices.DeleteFunc(site.Running(), func(other *harness.Run) bool { return other.Started.After(run.Started) })
		time.Sleep(300 * time.Millisecond)
		if len(slices.DeleteFunc(others, (*harness.Run).Ended)) > 2 {
			overdrawn.Store(true)
		}
		if !holding.Load() {
			run.Finish()
		}
	})
	site.Submit("upper", 8)
	site.Submit("other", 8)
	runs := site.AwaitRuns(2)
	thaw := freeze(modules[runs[0].Root])
	restart := kill(modules[runs[1].Root])
	struck := time.Now()
	restart()

	// Nothing finishes, so two runs at once can only be on the two seats that came back.
	site.AwaitRuns(4)
	within(t, "the return of both seats", time.Since(struck), 45*time.Second)
	assert.True(t, runs[0].Ended(), "the frozen module's translator must be gone before its seat moves")
	thaw()
	holding.Store(false)
	for _, run := range site.Running() {
		run.Finish()
	}
	site.Check()
	assert.False(t, overdrawn.Load(), "more than two ran at once")
}
