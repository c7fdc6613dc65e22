package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

const (
	maxPause = 2 * time.Second
	// An error that looks like an outage may be one request's own. After parkAfter that request
	// leaves its room to others, and after aloneLimit it fails if later ones have gone through.
	parkAfter  = 15 * time.Second
	aloneLimit = 10 * time.Minute
)

var errModuleDisk = errors.New("a module cannot use its staging disk")

// patiently runs do until it ends in something that waiting cannot cure.
func (l *life) patiently(ctx context.Context, do func() error) error {
	var wait queue.Wait
	defer func() {
		if wait.Cause != "" {
			l.setWait("", "")
		}
	}()
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, maxPause) {
		err := do()
		cause, after := causeOf(err)
		if cause == "" || ctx.Err() != nil {
			return err
		}
		if cause != wait.Cause {
			wait = queue.Wait{Cause: cause, Since: time.Now()}
		}
		// The errors below do not wrap: they must not look like a wait to the caller.
		switch waited := time.Since(wait.Since); {
		case cause == queue.CheckedOut && waited > l.settings.LoadTimeout:
			return fmt.Errorf("waited %s (Service.LoadTimeout): %s", l.settings.LoadTimeout, err.Error())
		case cause == queue.TeamcenterAway && waited > aloneLimit && l.c.passedSince(l.service, wait.Since):
			return fmt.Errorf("failed for %s while later requests went through: %s", aloneLimit, err.Error())
		}
		l.setWait(cause, err.Error())
		if err := pace.Sleep(ctx, max(after, pause/2+rand.N(pause/2))); err != nil {
			return err
		}
	}
}

// causeOf says what err waits for, and for how long at least. A failure has no cause.
func causeOf(err error) (queue.Cause, time.Duration) {
	switch {
	case err == nil:
		return "", 0
	case errors.Is(err, queue.ErrAway), errors.Is(err, staging.ErrAway):
		return queue.SchedulerAway, 0
	case errors.Is(err, soa.ErrLoginRefused):
		return queue.LoginRefused, time.Second
	case errors.Is(err, queue.ErrOccupied):
		return queue.OtherRequest, 0
	case staging.Unusable(err), errors.Is(err, errModuleDisk):
		return queue.DiskFull, time.Second
	}
	switch ended := outcome.Of(err); ended.Kind {
	case outcome.Away:
		return queue.TeamcenterAway, 0
	case outcome.CheckedOut:
		return queue.CheckedOut, time.Second
	case outcome.Later:
		return queue.TryLater, ended.After
	default:
		return "", 0
	}
}

// setWait records why the request is not moving; no cause means that it is.
func (l *life) setWait(cause queue.Cause, reason string) {
	var before, wait queue.Wait
	l.update(func(v *view) {
		if before = v.wait; cause != "" {
			wait = queue.Wait{Cause: cause, Reason: mask.Line(reason), Since: time.Now()}
			if cause == before.Cause {
				wait.Since = before.Since
			}
		}
		v.wait = wait
	})
	if cause != "" && cause != queue.InQueue && wait.Reason != before.Reason {
		l.log.Info("waiting", "cause", wait.Reason)
	}
	parked := cause == queue.OtherRequest || cause == queue.CheckedOut || cause == queue.TryLater ||
		cause == queue.TeamcenterAway && time.Since(wait.Since) > parkAfter
	l.c.move(l, func(p *place) { p.parked = parked })
}
