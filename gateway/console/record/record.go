// Package record is the console's own copy of the requests, so that no page asks Teamcenter.
// A small row for each stays in memory, and the rest lies in a journal. It is fed by the client,
// by the installation's other clients (share.go), and by a slow census of Teamcenter (census.go).
package record

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/client"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

const (
	// Limit is the most requests on record. Past it, those that ended longest ago leave.
	Limit = 150_000
	// gatherFor is how long events gather, so that a quick request is written once and not six times.
	gatherFor = 500 * time.Millisecond
	// gatherMost cuts that short, since an event keeps the whole reply that it came in.
	gatherMost = 1000
)

// Options is what a record stands on.
type Options struct {
	// Path is the journal.
	Path string
	// Queue, if set, reaches the installation's other clients.
	Queue *queue.Conn
	// ProxyUser owns the successors and repeats, which are listed under whoever asked for the original.
	ProxyUser string
	Log       *slog.Logger
}

// Record is safe for concurrent use.
type Record struct {
	Options
	limit  int
	loaded chan struct{}
	// full rings when a batch should not wait.
	full pace.Bell

	inbox struct {
		sync.Mutex
		batch
	}

	// writing is held across a change to the journal and the rows. Its holder may read them without mu.
	writing sync.Mutex
	failing bool

	mu      sync.Mutex
	journal journal
	rows    map[string]*row // by uid
	order   order
	counts  map[group]int
	// stale is the rows that a listing has belied. They are in no count and no line until they are read again.
	stale map[*row]bool
	// serial counts the changes to the rows.
	serial   uint64
	trend    trend
	unread   unread
	coverage Coverage
}

// batch is the events since the last flush, the latest for each request.
type batch struct {
	events []client.Event
	index  map[string]int
}

// New gives a record that gathers events, and answers once Run has read its journal.
func New(options Options) *Record {
	return &Record{
		Options: options, limit: Limit, loaded: make(chan struct{}), full: pace.NewBell(),
		rows: map[string]*row{}, counts: map[group]int{}, stale: map[*row]bool{}, trend: trend{}, unread: newUnread(),
	}
}

// Observe takes an event. It is on every request's path, so it only notes the event down.
func (r *Record) Observe(e client.Event) {
	in := &r.inbox
	in.Lock()
	defer in.Unlock()
	if i, seen := in.index[e.Request.UID]; seen {
		if older := len(e.Request.History) - len(in.events[i].Request.History); e.Gone || older > 0 || older == 0 && e.Changed {
			in.events[i] = e
		}
		return
	}
	if in.index == nil {
		in.index = map[string]int{}
	}
	if len(in.events) == gatherMost {
		r.full.Ring()
	}
	if len(in.events) < r.limit { // else the disk has stopped answering, and a census makes up for it
		in.index[e.Request.UID], in.events = len(in.events), append(in.events, e)
	}
}

// Run keeps the record until ctx ends.
func (r *Record) Run(ctx context.Context) {
	r.load()
	close(r.loaded)
	if r.Queue != nil {
		r.Queue.OnShared(ctx, queue.Records, r.takeShared)
	}
	for r.full.Wait(ctx, gatherFor) == nil {
		r.flush()
	}
	r.flush()
	r.writing.Lock()
	defer r.writing.Unlock()
	r.journal.close()
}

// flush takes in what has gathered. Readers call it too, so a page is never behind the client.
func (r *Record) flush() {
	<-r.loaded
	r.writing.Lock()
	defer r.writing.Unlock()
	r.inbox.Lock()
	b := r.inbox.batch
	r.inbox.batch = batch{}
	r.inbox.Unlock()

	entries := make([]entry, 0, len(b.events))
	for _, e := range b.events {
		if h := headOf(e, r.ProxyUser); r.isNews(h) {
			entries = append(entries, newEntry(h, e))
		}
	}
	r.add(entries)
	r.share(entries)
}

// isNews keeps a slow reading from replacing a later one: a request's history only grows.
func (r *Record) isNews(h head) bool {
	old := r.rows[h.UID]
	if old == nil || h.Gone {
		return (old == nil) != h.Gone
	}
	kind := old.kind.Value()
	return h.Steps > int(old.steps) ||
		h.Steps == int(old.steps) && (h.Held || h.Priority != kind.priority || h.Owner != kind.owner || h.State != kind.state)
}

// add is called with the writing lock held.
func (r *Record) add(entries []entry) {
	if len(entries) == 0 {
		return
	}
	at, err := r.journal.append(entries)
	r.noteFailure(err)
	r.mu.Lock()
	for _, e := range entries {
		size := len(e.line)
		if err != nil {
			size = 0
		}
		r.install(e.head, at, size)
		at += int64(size)
	}
	r.evict()
	r.mu.Unlock()
	if err == nil && r.journal.wasteful() {
		r.noteFailure(r.compact())
	}
}

// noteFailure logs only the first of a run of failures. Requests must flow without the journal.
func (r *Record) noteFailure(err error) {
	if err != nil && !r.failing {
		r.Log.Warn("the console cannot keep its record, so it will show less detail", "cause", err)
	}
	r.failing = err != nil
}

// Take adds requests that the console itself has read or changed.
func (r *Record) Take(requests ...request.Request) {
	for _, req := range requests {
		r.Observe(client.Event{Request: req})
	}
}

// Drop removes a request that Teamcenter no longer has.
func (r *Record) Drop(uid string) {
	r.Observe(client.Event{Request: request.Request{UID: uid}, Gone: true})
}
