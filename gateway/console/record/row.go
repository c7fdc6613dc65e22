package record

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// row is a Summary in about 150 bytes, since 100,000 are held. Only its at, slot and mark ever change.
type row struct {
	// text is the uid, task id, object and reason, with a NUL after each but the last.
	text string
	kind unique.Handle[kind]
	// In Unix seconds. A request waits from its last change or, if that is later, from when it is due.
	created, changed, waitsFrom int64
	// first and last are the record's serial when the request was added, and when it last changed.
	first, last uint64
	// at and size are its entry's place in the journal.
	at          int64
	size, steps int32
	// slot is its place in the order.
	slot int32
	// mark is the last listing of the census that held it.
	mark uint32
}

// kind is what many rows have in common.
type kind struct {
	group
	owner    string
	priority int
}

type group struct {
	service request.Service
	state   request.State
}

func (w *row) uid() string {
	uid, _, _ := strings.Cut(w.text, "\x00")
	return uid
}

func (w *row) taskID() string {
	id, _, _ := strings.Cut(w.text[len(w.uid())+1:], "\x00")
	return id
}

func (w *row) summary() Summary {
	fields, k := strings.SplitN(w.text, "\x00", 4), w.kind.Value()
	return Summary{
		Brief:  request.Brief{UID: fields[0], TaskID: fields[1], Service: k.service, State: k.state, Priority: k.priority, Owner: k.owner},
		Object: fields[2], Reason: fields[3], Created: time.Unix(w.created, 0), Changed: time.Unix(w.changed, 0),
	}
}

// install makes the rows show an entry that lies at a place in the journal.
func (r *Record) install(h head, at int64, size int) {
	r.serial++
	r.unread.remove(h.UID)
	old := r.rows[h.UID]
	if h.Gone {
		if old != nil {
			r.remove(old)
		}
		return
	}
	w := &row{
		text:    strings.Join([]string{h.UID, h.TaskID, h.Object, h.Reason}, "\x00"),
		kind:    unique.Make(kind{group{h.Service, h.State}, h.Owner, h.Priority}),
		created: h.Created.Unix(), changed: h.Changed.Unix(), waitsFrom: max(h.Changed.Unix(), h.Due.Unix()),
		first: r.serial, last: r.serial, at: at, size: int32(size), steps: int32(h.Steps),
	}
	if r.order.put(w, old); old != nil {
		r.uncount(old)
	}
	if h.State.Final() && (old == nil || old.steps < w.steps) {
		r.trend.count(h)
	}
	r.rows[w.uid()] = w
	r.counts[w.kind.Value().group]++
	r.journal.used += int64(size)
}

func (r *Record) remove(w *row) {
	r.order.remove(w)
	r.uncount(w)
}

func (r *Record) uncount(w *row) {
	delete(r.rows, w.uid())
	delete(r.stale, w)
	g := w.kind.Value().group
	if r.counts[g]--; r.counts[g] == 0 {
		delete(r.counts, g)
	}
	r.journal.used -= int64(w.size)
}

// roomy is how full the record is left by an eviction, and may be made by a census.
func (r *Record) roomy() int { return r.limit - r.limit/10 }

// evict drops the requests that ended longest ago and then, if it must, those that have stood still longest.
func (r *Record) evict() {
	if len(r.rows) <= r.limit {
		return
	}
	var ended, live []*row
	for w := range maps.Values(r.rows) {
		if w.kind.Value().state.Final() {
			ended = append(ended, w)
		} else {
			live = append(live, w)
		}
	}
	byChange := func(a, b *row) int { return cmp.Or(cmp.Compare(a.changed, b.changed), cmp.Compare(a.last, b.last)) }
	slices.SortFunc(ended, byChange)
	slices.SortFunc(live, byChange)
	for _, w := range append(ended, live...)[:len(r.rows)-r.roomy()] {
		r.remove(w)
	}
	r.coverage.Partial = true
}
