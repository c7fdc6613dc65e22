// Package module takes tasks from the scheduler and runs their translators. It
// holds no Teamcenter credential, opens no port, and runs only what its own settings name.
package module

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/plugins/host"
)

// Options is what a module stands on. The caller closes each after Run.
type Options struct {
	Name     string
	Settings *config.Watcher[config.Module]
	Queue    *queue.Conn
	Staging  *staging.Area
	Runner   *host.Runner
	Log      *slog.Logger
}

// Module is one worker.
type Module struct {
	Options

	work    sync.WaitGroup
	wake    pace.Bell // there may be a task and room for it
	changed pace.Bell // the status is worth announcing now

	mu       sync.Mutex
	settings *config.Module
	services map[request.Service]*service
	pools    map[string]*pool
	running  map[*task]struct{}
	suspect  *task
	turns    int
	stopping bool
}

// New makes a module that does nothing until Run.
func New(options Options) *Module {
	return &Module{
		Options: options,
		wake:    pace.NewBell(), changed: pace.NewBell(),
		settings: new(config.Module),
		services: map[request.Service]*service{}, pools: map[string]*pool{}, running: map[*task]struct{}{},
	}
}

// Run takes tasks until ctx ends, then finishes those that it has.
func (m *Module) Run(ctx context.Context) {
	alive, leave := context.WithCancel(context.WithoutCancel(ctx))
	m.reload(alive)
	var announcer sync.WaitGroup
	announcer.Go(func() { m.Queue.Announce(alive, m.Status, m.changed, m.wake) })

	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for ctx.Err() == nil {
		m.dispatch(ctx)
		select {
		case <-ctx.Done():
		case <-m.wake:
		case <-tick.C:
			m.reload(alive)
		}
	}

	m.mu.Lock()
	m.stopping = true
	if len(m.running) > 0 {
		m.Log.Info("waiting for running tasks", "count", len(m.running))
	}
	m.mu.Unlock()
	m.changed.Ring()
	m.work.Wait()
	m.releaseSpareSeats()
	leave()
	announcer.Wait()
}

// Status is what the module announces.
func (m *Module) Status() queue.Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	controls, _ := m.Queue.Controls()
	status := queue.Status{
		Part: queue.Module, Name: m.Name, Slots: m.settings.MaximumTasks,
		Draining: m.stopping || slices.Contains(controls.Drained, m.Name),
	}
	for _, spec := range m.settings.Translators {
		if m.services[spec.Service] == nil {
			continue
		}
		status.Offers = append(status.Offers, queue.Offer{
			Service: spec.Service, Slots: min(spec.MaxLimit, status.Slots), OutputNeeded: spec.OutputNeeded, Licence: spec.Licence,
		})
	}
	for t := range m.running {
		status.Problem = max(status.Problem, t.output.stalled())
		status.Running = append(status.Running, queue.RunningTask{
			TaskID: t.job.Request.TaskID, Service: t.spec.Service, Licence: t.spec.Licence, Started: t.started,
		})
	}
	slices.SortFunc(status.Running, func(a, b queue.RunningTask) int { return a.Started.Compare(b.Started) })
	for _, p := range m.pools {
		status.Problem = cmp.Or(status.Problem, p.problem)
	}
	if err := cmp.Or(m.Queue.Unready(), m.Staging.Problem()); err != nil {
		status.Problem = err.Error()
	}
	return status
}
