package client

import (
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// maxParked bounds a service's requests that wait for something other than a slot.
const maxParked = 500

// place is where a life stands in its service's window.
type place struct {
	// started means that a module has begun its task.
	started bool
	parked  bool
}

// window keeps a client from claiming more of a service than can run soon. The client's lock guards it.
type window struct {
	// By priority: the lives that are not parked, and of those the ones that have not started.
	active, pending [queue.MaxPriority + 1]int
	parked          int
	// ended is when lives that had started left, during the last second.
	ended []time.Time
	// passed is when the latest of them to have stored its results was claimed.
	passed time.Time
}

func lanePriority(r request.Request) int { return min(max(r.Priority, 0), queue.MaxPriority) }

func (c *Client) windowOf(service request.Service) *window {
	w := c.windows[service]
	if w == nil {
		w = new(window)
		c.windows[service] = w
	}
	return w
}

func (w *window) count(l *life, n int) {
	if l.place.parked {
		w.parked += n
		return
	}
	w.active[l.priority] += n
	if !l.place.started {
		w.pending[l.priority] += n
	}
}

func (w *window) leave(l *life) {
	w.count(l, -1)
	if l.place.started {
		w.ended = append(w.ended, time.Now())
	}
	if l.view().r.State == request.Complete && l.began.After(w.passed) {
		w.passed = l.began
	}
}

func (c *Client) move(l *life, change func(*place)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	after := l.place
	if change(&after); after != l.place {
		w := c.windowOf(l.service)
		w.count(l, -1)
		l.place = after
		w.count(l, +1)
		notify(c.room)
	}
}

// roomFor gives how many more requests of a service and priority may be claimed, given our share of
// the modules' slots. Lower priorities do not count, so an urgent request passes a full window.
func (c *Client) roomFor(service request.Service, priority, slots int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.windowOf(service)
	for len(w.ended) > 0 && time.Since(w.ended[0]) > time.Second {
		w.ended = w.ended[1:]
	}
	size := max(slots, len(w.ended))
	// The second limit keeps results from piling up when loading is the slow step.
	pending, active := size, slots+3*size
	for p := priority; p <= queue.MaxPriority; p++ {
		pending, active = pending-w.pending[p], active-w.active[p]
	}
	return min(pending, active, maxParked-w.parked)
}

// passedSince reports whether a request that was claimed after t has been completed.
func (c *Client) passedSince(service request.Service, t time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.windowOf(service).passed.After(t)
}
