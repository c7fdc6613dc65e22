// Package console is what a client shows of itself: the web console, the JSON API under it,
// metrics, health checks and the webhook. Pages are drawn from package record, never from Teamcenter.
package console

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/client"
	"github.com/tcdispatch/tcdispatch/gateway/console/record"
	"github.com/tcdispatch/tcdispatch/gateway/console/webhook"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// Off is the address at which nothing is served. The webhook still works.
const Off = "off"

// lookLasts is how long a look keeps the census going beside a busy client.
const lookLasts = 10 * time.Minute

// Options is what a console stands on.
type Options struct {
	// Client is the options of the client that it shows.
	Client client.Options
	// Listen is host:port, or Off.
	Listen string
	// Journal is the file of this client's record. The webhook's outbox is a folder beside it.
	Journal string
	// Calls gives what has been sent to Teamcenter, by operation.
	Calls func() map[string]soa.Count
}

// Console serves one client.
type Console struct {
	// URL is where it is served, with the real port. It is empty if that is nowhere.
	URL string

	client   *client.Client
	log      *slog.Logger
	root     string
	store    request.Store
	record   *record.Record
	hook     *webhook.Outbox
	metrics  *metrics
	listener net.Listener
	surveys  surveys
	// lookedAt is when someone last wanted the record, in Unix seconds, and wanted rings for the first look in a while.
	lookedAt atomic.Int64
	wanted   pace.Bell
}

// Open takes the console's port, and makes the client that feeds it.
func Open(o Options) (*Console, *client.Client, error) {
	settings := o.Client.Settings
	c := &Console{log: o.Client.Log, root: settings.Current().Root, store: request.Store{TC: o.Client.TC}, wanted: pace.NewBell()}
	if o.Listen != Off {
		if _, err := readSecret(c.root); err != nil {
			return nil, nil, err
		}
		if err := c.listen(o.Listen); err != nil {
			return nil, nil, err
		}
	}
	outbox := strings.TrimSuffix(o.Journal, filepath.Ext(o.Journal)) + ".outbox"
	c.hook = webhook.Open(outbox, func() string { return settings.Current().WebhookURL }, c.log)
	c.record = record.New(record.Options{Path: o.Journal, Queue: o.Client.Queue, ProxyUser: settings.Current().User, Log: c.log})
	c.metrics = newMetrics(c, o.Calls)
	o.Client.Observe = c.observe
	c.client = client.New(o.Client)
	return c, c.client, nil
}

// Run runs the client until ctx ends and it has drained. The console is served until then.
func (c *Console) Run(ctx context.Context) {
	alive, leave := context.WithCancel(context.WithoutCancel(ctx))
	var work sync.WaitGroup
	work.Go(func() { c.record.Run(alive) })
	work.Go(func() { c.watch(alive) })
	work.Go(func() { c.record.Census(ctx, c.store, c.wanted, c.censusSpeed) })
	work.Go(func() { c.hook.Run(alive) })
	work.Go(func() { c.tellMissedEnds(ctx) })
	if c.listener != nil {
		work.Go(func() { c.serve(alive) })
	}
	c.client.Run(ctx)
	leave()
	work.Wait()
}

// Close frees the port of a console that may never have run.
func (c *Console) Close() {
	if c.listener != nil {
		_ = c.listener.Close()
	}
}

// observe hears of each request that the client reads or changes.
func (c *Console) observe(e client.Event) {
	c.record.Observe(e)
	if e.Changed && e.Request.State.Final() {
		c.metrics.ended(e.Request)
	}
	if (e.Changed || e.Gone) && c.hook.On() {
		c.follow(e)
	}
}

// look notes that someone wants the record to be whole.
func (c *Console) look() {
	if !recent(c.lookedAt.Swap(time.Now().Unix())) {
		c.wanted.Ring()
	}
}

func recent(look int64) bool { return time.Since(time.Unix(look, 0)) < lookLasts }

// censusSpeed leaves Teamcenter to a client that has work, unless someone is looking: a listing cannot be had in parts.
func (c *Console) censusSpeed() record.Speed {
	switch busy := c.client.Status().Held > 0; {
	case c.listener == nil && !c.hook.On(), busy && !recent(c.lookedAt.Load()):
		return record.Halt
	case busy:
		return record.Slow
	default:
		return record.Full
	}
}

func (c *Console) serve(ctx context.Context) {
	server := &http.Server{
		Handler: c.handler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		ErrorLog:    slog.NewLogLogger(c.log.Handler(), slog.LevelDebug),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	c.log.Info(fmt.Sprintf("the console is at %s: `tcdispatch console` prints a link that logs in", c.URL))
	if err := server.Serve(c.listener); !errors.Is(err, http.ErrServerClosed) {
		c.log.Error("the console has stopped", "cause", err)
	}
}
