package soa

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
)

var errClosed = errorf(ErrAway, "the Teamcenter sessions are closed")

// Pool is a Caller over a few Teamcenter sessions. A call that finds a session free is sent at once. Calls that
// have to wait are merged, and each caller gets its own share of the reply.
type Pool struct {
	config    Config
	base      *url.URL
	transport *http.Transport
	sessions  []*session
	account   account

	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu           sync.Mutex
	queue        queue
	idle         []*session // a stack, so that a light load keeps to one tcserver
	stuck        int        // sessions whose barrier is not being answered
	away         error
	lastAnswered *session
	counts       map[string]Count
}

// Count is what a Pool has sent of one operation.
type Count struct{ Calls, Inputs, Failures uint64 }

// NewPool checks config. Sessions log in when they are first needed.
func NewPool(config Config) (*Pool, error) {
	base, err := config.check()
	if err != nil {
		return nil, err
	}
	transport, err := config.transport()
	if err != nil {
		return nil, err
	}
	p := &Pool{config: config, base: base, transport: transport, account: account{file: config.RefusalFile}, queue: newQueue(), counts: map[string]Count{}}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	for number := config.Sessions - 1; number >= 0; number-- {
		s := newSession(p, number)
		p.sessions, p.idle = append(p.sessions, s), append(p.idle, s)
	}
	return p, nil
}

// Call sends call, merged with others that are waiting. If ctx ends first, a write may still take effect.
func (p *Pool) Call(ctx context.Context, call Call) (json.RawMessage, error) {
	w, err := newWaiter(ctx, call, !p.config.NoMerge)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	if p.ctx.Err() != nil {
		p.mu.Unlock()
		return nil, errClosed
	}
	p.queue.add(w)
	p.dispatch()
	p.mu.Unlock()
	select {
	case r := <-w.done:
		return r.reply, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// dispatch gives waiting calls to idle sessions. The caller holds p.mu.
func (p *Pool) dispatch() {
	for len(p.idle) > 0 && p.ctx.Err() == nil {
		b := p.queue.next()
		if b == nil {
			return
		}
		s := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		p.workers.Go(func() {
			answers := p.run(s, b)
			// The session is free before its callers go on, so that one caller's calls all use one tcserver.
			p.mu.Lock()
			p.idle = append(p.idle, s)
			p.dispatch()
			p.mu.Unlock()
			for i, w := range b.waiters {
				w.done <- answers[i]
			}
		})
	}
}

// run sends a batch and returns an answer for each of its waiters.
func (p *Pool) run(s *session, b *batch) []answer {
	reply, fault := s.call(p.ctx, b.op, b.policy, b.state, b.body())
	p.record(s, b, fault)
	merged := len(b.waiters) > 1
	switch {
	case fault == nil && !merged:
		return []answer{{reply: reply}}
	case fault == nil:
		answers, clear := b.share(string(reply))
		if !clear && b.op.read {
			return p.halve(s, b)
		}
		for i, a := range answers {
			if a.err != nil {
				p.suspect(b.waiters[i])
			}
		}
		return answers
	case merged && !Transient(fault) && (b.op.read || fault.notRun):
		return p.halve(s, b)
	}
	if merged && len(fault.err.Codes) > 0 && !fault.notRun {
		p.suspect(b.waiters...)
	}
	err := fault.err
	if !b.op.read && !fault.notRun && (merged || err.Kind != "") {
		// A refusal is the operation's own answer. After anything else it may still be running.
		if err.Kind != "" && !p.barrier(s) {
			return b.fail(errorf("", "the Teamcenter sessions were closed while %s may have been running", b.op.short()))
		}
		err = errorf(ErrOutcomeUnknown, "%s may or may not have taken effect: %v", b.op.short(), err)
	}
	return b.fail(err)
}

// halve finds the input that spoils a batch, so that it fails alone.
func (p *Pool) halve(s *session, b *batch) []answer {
	half := len(b.waiters) / 2
	return append(p.run(s, newBatch(b.waiters[:half])), p.run(s, newBatch(b.waiters[half:]))...)
}

func (p *Pool) suspect(waiters ...*waiter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue.suspect(waiters)
}

// barrier waits until the session's tcserver answers a read. It serves one call at a time (inferred), so the write
// before it is then over. It reports false if the pool was closed first.
func (p *Pool) barrier(s *session) bool {
	for tries := 0; ; tries++ {
		_, fault := s.call(p.ctx, opSessionInfo, NoProperties, State{}, nil)
		p.mu.Lock()
		p.count(opSessionInfo, 1, fault)
		answered := fault == nil || fault.err.Kind == ""
		if answered && tries > 0 {
			p.stuck--
		} else if !answered && tries == 0 {
			p.stuck++
		}
		if p.stuck == len(p.sessions) {
			p.queue.fail(nil, fault.err)
		}
		p.mu.Unlock()
		if answered {
			return true
		}
		if pace.Sleep(p.ctx, pause(tries+1)) != nil {
			return false
		}
	}
}

// record counts a call. If Teamcenter is away, it tells those who wait for that operation and rests the operation.
func (p *Pool) record(s *session, b *batch, fault *fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count(b.op, max(len(b.inputs), 1), fault)
	if fault == nil || !Transient(fault) {
		delete(p.queue.rests, b.op.name)
		p.lastAnswered = s
		return
	}
	// One lost reply is no outage: the barrier will tell.
	if !b.op.read && !fault.notRun && len(fault.err.Codes) == 0 && p.queue.rests[b.op.name] == nil {
		return
	}
	p.queue.fail(b.op, fault.err)
	time.AfterFunc(p.queue.rest(b.op), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.dispatch()
	})
}

func (p *Pool) count(op *operation, inputs int, fault *fault) {
	c := p.counts[op.short()]
	c.Calls++
	c.Inputs += uint64(inputs)
	if fault != nil {
		c.Failures++
	}
	p.counts[op.short()] = c
	if p.away = nil; fault != nil && Transient(fault) {
		p.away = fault.err
	}
}

// Away returns why the last call could not get through, or nil if it did.
func (p *Pool) Away() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.away
}

// Counts returns what has been sent so far, by operation name without its service.
func (p *Pool) Counts() map[string]Count {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.counts)
}

// Close ends the calls in progress and logs the sessions out, which frees their tcservers. It waits 2 s at most
// for that. A session that Teamcenter is not there to end expires by itself, and is no error.
func (p *Pool) Close() error {
	p.mu.Lock()
	closed := p.ctx.Err() != nil
	p.cancel()
	p.queue.fail(nil, errClosed)
	p.mu.Unlock()
	if closed {
		return nil
	}
	p.workers.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	var logouts sync.WaitGroup
	errs := make([]error, len(p.sessions))
	for i, s := range p.sessions {
		logouts.Go(func() { errs[i] = s.logout(ctx) })
	}
	logouts.Wait()
	p.transport.CloseIdleConnections()
	return errors.Join(errs...)
}
