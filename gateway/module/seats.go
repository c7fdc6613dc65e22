package module

import (
	"context"
	"errors"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

// pool is the module's place in line for a licence. The module's lock guards it.
type pool struct {
	asking bool
	// spare is a seat that has come, and is used or given back by the next dispatch.
	spare   *queue.Seat
	problem string
}

// haveSeat reports whether a task with this licence, if any, can start. If not, it asks for a seat.
// The seat comes before the task, so that a task that waits for one stays in the queue.
func (m *Module) haveSeat(ctx context.Context, licence string) bool {
	if licence == "" {
		return true
	}
	p := m.pools[licence]
	if p == nil {
		p = new(pool)
		m.pools[licence] = p
	}
	if p.spare == nil && !p.asking {
		p.asking = true
		m.work.Go(func() { m.askForSeat(ctx, licence, p) })
	}
	return p.spare != nil
}

func (m *Module) askForSeat(ctx context.Context, licence string, p *pool) {
	seat, err := m.Queue.TakeSeat(ctx, licence)
	problem := ""
	if err != nil {
		time.Sleep(time.Second)
		if !errors.Is(err, queue.ErrAway) {
			problem = err.Error()
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	p.asking, p.spare, p.problem = false, seat, problem
	m.wake.Ring()
}

// releaseSpareSeats gives back the seats that no task wants. One that came just now is wanted by the next dispatch.
func (m *Module) releaseSpareSeats() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.pools {
		if p.spare != nil && (m.stopping || len(m.wake) == 0) {
			p.spare.Release()
			p.spare = nil
		}
	}
}
