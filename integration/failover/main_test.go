// Package failover kills, freezes and cuts off the parts, and checks from Teamcenter's side that nothing is lost.
package failover

import (
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
	"github.com/tcdispatch/tcdispatch/integration/harness"
)

var strict = flag.Bool("strict", false, "hold recovery times to the promised figures, with no room for a loaded machine")

func TestMain(m *testing.M) {
	// The scenarios mostly wait, so many run at once unless -parallel says otherwise. All at once
	// would be two hundred processes, whose heartbeats alone fill two cores.
	_ = flag.Set("test.parallel", "16")
	status := m.Run()
	removeImage()
	os.Exit(status)
}

var (
	upper = harness.Service{Name: "upper", Attributes: `maxlimit="8"`}
	other = harness.Service{Name: "other", Attributes: `maxlimit="8"`}
)

// stage gives a scenario its site.
type stage struct {
	name string
	open func(*testing.T) *harness.Site
}

var (
	processes  = stage{"processes", func(t *testing.T) *harness.Site { return harness.New(t, harness.Options{}) }}
	containers = stage{"containers", func(t *testing.T) *harness.Site { return harness.New(t, harness.Options{Backend: newNetwork(t)}) }}
)

// play runs a scenario on each stage.
func play(t *testing.T, name string, scenario func(*testing.T, *harness.Site), stages ...stage) {
	for _, s := range stages {
		t.Run(name+" on "+s.name, func(t *testing.T) {
			t.Parallel()
			scenario(t, s.open(t))
		})
	}
}

// alone gives a test that is one scenario its site, on processes.
func alone(t *testing.T) *harness.Site {
	t.Parallel()
	return processes.open(t)
}

// within logs a recovery time beside the promised one. All scenarios share the machine with
// each other and with other packages' tests, so without -strict only a gross miss fails.
func within(t *testing.T, what string, took, promised time.Duration) {
	t.Helper()
	t.Logf("recovery: %s took %.1f s; promised %.0f s", what, took.Seconds(), promised.Seconds())
	limit := promised + 45*time.Second
	if *strict {
		limit = promised
	}
	assert.LessOrEqual(t, took, limit, what)
}

// found makes an installation in one root that offers the services.
func found(site *harness.Site, name string, services ...harness.Service) *harness.Root {
	root := site.Found(name)
	root.Offer(services...)
	return root
}

// admit adds a machine that shares no folder with the others.
func admit(founder *harness.Root, name, part string, services ...harness.Service) *harness.Root {
	root := founder.Admit(name, part)
	root.Offer(services...)
	return root
}

// connect looks at an installation as its commands do.
func connect(t *testing.T, root *harness.Root) *queue.Conn {
	id, err := trust.Open(root.Dir, queue.Client)
	require.NoError(t, err)
	settings, err := config.LoadScheduler(root.Dir)
	require.NoError(t, err)
	conn, err := id.Connect(settings.SchedulerAddrs)
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func awaitModules(t *testing.T, site *harness.Site, conn *queue.Conn, n int) {
	site.Await("the modules", func() bool {
		roster, _ := conn.AskRoster(t.Context())
		return len(slices.DeleteFunc(roster.Modules, func(m queue.Status) bool { return m.Problem != "" })) == n
	})
}

// awaitCause waits until a client gives that cause for the request, and gives the reason in words.
func awaitCause(t *testing.T, site *harness.Site, conn *queue.Conn, job *harness.Job, cause queue.Cause) (reason string) {
	site.Await("the wait "+string(cause), func() bool {
		roster, _ := conn.AskRoster(t.Context())
		return slices.ContainsFunc(conn.Held(t.Context(), roster.Clients), func(held queue.Held) bool {
			reason = held.Wait.Reason
			return held.UID == job.UID && held.Wait.Cause == cause
		})
	})
	return reason
}

func awaitClosed(site *harness.Site, what string, ch <-chan struct{}) {
	site.Await(what, func() bool {
		select {
		case <-ch:
			return true
		default:
			return false
		}
	})
}

// awaitProgress gives the time until one more request has ended.
func awaitProgress(site *harness.Site) time.Duration {
	left := site.Unfinished()
	return site.Await("a request to end", func() bool { return site.Unfinished() < left || left == 0 })
}

// checkSuccessors wants one successor for each split request, complete.
func checkSuccessors(t *testing.T, site *harness.Site, service string) {
	states := []string{}
	for _, r := range site.TC.Requests() {
		if r.Service == service {
			states = append(states, r.State)
		}
	}
	require.Equal(t, slices.Repeat([]string{"COMPLETE"}, site.TC.States()["SUPERSEDED"]), states)
}
