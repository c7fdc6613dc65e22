package basic

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// statusPreference lists the release statuses that a result copies from its source. That meaning is unconfirmed.
const statusPreference = "ETS_released_status_type_names"

const (
	// fresh is short enough that a changed preference needs no restart, and long enough to cost a busy client nothing.
	fresh = time.Second
	// patience bounds a read that several requests wait for, and so belongs to none of them.
	patience = time.Minute
)

type preferences struct {
	reads singleflight.Group
	known sync.Map // a reading by its names
}

type reading struct {
	values map[string][]string
	at     time.Time
}

func (p *preferences) get(ctx context.Context, tc *soa.Client, names ...string) (map[string][]string, error) {
	key := strings.Join(names, "\n")
	if r, ok := p.known.Load(key); ok && time.Since(r.(reading).at) < fresh {
		return r.(reading).values, nil
	}
	done := p.reads.DoChan(key, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		values, err := tc.Preferences.Get(ctx, names...)
		if err == nil {
			p.known.Store(key, reading{values, time.Now()})
		} else if ctx.Err() != nil {
			err = soa.ErrAway
		}
		return values, err
	})
	select {
	case r := <-done:
		if r.Err != nil {
			return nil, fmt.Errorf("read the preference %s: %w", names[0], r.Err)
		}
		return r.Val.(map[string][]string), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
