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

// Filter matches the requests that fit each field that is set.
type Filter struct {
	States  []request.State
	Service request.Service
	Owner   string
	// Search is words that must each be in the uid, task id, object, reason, service or owner, in any case.
	Search string
}

// Find gives the matches from offset on, newest first, and how many there are in all.
func (r *Record) Find(f Filter, offset, limit int) (page []Summary, total int) {
	words := strings.Fields(strings.ToLower(f.Search))
	// Most rows share their kind with many others, so each kind is judged once. What is left is the words that it lacks.
	type verdict struct {
		fits bool
		left []string
	}
	verdicts := map[unique.Handle[kind]]verdict{}
	rows := slices.DeleteFunc(r.snapshot(), func(w *row) bool {
		v, judged := verdicts[w.kind]
		if !judged {
			k := w.kind.Value()
			text := strings.ToLower(k.service.String() + " " + k.owner)
			v.fits = (f.States == nil || slices.Contains(f.States, k.state)) &&
				(f.Service == request.Service{} || f.Service == k.service) && (f.Owner == "" || strings.EqualFold(f.Owner, k.owner))
			v.left = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(text, word) })
			verdicts[w.kind] = v
		}
		if !v.fits || len(v.left) == 0 {
			return !v.fits
		}
		text := strings.ToLower(w.text)
		return slices.ContainsFunc(v.left, func(word string) bool { return !strings.Contains(text, word) })
	})
	total, rows = len(rows), rows[min(offset, len(rows)):]
	return summaries(rows[:min(limit, len(rows))]), total
}

func summaries(rows []*row) []Summary {
	all := make([]Summary, len(rows))
	for i, w := range rows {
		all[i] = w.summary()
	}
	return all
}

// snapshot gives the rows newest first, and lets a reader take its time without holding up the client.
func (r *Record) snapshot() []*row {
	r.flush()
	r.mu.Lock()
	defer r.mu.Unlock()
	rows := slices.Clone(r.order.sorted())
	slices.Reverse(rows)
	return rows
}

// Get finds a request by its task id or uid.
func (r *Record) Get(id string) (Detail, bool) {
	found := r.Lookup([]string{id})
	if len(found) == 0 {
		return Detail{}, false
	}
	return r.Detail(found[0]), true
}

// Lookup gives those of the requests, named by task id or uid, that are on record, newest first.
func (r *Record) Lookup(ids []string) []Summary {
	wanted := make(map[string]bool, len(ids))
	for _, id := range ids {
		wanted[id] = true
	}
	return summaries(slices.DeleteFunc(r.snapshot(), func(w *row) bool { return !wanted[w.taskID()] && !wanted[w.uid()] }))
}

// Detail gives the rest of a request or, if the journal cannot, as much as the summary has.
func (r *Record) Detail(s Summary) (d Detail) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if w := r.rows[s.UID]; w != nil {
		if line, err := r.journal.read(w); err == nil {
			if d, ok := parseDetail(line); ok {
				return d
			}
		}
	}
	d.Reason, d.Request = s.Reason, request.Request{
		UID: s.UID, TaskID: s.TaskID, Service: s.Service, State: s.State, Priority: s.Priority, Owner: s.Owner,
		Created: s.Created, History: []request.Change{{State: s.State, Time: s.Changed}},
	}
	return d
}

// Ahead counts the unclaimed requests on record, and due, that go before an unclaimed one.
func (r *Record) Ahead(req request.Request) (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	own, now := r.rows[req.UID], time.Now().Unix()
	if own == nil {
		return 0
	}
	for _, w := range r.order.sorted() {
		if k := w.kind.Value(); k.group == (group{req.Service, request.Initial}) && w.waitsFrom <= now && !r.stale[w] &&
			cmp.Or(cmp.Compare(req.Priority, k.priority), byAge(w, own)) < 0 {
			n++
		}
	}
	return n
}

// Counts is how many requests are in each state.
type Counts map[request.State]int

// In sums the given phases.
func (c Counts) In(phases ...request.Phase) (n int) {
	for _, state := range request.States(phases...) {
		n += c[state]
	}
	return n
}

// Counts gives the requests on record by service, and all requests, the unread included.
func (r *Record) Counts() (byService map[request.Service]Counts, all Counts) {
	r.flush()
	r.mu.Lock()
	defer r.mu.Unlock()
	byService, all = map[request.Service]Counts{}, maps.Clone(r.unread.counts)
	for g, n := range r.counts {
		if byService[g.service] == nil {
			byService[g.service] = Counts{}
		}
		byService[g.service][g.state] = n
		all[g.state] += n
	}
	for w := range r.stale {
		g := w.kind.Value().group
		byService[g.service][g.state]--
		all[g.state]--
	}
	return byService, all
}

// Coverage says how far the record may differ from Teamcenter now.
func (r *Record) Coverage() Coverage {
	r.mu.Lock()
	defer r.mu.Unlock()
	coverage := r.coverage
	coverage.Unread = len(r.unread.states)
	for w := range r.stale {
		if r.unread.states[w.uid()] == "" {
			coverage.Unread++
		}
	}
	return coverage
}

// Line is requests that have not ended and are alike, so that one can stand for all.
type Line struct {
	Oldest Summary
	Since  time.Time
	Count  int
}

// Lines gives the requests that have been in their state, and due, since before a time; the longest wait first.
// Claimed requests each have a wait of their own, so only the unclaimed share a line.
func (r *Record) Lines(before time.Time) []Line {
	if _, all := r.Counts(); all.In(request.Unclaimed, request.InProgress) == 0 {
		return nil
	}
	type key struct {
		kind  unique.Handle[kind]
		alone *row
	}
	type line struct {
		oldest *row
		count  int
	}
	rows, lines := r.snapshot(), map[key]line{}
	r.mu.Lock()
	rows = slices.DeleteFunc(rows, func(w *row) bool { return r.stale[w] })
	r.mu.Unlock()
	for _, w := range rows {
		k, state := key{kind: w.kind}, w.kind.Value().state
		if state != request.Initial {
			if k.alone = w; state.Phase() != request.InProgress {
				continue
			}
		}
		if l := lines[k]; w.waitsFrom <= before.Unix() {
			if l.count++; l.oldest == nil || cmp.Or(cmp.Compare(w.waitsFrom, l.oldest.waitsFrom), byAge(w, l.oldest)) < 0 {
				l.oldest = w
			}
			lines[k] = l
		}
	}
	var sorted []Line
	for _, l := range lines {
		sorted = append(sorted, Line{l.oldest.summary(), time.Unix(l.oldest.waitsFrom, 0), l.count})
	}
	slices.SortFunc(sorted, func(a, b Line) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Oldest.UID, b.Oldest.UID)) })
	return sorted
}
