package host

import (
	"context"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
)

// lease follows a job's confirmations, across its runs and tries, and passes them to whichever process works on it.
type lease struct {
	mu      sync.Mutex
	expires time.Time
	holder  *process
}

// follow renews a new lease until ctx ends, or it expires.
func follow(ctx context.Context, confirmed <-chan struct{}, term time.Duration) *lease {
	l := &lease{expires: time.Now().Add(term)}
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case _, open := <-confirmed:
				if !open || !l.renew(term) {
					return
				}
			}
		}
	}()
	return l
}

// renew refuses an expired lease: a confirmation found after a freeze may be an old one.
func (l *lease) renew(term time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().After(l.expires) {
		return false
	}
	l.expires = time.Now().Add(term)
	if l.holder != nil {
		l.holder.send(&wire.ToPlugin{Message: &wire.ToPlugin_Confirm{Confirm: int64(term)}})
	}
	return true
}

// hold sends the confirmations to p until release, and gives the time that is left.
func (l *lease) hold(p *process) (left time.Duration, release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holder = p
	return time.Until(l.expires), func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.holder = nil
	}
}
