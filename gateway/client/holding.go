package client

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
)

// life is one request in this client's hands.
type life struct {
	c        *Client
	claim    request.Claim
	key      queue.Key
	service  request.Service
	priority int // within the queue's range
	began    time.Time
	// A life keeps the settings that it began with.
	settings *config.Client
	route    config.Route
	log      *slog.Logger
	text     *taskLog

	// stop ends the work, and abandon also what follows it, which runs on lasting.
	stop, abandon context.CancelCauseFunc
	lasting       context.Context

	// These belong to the life's own goroutine.
	adopted, hadTurn, undone, finished bool
	sources                            []datasets.Source
	basis                              datasets.Basis
	dir                                string
	inputs                             staging.Bundle
	submitted                          string // the id of the task in the queue

	place place // guarded by the client's lock

	writing  sync.Mutex // held across each call that reads or writes the request
	over     bool       // under that lock: the history shows the end of our claim
	reported pace.Bell

	mu     sync.Mutex
	v      view
	report queue.Report
}

// view is what other goroutines may know of a life.
type view struct {
	r request.Request
	// status is what Teamcenter should show. Its fingerprint goes out with the next write.
	status   request.Status
	wait     queue.Wait
	attempts []queue.Attempt
	// held means that the claim or adoption has been won.
	held bool
	// confirmed is when Teamcenter last showed the claim, and written when we last changed the request.
	confirmed, written time.Time
	// moved is closed when the state or the status changes, and when the life ends.
	moved chan struct{}
}

func (l *life) view() view {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.v
}

func (l *life) update(change func(*view)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	state, status := l.v.r.State, l.v.status
	change(&l.v)
	if l.v.r.State != state || l.v.status != status {
		close(l.v.moved)
		l.v.moved = make(chan struct{})
	}
}

// begin starts a life for r, unless it has one. The life goes on if take wins the request.
func (c *Client) begin(r request.Request, claimID string, take func(*life, context.Context) bool) {
	settings := c.Settings.Current()
	l := &life{
		c: c, claim: request.Claim{UID: r.UID, ID: claimID, Holder: c.Queue.Instance()}, key: queue.KeyOf(r, claimID),
		service: r.Service, priority: lanePriority(r), began: time.Now(),
		settings: settings, route: settings.Route(r.Service), reported: pace.NewBell(),
		v: view{r: r, status: request.Status{Holder: c.Queue.Instance()}, moved: make(chan struct{})},
	}
	l.text = &taskLog{c: c, taskID: r.TaskID}
	l.log = l.text.logger()
	l.lasting, l.abandon = context.WithCancelCause(context.Background())
	var ctx context.Context
	ctx, l.stop = context.WithCancelCause(l.lasting)

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lives[r.UID] != nil {
		return
	}
	c.lives[r.UID], c.byClaim[claimID] = l, l
	c.windowOf(l.service).count(l, +1)
	c.work.Go(func() {
		defer c.release(l)
		if take(l, ctx) {
			l.live(ctx)
		}
	})
}

func (c *Client) release(l *life) {
	l.abandon(nil)
	l.text.flush()
	c.mu.Lock()
	delete(c.lives, l.claim.UID)
	delete(c.byClaim, l.claim.ID)
	c.windowOf(l.service).leave(l)
	c.mu.Unlock()
	l.update(func(v *view) { v.status.Holder = "" })
	c.room.Ring()
}

// hold records a request just won. Its history is news from the given entry on.
func (l *life) hold(r request.Request, from int) {
	l.writing.Lock()
	defer l.writing.Unlock()
	now := time.Now()
	l.update(func(v *view) { v.r, v.held, v.confirmed, v.written = r, true, now, now })
	l.publish(r, from)
}
