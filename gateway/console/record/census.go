package record

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

const (
	// A pass makes two calls at most, which keeps an idle client under two a second.
	passEvery = 5 * time.Second
	// The query has no paging, so a listing rests in proportion to its length: 100,000 for 100 s, or 500 s if they have ended.
	liveRest, endedRest = time.Millisecond, 5 * time.Millisecond
)

// Speed is how many requests the census reads in one call.
type Speed int

// The speeds.
const (
	// Halt is for a record that nobody looks at.
	Halt Speed = 0
	// Slow leaves the tcservers to a client that has work for them.
	Slow Speed = 50
	Full Speed = 500
)

// Coverage says how far the record may differ from Teamcenter.
type Coverage struct {
	// Checked is when Teamcenter last listed the requests that have not ended. It is zero until it has.
	Checked time.Time `json:"checked,omitzero"`
	// Unread counts the requests that a listing showed to be new or changed, and that are yet to be read.
	Unread int `json:"unread"`
	// Partial means that there are more requests than the record holds.
	Partial bool `json:"partial"`
}

// unread is the requests that a listing showed and the record lacks, or has in another state.
type unread struct {
	states map[string]request.State
	counts map[request.State]int
}

func newUnread() unread { return unread{map[string]request.State{}, map[request.State]int{}} }

func (u unread) add(uid string, state request.State) {
	u.remove(uid)
	u.states[uid] = state
	u.counts[state]++
}

func (u unread) remove(uid string) {
	if state, ok := u.states[uid]; ok {
		delete(u.states, uid)
		u.counts[state]--
	}
}

// census compares the record with Teamcenter's lists, and reads what differs.
type census struct {
	*Record
	store               request.Store
	nextLive, nextEnded time.Time
	listings            uint32
	// doubts is the requests to read, the most pressing last.
	doubts []doubt
}

// doubt is settled by any news of the request after the serial.
type doubt struct {
	uid    string
	serial uint64
}

// Census finds, until ctx ends, the requests that no client has told of: those that nobody claims, those of
// other dispatchers, and those that someone changed or deleted. The bell brings the next pass forward.
func (r *Record) Census(ctx context.Context, store request.Store, wanted pace.Bell, speed func() Speed) {
	c := &census{Record: r, store: store}
	for wanted.Wait(ctx, passEvery) == nil {
		if err := c.pass(ctx, int(speed())); err != nil && ctx.Err() == nil {
			r.Log.Debug("the console's census failed", "cause", err) // the client reports an outage
		}
	}
}

func (c *census) pass(ctx context.Context, chunk int) error {
	if chunk == 0 {
		return nil
	}
	var err error
	if time.Now().After(c.nextLive) {
		err = c.list(ctx)
	} else {
		err = c.read(ctx, chunk)
	}
	if err != nil {
		return err
	}
	return c.read(ctx, chunk)
}

func (c *census) list(ctx context.Context) error {
	states, whole := request.States(request.Unclaimed, request.InProgress), time.Now().After(c.nextEnded)
	if whole {
		states = request.States()
	}
	queries := make([]request.Query, len(states))
	for i, state := range states {
		queries[i].States = []request.State{state}
	}
	c.flush()
	c.mu.Lock()
	before := c.serial
	c.mu.Unlock()
	found, err := c.store.Find(ctx, queries...)
	if err != nil && !errors.Is(err, soa.ErrTooLarge) {
		return err
	}
	var live, ended int
	for i, uids := range found {
		if states[i].Final() {
			ended += len(uids)
		} else {
			live += len(uids)
		}
	}
	now, fits := time.Now(), err == nil && live+ended <= c.roomy()
	c.nextLive = now.Add(time.Duration(live) * liveRest)
	if whole {
		c.nextEnded = now.Add(time.Duration(ended) * endedRest)
	}
	if err != nil || ended > c.limit {
		c.nextEnded = now.Add(24 * time.Hour)
	}
	if err != nil && !whole {
		c.nextLive = now.Add(time.Hour)
	}

	c.flush()
	c.writing.Lock()
	defer c.writing.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	if whole || !fits {
		c.coverage.Partial = !fits
	}
	if err == nil {
		c.coverage.Checked = now
		c.compare(states, found, before, fits)
	}
	return err
}

// compare replaces what is in doubt among the listed states. Rows that changed after the serial are newer than the listing.
func (c *census) compare(states []request.State, found [][]string, serial uint64, fits bool) {
	c.listings++
	before := c.unread.states
	c.unread = newUnread() // a map never shrinks
	for uid, state := range before {
		if !slices.Contains(states, state) {
			c.unread.add(uid, state)
		}
	}
	c.doubts = slices.DeleteFunc(c.doubts, func(d doubt) bool { return c.unread.states[d.uid] == "" })
	var changed []doubt
	belie := func(w *row) {
		if c.stale[w] = true; c.unread.states[w.uid()] == "" { // or its doubt was kept
			changed = append(changed, doubt{w.uid(), serial})
		}
	}
	for i, state := range slices.Backward(states) {
		for _, uid := range found[i] {
			if w := c.rows[uid]; w != nil {
				if w.mark = c.listings; w.last <= serial && w.kind.Value().state != state {
					belie(w)
					c.unread.add(w.uid(), state)
				} else {
					delete(c.stale, w)
				}
			} else if fits || !state.Final() {
				uid = strings.Clone(uid) // or it would keep the whole reply
				c.unread.add(uid, state)
				c.doubts = append(c.doubts, doubt{uid, serial})
			}
		}
	}
	for uid, w := range c.rows {
		if w.mark == c.listings || w.last > serial {
			continue
		}
		if state := w.kind.Value().state; state.Final() && slices.Contains(states, state) {
			c.Drop(uid)
		} else if slices.Contains(states, state) {
			belie(w)
		}
	}
	c.doubts = append(c.doubts, changed...)
}

func (c *census) read(ctx context.Context, most int) error {
	c.flush()
	uids := c.nextDoubts(most)
	if len(uids) == 0 {
		return nil
	}
	slices.Reverse(uids)
	requests, err := c.store.Load(ctx, uids)
	if err != nil {
		return err // the next listing doubts them again
	}
	c.Take(requests...)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, uid := range uids {
		if !slices.ContainsFunc(requests, func(r request.Request) bool { return r.UID == uid }) {
			c.unread.remove(uid)
			c.Drop(uid)
		}
	}
	return nil
}

func (c *census) nextDoubts(most int) (uids []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	live := 0
	for g, n := range c.counts {
		if !g.state.Final() {
			live += n
		}
	}
	for len(c.doubts) > 0 && len(uids) < most {
		d := c.doubts[len(c.doubts)-1]
		c.doubts = c.doubts[:len(c.doubts)-1]
		if w := c.rows[d.uid]; w != nil && w.last <= d.serial || w == nil && live < c.roomy() {
			uids = append(uids, d.uid)
		}
	}
	if len(c.doubts) == 0 {
		c.doubts = nil
	}
	return uids
}
