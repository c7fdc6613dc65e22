package module

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

// consumerLag is ample for JetStream to tell a consumer of a stored message. Past it, the client's next wake serves.
const consumerLag = 10 * time.Millisecond

// dispatch fills the free slots: the highest priority first, and services of equal priority in turn.
// A task is fetched only for a free slot, so none waits here that another module could run.
func (m *Module) dispatch(ctx context.Context) {
	for ctx.Err() == nil {
		s, lane, n, seat := m.choose(ctx)
		if s == nil {
			m.releaseSpareSeats()
			return
		}
		// A failure needs no answer: the client wakes the lane again for as long as it waits.
		jobs, _ := m.Queue.Take(ctx, lane, n)
		if len(jobs) == 0 && seat != nil {
			seat.Release()
		}
		m.mu.Lock()
		if len(jobs) == n {
			s.awake[lane] = true
		} else if s.unsure[lane] {
			delete(s.unsure, lane)
			m.lookAgain(s, lane)
		}
		for _, job := range jobs {
			t := &task{module: m, job: job, spec: s.spec, seat: seat, started: time.Now(), nudge: pace.NewBell()}
			m.running[t] = struct{}{}
			s.running++
			m.work.Go(func() {
				defer m.free(s, t)
				t.run(context.WithoutCancel(ctx), ctx.Done())
			})
		}
		m.mu.Unlock()
	}
}

// lookAgain covers a task that was announced before its lane's consumer had heard of it.
func (m *Module) lookAgain(s *service, lane queue.Lane) {
	time.AfterFunc(consumerLag, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		s.awake[lane] = true
		m.wake.Ring()
	})
}

// choose gives the lane to fetch from, which it puts to sleep, and how many tasks to fetch.
func (m *Module) choose(ctx context.Context) (best *service, lane queue.Lane, n int, seat *queue.Seat) {
	m.mu.Lock()
	defer m.mu.Unlock()
	controls, known := m.Queue.Controls()
	free := m.settings.MaximumTasks - len(m.running)
	if !known || free <= 0 || slices.Contains(controls.Drained, m.Name) {
		return nil, lane, 0, nil
	}
	rivals := 0
	for _, s := range m.services {
		if len(s.awake) == 0 || s.room() <= 0 || controls.IsPaused(s.spec.Service) || !m.haveSeat(ctx, s.spec.Licence) {
			continue
		}
		rivals++
		for l := range s.awake {
			if best == nil || cmp.Or(lane.Priority-l.Priority, s.turn-best.turn) < 0 {
				best, lane = s, l
			}
		}
	}
	if best == nil {
		return nil, lane, 0, nil
	}
	m.turns++
	best.turn = m.turns
	delete(best.awake, lane)
	if p := m.pools[best.spec.Licence]; p != nil {
		seat, p.spare = p.spare, nil
		return best, lane, 1, seat
	}
	return best, lane, min(best.room(), max(1, free/rivals)), nil
}

// free gives back the slot and the seat of a task whose processes are gone.
func (m *Module) free(s *service, t *task) {
	if t.seat != nil {
		t.seat.Release()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.running, t)
	if m.suspect == t {
		m.suspect = nil
	}
	s.running--
	m.wake.Ring()
}
