package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/history"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

const (
	// The swap guards the state alone, so the claim is read before it is written, unless it was seen this moment.
	trustFor = 20 * time.Millisecond
	// rereadEvery is how soon we notice that another program has cancelled, reset or deleted a request.
	rereadEvery = 1500 * time.Millisecond
	// maxRefusals bounds the swaps that Teamcenter may turn down with no change to show for it.
	maxRefusals = 5
)

// become moves the request on to next, through any outage. It never moves it back, except to INITIAL.
func (l *life) become(ctx context.Context, next request.State, edit request.Edit) error {
	if next != request.Initial && !l.view().r.State.Before(next) {
		return nil
	}
	return l.patiently(ctx, func() error {
		l.writing.Lock()
		defer l.writing.Unlock()
		return l.write(ctx, next, edit, nil)
	})
}

// setWaiting tells other requests on the same objects whether this one stands back.
func (l *life) setWaiting(ctx context.Context, waiting bool) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.write(ctx, request.Preparing, request.Edit{}, func(s *request.Status) { s.Waiting = waiting })
}

// write is the one place that changes a held request. change, if set, alters its status.
func (l *life) write(ctx context.Context, next request.State, edit request.Edit, change func(*request.Status)) error {
	for range maxRefusals {
		if time.Since(l.view().confirmed) > trustFor {
			if err := l.reread(ctx); err != nil {
				if l.endedAs(next) {
					return nil // our last try took effect, and its reply was lost
				}
				return err
			}
		}
		v := l.view()
		if change != nil {
			change(&v.status)
		} else if v.r.State == next {
			return nil
		}
		all := edit
		if shown, _ := v.r.Token(); shown.Status != v.status {
			all.Args = v.status.Args(l.claim.ID)
			maps.Copy(all.Args, edit.Args)
		}
		won, err := l.c.store.Swap(ctx, &v.r, next, all)
		if !won {
			l.update(func(v *view) { v.confirmed = time.Time{} })
			if err != nil && !errors.Is(err, soa.ErrNotFound) {
				return err
			}
			continue
		}
		l.update(func(now *view) {
			now.written = time.Now()
			if change != nil {
				change(&now.status)
			}
		})
		if err := l.observe(v.r); err != nil && !l.endedAs(next) {
			return err
		}
		return nil
	}
	return fmt.Errorf("the change from %s to %s was refused by Teamcenter %d times", l.view().r.State, next, maxRefusals)
}

// endedAs reports whether our claim has ended in the given state.
func (l *life) endedAs(state request.State) bool {
	r := l.view().r
	token, ok := r.Token()
	return r.State == state && (state == request.Initial || state.Final() && ok && token.ID == l.claim.ID)
}

// confirm checks the claim, unless Teamcenter has just shown it.
func (l *life) confirm(ctx context.Context) error {
	if time.Since(l.view().confirmed) <= trustFor {
		return nil
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.reread(ctx)
}

func (l *life) reread(ctx context.Context) error {
	v := l.view()
	err := l.c.store.Reread(ctx, &v.r)
	if errors.Is(err, soa.ErrNotFound) {
		l.c.Observe(Event{Request: v.r, Gone: true})
		return fmt.Errorf("%w: it was deleted", request.ErrNotOurs)
	} else if err != nil {
		return err
	}
	return l.observe(v.r)
}

// observe takes in the request as Teamcenter has just shown it.
func (l *life) observe(r request.Request) error {
	var known int
	ours := r.Holds(l.claim)
	l.update(func(v *view) {
		known, v.r, v.confirmed = len(v.r.History), r, time.Time{}
		if ours {
			v.confirmed = time.Now()
		}
	})
	switch {
	case ours:
		l.publish(r, known)
		return nil
	case r.Holds(request.Claim{ID: l.claim.ID}):
		return fmt.Errorf("%w: %w", request.ErrNotOurs, errHandOver)
	default:
		l.publish(r, known)
		return fmt.Errorf("%w: it is now %s", request.ErrNotOurs, r.State)
	}
}

// publish logs the states from an entry of the history on, up to the end of our claim.
func (l *life) publish(r request.Request, from int) {
	for i := from; i < len(r.History) && !l.over; i++ {
		then := r.At(i)
		l.over = then.State.Phase() != request.InProgress
		l.log.Info(string(then.State))
		l.c.record(then)
		l.c.Observe(Event{Request: then, Attempts: l.view().attempts, Changed: true})
	}
}

// record adds a line to the history log.
func (c *Client) record(r request.Request) {
	err := c.History.Write(history.Entry{
		TaskID: r.TaskID, State: r.State, Service: r.Service, Priority: r.Priority, Owner: r.Owner, Group: r.Group,
		ProxyUser: c.Settings.Current().User, Primary: r.PrimaryNames, Secondary: r.SecondaryNames, Changes: r.History,
	})
	if err != nil {
		c.Log.Warn("cannot write the history log", "task", r.TaskID, "state", r.State, "cause", err)
	}
}

// keepClaims rereads the held requests and renews their leases.
func (c *Client) keepClaims(ctx context.Context) {
	for pace.Sleep(ctx, min(rereadEvery/3, c.Settings.Current().Lease/8)) == nil {
		for _, l := range c.allLives() {
			v := l.view()
			if time.Since(l.began) > rereadEvery/3 {
				l.text.flush()
			}
			renew := time.Since(v.written) > l.settings.Lease/2
			if v.held && v.r.Holds(l.claim) && (renew || time.Since(v.confirmed) > rereadEvery) && l.writing.TryLock() {
				go l.keep(renew) // all at once, so that the pool merges them
			}
		}
	}
}

// keep is called with the writing lock held. It ends with the life.
func (l *life) keep(renew bool) {
	defer l.writing.Unlock()
	err := l.reread(l.lasting)
	if err == nil && renew {
		err = l.write(l.lasting, l.view().r.State, request.Edit{}, func(s *request.Status) { s.Beat++ })
	}
	if errors.Is(err, request.ErrNotOurs) {
		l.stop(err)
	}
}
