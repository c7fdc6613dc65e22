package failover

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
	"github.com/tcdispatch/tcdispatch/integration/harness"
)

// foundCluster makes the roots of three scheduler nodes. The first is the founder.
func foundCluster(site *harness.Site) (nodes []*harness.Root) {
	nodes = []*harness.Root{site.Found("scheduler"), site.NewRoot("scheduler-1"), site.NewRoot("scheduler-2")}
	nodes[0].Set(config.SchedulerFile, fmt.Sprintf("Peers=%s,%s,%s", nodes[0].Addr(), nodes[1].Addr(), nodes[2].Addr()))
	for _, node := range nodes[1:] {
		node.Join(nodes[0], "scheduler")
	}
	return nodes
}

func TestLeaderLoss(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name   string
		fault  fault
		stages []stage
	}{
		{"killed", kill, []stage{processes, containers}},
		{"frozen", freeze, []stage{processes}},
		{"partitioned", cutOff, []stage{containers}},
	} {
		play(t, c.name, func(t *testing.T, site *harness.Site) {
			roots := foundCluster(site)
			nodes := map[string]*harness.Process{}
			for _, root := range roots {
				nodes[root.Name] = root.Start("scheduler")
			}
			admit(roots[0], "front", "client", upper).Start()
			admit(roots[0], "worker", "module", upper).Start()
			site.Submit("upper", 3)
			site.AwaitFinal()
			site.HoldRuns()
			site.Submit("upper", 10)
			site.Await("running and queued requests", func() bool { return site.TC.States()["SCHEDULED"] > 0 && len(site.Running()) > 0 })

			id, err := trust.Open(roots[0].Dir, queue.Client)
			require.NoError(t, err)
			nc, err := nats.Connect(roots[0].Addr(), nats.Secure(id.TLS(trust.SchedulerOnly)))
			require.NoError(t, err)
			defer nc.Close()
			js, err := jetstream.New(nc)
			require.NoError(t, err)
			leader := ""
			site.Await("a leader", func() bool {
				if stream, err := js.Stream(t.Context(), "TASKS"); err == nil {
					leader = stream.CachedInfo().Cluster.Leader
				}
				return leader != ""
			})
			undo := c.fault(nodes[leader])
			struck := time.Now()
			site.FinishRuns()
			// A request that is claimed only now needs every stream to have a leader.
			site.AwaitState(site.Submit("upper", 1)[0].UID, "COMPLETE")
			within(t, "the leader's loss to a new request's completion", time.Since(struck), 30*time.Second)
			site.AwaitFinal()

			undo()
			site.Submit("upper", 5)
			site.Check()
		}, c.stages...)
	}
}

func TestFullStagingDisk(t *testing.T) {
	t.Parallel()
	for _, part := range allParts {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			network := newNetwork(t)
			network.smallDisks[map[string]string{"scheduler": "main", "module": "worker", "client": "front"}[part]] = true
			site := harness.New(t, harness.Options{Backend: network})
			main := site.Found("main")
			victim := map[string]*harness.Process{
				"scheduler": main.Start("scheduler"),
				"module":    admit(main, "worker", "module", upper).Start(),
				"client":    admit(main, "front", "client", upper).Start(),
			}[part]
			ballast := inside(victim, victim.Root.Path("Stage/ballast"))
			require.ErrorContains(t, os.WriteFile(ballast, make([]byte, 9<<20), 0o600), "no space left")

			jobs := site.Submit("upper", 3)
			reason := awaitCause(t, site, connect(t, main), jobs[0], queue.DiskFull)
			assert.Regexp(t, "full|no space", reason)
			assert.Equal(t, 3, site.Unfinished())
			require.NoError(t, os.Remove(ballast))
			within(t, "room to the first final state", awaitProgress(site), 10*time.Second)
			site.Check()
		})
	}
}

// What a module's credential may publish and read is tested in gateway/scheduler and gateway/staging.
func TestAdmission(t *testing.T) {
	t.Parallel()
	play(t, "invite, join, revoke", func(t *testing.T, site *harness.Site) {
		main := found(site, "main", upper, other)
		main.Start("scheduler", "client")
		conn := connect(t, main)

		stranger := site.NewRoot("stranger")
		stranger.Offer(upper)
		stranger.Set(config.ModuleFile, "Scheduler.URL="+main.Addr())
		refused := stranger.Start("module")
		site.Await("the stranger to be told why", func() bool { return strings.Contains(refused.Log(), "tcdispatch invite") })

		worker := main.Admit("worker", "module", "--service", "TEST/upper")
		worker.Offer(upper, other)
		revoked := worker.Start()
		assert.Equal(t, 1, worker.Run("pause").Status)
		forbidden := site.Submit("other", 1)[0]
		site.AwaitState(site.Submit("upper", 1)[0].UID, "COMPLETE")
		site.HoldRuns()
		site.Submit("upper", 1)
		run := site.AwaitRuns(2)[1]
		assert.Equal(t, "INITIAL", site.TC.Request(forbidden.UID).State, "nobody who may run it offers it")

		main.Must("revoke", "worker")
		site.Await("the module to be told why", func() bool { return strings.Contains(revoked.Log(), "revoked") })
		awaitModules(t, site, conn, 0)
		run.FinishWrongly()
		site.OnRun((*harness.Run).Finish)
		admit(main, "successor", "module", upper, other).Start()
		site.Check()
		for _, run := range site.Runs()[2:] {
			assert.Equal(t, "successor", run.Root.Name)
		}
	}, processes, containers)
}

func TestACopiedRootLeavesTheOriginalsRequestsAlone(t *testing.T) {
	site := alone(t)
	original := found(site, "original", upper)
	original.Start()
	job, release := holdIn(site, "TRANSLATING")

	copied := site.NewRoot("copied")
	for _, dir := range []string{"DispatcherClient", "Module", "Scheduler"} {
		require.NoError(t, os.CopyFS(copied.Path(dir), os.DirFS(original.Path(dir))))
	}
	copied.Write("password", "dcproxy")
	copied.Set(config.SchedulerFile, fmt.Sprint("Port=", copied.Port))
	copied.Set(config.ClientFile, "Console.Listen=off")
	copied.Offer(upper)
	p := copied.Start()
	copied.AwaitReady()
	time.Sleep(12 * time.Second) // a client adopts its own installation's requests well within this
	assert.Len(t, site.Runs(), 1)
	assert.Equal(t, "TRANSLATING", site.TC.Request(job.UID).State)
	assert.Contains(t, p.Log(), "it is a new installation")
	release()
	site.Check()
}
