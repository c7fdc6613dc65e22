// Package pace is how a goroutine waits: for a time, or until another wakes it.
package pace

import (
	"context"
	"time"
)

// Sleep waits for d. If ctx ends first, it gives the context's cause.
func Sleep(ctx context.Context, d time.Duration) error { return Bell(nil).Wait(ctx, d) }

// Bell wakes one goroutine, now or when it next waits. Several rings count as one.
type Bell chan struct{}

// NewBell makes one that has not rung.
func NewBell() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// Wait is Sleep, cut short by a ring.
func (b Bell) Wait(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-b:
	case <-time.After(d):
	}
	return nil
}
