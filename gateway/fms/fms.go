// Package fms streams files to and from Teamcenter's File Management System: straight to an FSC, or through Active
// Workspace's gateway. Memory does not grow with a file's size, and no error holds a ticket.
package fms

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// Mover moves one file by its ticket. An error for which soa.Transient holds means that FMS is away.
type Mover interface {
	// Download writes the file to path, whole or not at all. It must have size bytes, unless size is negative.
	Download(ctx context.Context, ticket, path string, size int64) error
	// Upload sends the file at path. It is not part of Teamcenter until its ticket is committed.
	Upload(ctx context.Context, ticket, path string) error
	// RollBack deletes an upload whose ticket was never committed, where FMS has a way to.
	RollBack(ctx context.Context, ticket string) error
}

const (
	// maxTransfers is below the transport's idle limit, so every connection is kept for the next transfer.
	maxTransfers = 64
	attempts     = 3
)

// Client is the Mover for the Teamcenter that a pool is logged in to. It is safe for concurrent use.
type Client struct {
	pool     *soa.Pool
	direct   *http.Client
	slots    chan struct{}
	stall    time.Duration // how long a transfer may make no progress
	receipts receipts

	finding chan struct{} // held while the routes are looked up
	mu      sync.Mutex
	routes  []route // the one that last worked is first
	found   time.Time
	outage  error // why the last transfer got nowhere
	probeAt time.Time
}

// New returns a Client. It finds its way to FMS at the first transfer.
func New(pool *soa.Pool) *Client {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{pool: pool, direct: &http.Client{Transport: pool.Transport(), CheckRedirect: stay},
		slots: make(chan struct{}, maxTransfers), finding: make(chan struct{}, 1), stall: time.Minute}
}

// transfer runs attempt until it works. It retries whole transfers itself, because an HTTP client's retries end at
// the headers, and a body can break later.
func (c *Client) transfer(ctx context.Context, attempt func(*watch, route) error) error {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := c.admit(ctx); err != nil {
		return err
	}
	var last failure
	for try := 1; ; try++ {
		routes, err := c.findRoutes(ctx, last.loggedOut)
		if err != nil {
			return err
		}
		err = c.tryEach(ctx, routes, attempt)
		if !errors.As(err, &last) {
			return err
		}
		if try == attempts || last.elsewhere {
			break
		}
		if pace.Sleep(ctx, 50*time.Millisecond<<try+rand.N(100*time.Millisecond)) != nil {
			return ctx.Err()
		}
	}
	if !last.away {
		return last.error
	}
	return c.beginOutage(&soa.Error{Kind: soa.ErrAway, Message: last.Error()})
}

// tryEach makes one attempt on the gateway, or else on each FSC in turn. Of several failures it gives the first that is
// about the file rather than about FMS.
func (c *Client) tryEach(ctx context.Context, routes []route, attempt func(*watch, route) error) error {
	var told failure
	for _, r := range routes {
		w := newWatch(ctx, c.stall)
		err := attempt(w, r)
		w.stop()
		f, failed := errors.AsType[failure](err)
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case err != nil && told.elsewhere:
			// The FSCs behind a gateway may be out of reach for good: what the gateway said stands.
		case !failed:
			c.reached(r, err == nil && !told.elsewhere)
			return err
		case r.gateway && !f.elsewhere:
			return f
		case told.error == nil || told.away && !f.away:
			told = f
		}
	}
	return told
}

func (c *Client) beginOutage(why error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outage, c.probeAt = why, time.Now().Add(time.Second)
	return why
}

// admit lets one transfer a second through during an outage. The others wait for its outcome, and share it.
func (c *Client) admit(ctx context.Context) error {
	for waited := false; ; waited = true {
		c.mu.Lock()
		outage, wait := c.outage, time.Until(c.probeAt)
		if outage != nil && wait <= 0 {
			outage, c.probeAt = nil, time.Now().Add(time.Second)
		}
		c.mu.Unlock()
		if outage == nil || waited {
			return outage
		}
		if pace.Sleep(ctx, wait+rand.N(200*time.Millisecond)) != nil {
			return ctx.Err()
		}
	}
}
