package client

import (
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

const (
	// maxParked bounds a service's requests that wait for something other than a slot.
	maxParked = 500
	// Requests move in convoys, as their calls are merged, so throughput is also averaged over this many seconds.
	averageOver = 4
	// maxByThroughput fills the pool's batches. More would only keep urgent requests waiting.
	maxByThroughput = 256
)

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
	// starts is when modules began its tasks, lately.
	starts []time.Time
	// passed is when the latest life to have completed was claimed.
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
	if l.view().r.State == request.Complete && l.began.After(w.passed) {
		w.passed = l.began
	}
}

func (c *Client) move(l *life, change func(*place)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	after := l.place
	if change(&after); after != l.place && c.lives[l.claim.UID] == l {
		w := c.windowOf(l.service)
		if after.started && !l.place.started {
			w.starts = append(w.starts, time.Now())
		}
		w.count(l, -1)
		l.place = after
		w.count(l, +1)
		c.room.Ring()
	}
}

// throughput gives the tasks started in a second.
func (w *window) throughput() int {
	since := func(d time.Duration) []time.Time {
		i, _ := slices.BinarySearchFunc(w.starts, time.Now().Add(-d), time.Time.Compare)
		return w.starts[i:]
	}
	w.starts = since(averageOver * time.Second)
	return max(len(since(time.Second)), len(w.starts)/averageOver)
}

// roomFor gives how many more requests of a service and priority may be claimed, given our share of
// the modules' slots. Lower priorities do not count, so an urgent request passes a full window.
func (c *Client) roomFor(service request.Service, priority, slots int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.windowOf(service)
	size := max(slots, min(w.throughput(), maxByThroughput))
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
