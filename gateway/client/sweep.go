package client

import (
	"context"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

const (
	sweepEvery = 2 * time.Second
	// folderPasses is the number of sweeps between looks at the staging folder.
	folderPasses = 30
)

// sweeper watches the requests in progress that this client does not hold. It adopts those of our
// installation's dead clients, resets those of dead installations, and clears what dead claims left.
type sweeper struct {
	*Client
	watched map[string]*watch
	// clock counts only the time during which Teamcenter answered: an owner cannot renew in an outage.
	clock    time.Duration
	lastPass time.Time
	passes   int
	// suspects are the claims that the last pass found a task or folder of, and no request.
	suspects map[string]bool
}

// watch is one such request. Its times are on the sweeper's clock.
type watch struct {
	r                        request.Request
	token                    request.Token
	first, nextRead, changed time.Duration
}

func newSweeper(c *Client) *sweeper { return &sweeper{Client: c} }

func (s *sweeper) run(ctx context.Context) {
	for {
		period := min(sweepEvery, s.Settings.Current().Lease/4)
		err := s.pass(ctx, period)
		s.noteQuery(ctx, err)
		if err != nil {
			s.lastPass = time.Time{}
		}
		if pace.Sleep(ctx, period) != nil {
			return
		}
	}
}

func (s *sweeper) pass(ctx context.Context, period time.Duration) error {
	found, err := s.store.Find(ctx, request.Query{States: request.States(request.InProgress)})
	if err != nil {
		return err
	}
	if !s.lastPass.IsZero() {
		// A longer gap is an outage that the retries rode out, or our own freeze.
		s.clock += min(time.Since(s.lastPass), 2*period)
	}
	s.lastPass = time.Now()

	before, due := s.watched, []string{}
	s.watched = map[string]*watch{}
	for _, uid := range found[0] {
		if s.lifeOf(uid) != nil {
			continue
		}
		w := before[uid]
		if w == nil {
			// Most are gone by the next pass, and need never be read.
			w = &watch{first: s.clock, nextRead: s.clock + min(s.clock, 1)}
		}
		if s.watched[uid] = w; s.clock >= w.nextRead || len(s.suspects) > 0 && (w.r.UID == "" || w.token.Installation == s.Installation) {
			due = append(due, uid)
		}
	}
	requests, err := s.store.Load(ctx, due)
	if err != nil {
		return err
	}
	for _, r := range requests {
		s.review(ctx, r)
	}
	for _, w := range s.watched {
		if t := w.token; t.Installation == s.Installation && (t.Holder == s.Queue.Instance() || s.Queue.Absent(t.Holder)) {
			s.begin(w.r, t.ID, func(l *life, ctx context.Context) bool { return l.takeOver(ctx, t.Holder) })
			w.nextRead = s.clock
		}
	}
	s.clearLeftovers(ctx)
	return nil
}

// review takes in a fresh reading, and resets the request if its owner's lease has run out.
func (s *sweeper) review(ctx context.Context, r request.Request) {
	s.Observe(Event{Request: r})
	w := s.watched[r.UID]
	if r.State.Phase() != request.InProgress {
		delete(s.watched, r.UID)
		return
	}
	token, ok := r.Token()
	if token != w.token || len(r.History) != len(w.r.History) {
		w.changed = s.clock
	}
	w.r, w.token = r, token
	lease := s.Settings.Current().Lease
	if ok {
		lease = token.Lease
	}
	w.nextRead = s.clock + min((s.clock-w.first)/4, lease/4)
	if !ok || token.Installation == s.Installation {
		return
	}
	if w.nextRead = min(w.nextRead, w.changed+lease); s.clock-w.changed >= lease {
		s.work.Go(func() {
			if won, _ := s.store.Swap(ctx, &r, request.Initial, request.Edit{}); won { // else the next pass looks again
				s.Log.Warn("reset a request whose installation has let its lease run out",
					"task", r.TaskID, "installation", token.Installation, "lease", lease)
				s.record(r)
			}
		})
	}
}

// clearLeftovers removes the tasks and folders of claims that ended while no client held them.
// A claim is written before either is made, so one that the last pass suspected and this one has not read is over.
func (s *sweeper) clearLeftovers(ctx context.Context) {
	claims, suspected := map[string]bool{}, s.suspects
	for _, w := range s.watched {
		claims[w.token.ID] = true
	}
	s.suspects = map[string]bool{}
	live := func(claim string) bool {
		if claims[claim] || s.lifeOfClaim(claim) != nil {
			return true
		}
		s.suspects[claim] = true
		return !suspected[claim]
	}
	keys, _ := s.Queue.Keys(ctx) // with the scheduler away there is nothing to clear
	for _, key := range keys {
		if !live(key.Claim()) {
			s.withdrawOrphan(ctx, key)
		}
	}
	if s.passes%folderPasses < 2 {
		s.Staging.Sweep(live)
	}
	s.passes++
}

func (s *sweeper) withdrawOrphan(ctx context.Context, key queue.Key) {
	s.work.Go(func() { _ = s.Queue.Withdraw(ctx, key) }) // else the next pass does
}
