// Package client claims requests in Teamcenter and sees each through to a final state.
// life.go tells that story from top to bottom; poll.go begins lives, and sweep.go
// takes over those of the dead.
package client

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/history"
	"github.com/tcdispatch/tcdispatch/gateway/logs"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/host"
)

// Pair is the basic TaskPrep and DatabaseOperation, which run inside the client.
type Pair interface {
	plugins.TaskPrep
	plugins.DatabaseOperation
}

// Options is what a client stands on. The caller closes each after Run.
type Options struct {
	Name         string
	Installation string
	Settings     *config.Watcher[config.Client]
	TC           *soa.Client
	Files        fms.Mover
	Queue        *queue.Conn
	Staging      *staging.Area
	Basic        Pair
	Plugins      *host.Runner
	History      *history.Writer
	TaskLogs     *logs.Tasks
	Log          *slog.Logger
	// Observe, if set, hears of each request that the client reads, changes or deletes. It must not block.
	Observe func(Event)
}

// Event is a request as the client has just seen it. What it points to must not be changed.
type Event struct {
	Request  request.Request
	Attempts []queue.Attempt
	// Changed means that the request, held by this client, has entered a new state.
	Changed bool
	// Gone means that Teamcenter no longer has the request. Only its uid is certain to be set.
	Gone bool
}

// Client is one claimer of requests.
type Client struct {
	Options
	store request.Store

	work    sync.WaitGroup // the lives
	room    pace.Bell      // the poller may be able to claim
	changed pace.Bell      // the status is worth announcing now

	offerMu sync.Mutex
	offer   *offering
	offerAt time.Time

	mu       sync.Mutex
	lives    map[string]*life // by request uid
	byClaim  map[string]*life
	windows  map[request.Service]*window
	skipped  map[string]time.Time // unclaimed requests, and when to look at each again
	claims   []queue.Claim
	problem  error     // why the last query failed
	queried  time.Time // when it ended
	draining bool
}

// hungAfter is ten sweeps. A call has minutes before it fails, and an operator should not wait for that.
const hungAfter = 20 * time.Second

var errUnasked = errors.New("no answer has come from Teamcenter yet")

// New makes a client that does nothing until Run.
func New(options Options) *Client {
	if options.Observe == nil {
		options.Observe = func(Event) {}
	}
	return &Client{
		Options: options, store: request.Store{TC: options.TC},
		room: pace.NewBell(), changed: pace.NewBell(), problem: errUnasked,
		lives: map[string]*life{}, byClaim: map[string]*life{},
		windows: map[request.Service]*window{}, skipped: map[string]time.Time{},
	}
}

// Run claims requests until ctx ends, then drains.
func (c *Client) Run(ctx context.Context) {
	alive, leave := context.WithCancel(context.WithoutCancel(ctx))
	c.Queue.WatchRoster(alive, c.rosterChanged)
	c.Queue.ServeHeld(alive, c.Held)
	c.Queue.OnReport(alive, c.reportReceiver)

	var keepers, claimers sync.WaitGroup
	keepers.Go(func() { c.Queue.Announce(alive, c.Status, c.changed, c.room) })
	keepers.Go(func() { c.keepClaims(alive) })
	claimers.Go(func() { newPoller(c).run(ctx) })
	claimers.Go(func() { newSweeper(c).run(ctx) })
	claimers.Go(func() { c.cleanUp(ctx) })
	claimers.Wait()

	c.drain()
	leave()
	keepers.Wait()
}

// Status is what the client announces.
func (c *Client) Status() queue.Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := queue.Status{Part: queue.Client, Name: c.Name, Held: len(c.lives), Claims: c.claims, Draining: c.draining}
	switch unready, unusable := c.Queue.Unready(), c.Staging.Problem(); {
	case errors.Is(c.problem, soa.ErrLoginRefused):
		status.Cause, status.Problem = queue.LoginRefused, c.problem.Error()
	case c.problem != nil && (unready == nil || !errors.Is(c.problem, errUnasked)):
		status.Cause, status.Problem = queue.TeamcenterAway, c.problem.Error()
	case unready != nil:
		status.Cause, status.Problem = queue.SchedulerAway, unready.Error()
	case !c.draining && time.Since(c.queried) > hungAfter:
		status.Cause, status.Problem = queue.TeamcenterAway, "Teamcenter has not answered for over "+hungAfter.String()
	case unusable != nil:
		status.Cause, status.Problem = queue.DiskFull, unusable.Error()
	}
	return status
}

// Held lists the requests that the client is working on, oldest claim first.
func (c *Client) Held() []queue.Held {
	lives := c.allLives()
	slices.SortFunc(lives, func(a, b *life) int { return a.began.Compare(b.began) })
	held := make([]queue.Held, 0, len(lives))
	for _, l := range lives {
		if v := l.view(); v.r.State != request.Initial {
			held = append(held, queue.Held{Brief: v.r.Brief(), Client: c.Name, Wait: v.wait, Attempts: v.attempts})
		}
	}
	return held
}

// noteQuery records whether Teamcenter answers.
func (c *Client) noteQuery(ctx context.Context, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.queried = time.Now(); ctx.Err() == nil && (err != nil || c.problem != nil) {
		c.problem = err
		c.changed.Ring()
	}
}

// outage says why Teamcenter did not answer the last query, or is nil.
func (c *Client) outage() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !soa.Transient(c.problem) {
		return nil
	}
	return c.problem
}

func (c *Client) allLives() []*life {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.lives))
}

func (c *Client) lifeOf(uid string) *life {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lives[uid]
}

func (c *Client) lifeOfClaim(id string) *life {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byClaim[id]
}
