package failover

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

var allParts = []string{"scheduler", "module", "client"}

// holdIn brings a request to a state and keeps it there, at the worst point: just after a write has taken effect.
func holdIn(site *harness.Site, state string) (job *harness.Job, release func()) {
	release = site.FinishRuns
	var held *tcmock.Held
	switch state {
	case "PREPARING":
		held = site.TC.Hold(tcmock.Hold{Operation: tcmock.Download})
	case "SUPERSEDING":
		site.OnRun(func(run *harness.Run) { run.Split("other") })
		held = site.TC.Hold(tcmock.Hold{Operation: "createDispatcherRequest", After: true})
	case "SCHEDULED": // behind another, which has the service's only slot
		site.HoldRuns()
		site.Submit("upper", 1)
		site.AwaitRuns(1)
	case "TRANSLATING":
		site.HoldRuns()
	case "LOADING":
		held = site.TC.Hold(tcmock.Hold{Operation: "commitDatasetFiles", After: true})
	}
	job = site.Submit("upper", 1)[0]
	if held != nil {
		awaitClosed(site, "the call to be held", held.Reached())
		release = held.Release
	}
	if site.AwaitState(job.UID, state); state == "SUPERSEDING" {
		job.Want = "SUPERSEDED"
	}
	return job, release
}

func TestKill(t *testing.T) {
	t.Parallel()
	for _, victim := range append([]string{"all"}, allParts...) {
		for _, state := range []string{"PREPARING", "SUPERSEDING", "SCHEDULED", "TRANSLATING", "LOADING"} {
			stages := []stage{processes}
			if victim == "all" && state == "LOADING" {
				stages = append(stages, containers)
			}
			play(t, victim+" in "+state, func(t *testing.T, site *harness.Site) {
				services := []harness.Service{{Name: "upper", Attributes: `maxlimit="1"`}, {Name: "other"}}
				main := found(site, "main", services...)
				var victims []*harness.Process
				switch {
				case main.Host != "127.0.0.1":
					victims = append(victims, main.Start("scheduler"),
						admit(main, "worker", "module", services...).Start(), admit(main, "front", "client", services...).Start())
				case victim == "all":
					victims = append(victims, main.Start())
				default:
					victims = append(victims, main.Start(victim))
					main.Start(slices.DeleteFunc(slices.Clone(allParts), func(part string) bool { return part == victim })...)
				}
				_, release := holdIn(site, state)
				for _, p := range victims {
					p.Kill()
				}
				release()
				for _, p := range victims {
					p.Restart()
				}
				within(t, "restart to the first final state", awaitProgress(site), 10*time.Second)
				site.AwaitFinal()
				site.FinishRuns()
				site.Submit("upper", 2)
				site.Check()
				checkSuccessors(t, site, "other")
			}, stages...)
		}
	}
}

func wipe(root *harness.Root) {
	_ = os.RemoveAll(root.Path("Scheduler/store"))
	_ = os.RemoveAll(root.Path("Stage"))
}

// corrupt overwrites every file of the store and the staging folder with noise.
func corrupt(root *harness.Root) {
	noise := rand.NewChaCha8([32]byte{})
	for _, dir := range []string{"Scheduler/store", "Stage"} {
		_ = filepath.WalkDir(root.Path(dir), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return nil
			}
			if data, err := os.ReadFile(path); err == nil {
				_, _ = noise.Read(data)
				_ = os.WriteFile(path, data, 0o600)
			}
			return nil
		})
	}
}

func TestStoreLoss(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(*harness.Root){"deleted": wipe, "corrupted": corrupt} {
		for who, parts := range map[string][]string{"all parts down": allParts, "the scheduler down": {"scheduler"}} {
			play(t, name+" with "+who, func(t *testing.T, site *harness.Site) {
				root := found(site, "main", harness.Service{Name: "upper", Attributes: `maxlimit="2"`})
				victim := root.Start(parts...)
				if len(parts) == 1 {
					root.Start("client", "module")
				}
				site.HoldRuns()
				site.Submit("upper", 8)
				site.Await("running and queued requests", func() bool {
					states := site.TC.States()
					return states["TRANSLATING"] == 2 && states["SCHEDULED"] > 0
				})
				victim.Kill()
				damage(root)
				site.FinishRuns()
				victim.Restart()
				within(t, "start to the first final state", awaitProgress(site), 10*time.Second)
				site.Check()
			}, processes)
		}
	}
}

func TestAnotherClientCarriesOn(t *testing.T) {
	t.Parallel()
	for _, state := range []string{"PREPARING", "TRANSLATING", "LOADING"} {
		play(t, state, func(t *testing.T, site *harness.Site) {
			main := found(site, "main", upper)
			main.Start("scheduler", "module")
			first := admit(main, "first", "client", upper).Start()
			_, release := holdIn(site, state)
			admit(main, "second", "client", upper).Start()
			first.Kill()
			release()
			within(t, "the client's death to the final state", awaitProgress(site), 15*time.Second)
			site.Check()
			assert.Empty(t, site.Repeats())
		}, processes)
	}
}

func TestSIGTERMDrains(t *testing.T) {
	t.Parallel()
	for _, parts := range [][]string{allParts, {"module"}} {
		play(t, parts[0], func(t *testing.T, site *harness.Site) {
			root := found(site, "main", upper)
			root.Set(config.ModuleFile, "MaximumTasks=1")
			victim := root.Start(parts...)
			if len(parts) == 1 {
				root.Start("scheduler", "client")
			}
			conn := connect(t, root)
			job, release := holdIn(site, "TRANSLATING")
			victim.Terminate()
			site.Await("the part to say that it drains", func() bool {
				roster, _ := conn.AskRoster(t.Context())
				return len(roster.Clients) > 0 && roster.Clients[0].Draining || len(roster.Modules) > 0 && roster.Modules[0].Draining
			})
			late := site.Submit("upper", 1)[0]
			require.False(t, victim.Ended(), "it must wait for its task")
			release()
			assert.Zero(t, victim.Wait())
			site.AwaitState(job.UID, "COMPLETE")
			assert.Len(t, site.Runs(), 1, "a part that drains takes nothing new")
			assert.NotEqual(t, "TRANSLATING", site.TC.Request(late.UID).State)
			victim.Restart()
			site.Check()
			assert.Len(t, site.Runs(), 2)
		}, processes)
	}
}
