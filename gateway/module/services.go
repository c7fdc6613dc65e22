package module

import (
	"context"
	"log/slog"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/host"
)

// service is a translator that the module offers. The module's lock guards it.
type service struct {
	spec *host.Spec
	// awake is the lanes that may hold a task, and unsure those woken since they last seemed empty.
	awake, unsure map[queue.Lane]bool
	running       int
	// turn is when the service was last given a slot.
	turn int
	// withdraw ends the subscription and the daemon.
	withdraw context.CancelFunc
}

func (s *service) room() int { return s.spec.MaxLimit - s.running }

func (m *Module) reload(ctx context.Context) {
	if settings := m.Settings.Current(); settings != m.settings {
		m.apply(ctx, settings)
		m.changed.Ring()
	}
}

// apply makes the services those of the settings. A running task keeps the settings that it began with.
func (m *Module) apply(ctx context.Context, settings *config.Module) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.services
	m.settings, m.services = settings, map[request.Service]*service{}
	for _, spec := range settings.Translators {
		if !m.Queue.MayRun(spec.Service) {
			m.Log.Info("not offered, since this module was invited for other services", "service", spec.Service)
			continue
		}
		s := before[spec.Service]
		if delete(before, spec.Service); s == nil {
			s = m.offer(ctx, spec)
		}
		s.spec, m.services[spec.Service] = spec, s
	}
	for _, s := range before {
		s.withdraw()
	}
}

func (m *Module) offer(ctx context.Context, spec *host.Spec) *service {
	ctx, cancel := context.WithCancel(ctx)
	s := &service{spec: spec, awake: map[queue.Lane]bool{}, unsure: map[queue.Lane]bool{}, withdraw: cancel}
	if spec.Daemon != nil {
		log := slog.NewLogLogger(m.Log.With("daemon", spec.Service).Handler(), slog.LevelInfo)
		m.Runner.StartDaemon(ctx, spec, log.Writer())
	}
	m.Queue.OnWake(ctx, spec.Service, func(w queue.Wake) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if w.Withdrawn == "" {
			s.awake[w.Lane], s.unsure[w.Lane] = true, true
			m.wake.Ring()
			return
		}
		for t := range m.running {
			if t.job.Basis.Claim.ID == w.Withdrawn {
				t.nudge.Ring()
			}
		}
	})
	return s
}
