package soa

import (
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// maxBatch is the number of inputs past which calls are not merged. One call is never split.
	maxBatch      = 256
	maxBatchBytes = 1 << 20
	// patience is the wait that counts for as much as one input when the next batch is chosen.
	patience    = 10 * time.Millisecond
	maxSuspects = 16 * maxBatch
)

// queue holds the calls that wait for a session, in one line for each kind that can be merged.
type queue struct {
	lines map[kind]*line
	rests map[string]*rest // operations for which Teamcenter was last away
	// suspects are inputs of a batch that failed whole and could not be halved. Each goes alone the next time, so
	// that the one at fault gets its own error and the others get through.
	suspects map[suspect]bool
}

type line struct {
	waiters []*waiter
	inputs  int
	since   time.Time // when the line was formed, or last served
}

type rest struct {
	failures int
	until    time.Time
	probing  bool
}

type suspect struct{ operation, subject string }

func newQueue() queue {
	return queue{lines: map[kind]*line{}, rests: map[string]*rest{}, suspects: map[suspect]bool{}}
}

func (q *queue) add(w *waiter) {
	if len(q.suspects) > 0 {
		for _, s := range w.subjects() {
			w.alone = w.alone || q.suspects[s]
			delete(q.suspects, s)
		}
	}
	l := q.lines[w.kind]
	if l == nil {
		l = &line{since: time.Now()}
		q.lines[w.kind] = l
	}
	l.waiters = append(l.waiters, w)
	l.inputs += len(w.inputs)
}

func (q *queue) suspect(waiters []*waiter) {
	if len(q.suspects) > maxSuspects {
		clear(q.suspects)
	}
	for _, w := range waiters {
		for _, s := range w.subjects() {
			q.suspects[s] = true
		}
	}
}

// next takes the next batch, or returns nil. The longest line goes first, which leaves the short ones to grow and
// spreads a call's fixed cost over the most inputs. Time in line counts too, so no line waits for ever.
func (q *queue) next() *batch {
	for {
		now := time.Now()
		var best kind
		bestScore := time.Duration(-1)
		for k, l := range q.lines {
			if r := q.rests[k.name]; r != nil && (r.probing || now.Before(r.until)) {
				continue
			}
			score := now.Sub(l.since)
			if !k.alone {
				score += time.Duration(min(l.inputs, maxBatch)) * patience
			}
			if score > bestScore {
				best, bestScore = k, score
			}
		}
		if bestScore < 0 {
			return nil
		}
		l, r := q.lines[best], q.rests[best.name]
		b := l.take(best.alone || r != nil)
		// Calls that go alone keep their age, or a busy pool would serve only one of them in each long round.
		if len(l.waiters) == 0 {
			delete(q.lines, best)
		} else if l.since = now; best.alone {
			l.since = l.waiters[0].since
		}
		if b != nil {
			if r != nil {
				r.probing = true
			}
			return b
		}
	}
}

// take removes a batch from the line, oldest calls first. It returns nil if all their callers have left.
func (l *line) take(one bool) *batch {
	var b *batch
	var passed []*waiter
	for len(l.waiters) > 0 && len(passed) < maxBatch {
		w := l.waiters[0]
		if b != nil && (one || len(b.inputs)+len(w.inputs) > maxBatch || b.bytes+len(w.body) > maxBatchBytes) {
			break
		}
		l.waiters[0], l.waiters = nil, l.waiters[1:]
		switch {
		case w.ctx.Err() != nil:
		case b == nil:
			b = newBatch([]*waiter{w})
		case b.clashes(w):
			passed = append(passed, w)
			continue
		default:
			b.add(w)
		}
		l.inputs -= len(w.inputs)
	}
	l.waiters = slices.Insert(l.waiters, 0, passed...)
	return b
}

// fail answers all who wait for op, or for anything if op is nil.
func (q *queue) fail(op *operation, err error) {
	for k, l := range q.lines {
		if op == nil || k.name == op.name {
			for _, w := range l.waiters {
				w.done <- answer{err: err}
			}
			delete(q.lines, k)
		}
	}
}

// rest holds op back for the time it returns. Then one call finds out for all whether Teamcenter is back.
func (q *queue) rest(op *operation) time.Duration {
	r := q.rests[op.name]
	if r == nil {
		r = &rest{}
		q.rests[op.name] = r
	}
	r.failures++
	wait := pause(r.failures)
	r.until, r.probing = time.Now().Add(wait), false
	return wait
}

// pause is a jittered back-off that doubles from about 100 ms to at most 2 s.
func pause(failures int) time.Duration {
	limit := min(100*time.Millisecond<<min(failures, 5), 2*time.Second)
	return limit/2 + rand.N(limit/2)
}
