package client

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

const (
	// chunk is how many unclaimed requests are read at a time; the oldest of those goes first.
	chunk = 200
	// freshFor is how long a reading of an unclaimed request is good for a claim.
	freshFor = 3 * time.Second
	// skipLimit is the longest that a request which is filtered out, or not due, goes unread.
	skipLimit = 10 * time.Minute
)

// poller finds unclaimed requests, and begins a life for each one that has room.
type poller struct {
	*Client
	settings *config.Client
	offered  *offering
	slots    map[request.Service]int // our share, for the services that we claim
	lanes    map[laneKey]*lane
	order    []*lane // highest priority first
}

func newPoller(c *Client) *poller { return &poller{Client: c, lanes: map[laneKey]*lane{}} }

func (p *poller) run(ctx context.Context) {
	var nextPoll time.Time
	for ctx.Err() == nil {
		p.plan()
		polling := !time.Now().Before(nextPoll)
		if polling {
			nextPoll = time.Now().Add(p.settings.PollingInterval)
			p.tally()
		}
		lanes := p.unpaused()
		err := p.list(ctx, lanes, polling)
		if err == nil {
			err = p.claim(ctx, lanes)
		}
		switch {
		case err != nil:
			p.noteQuery(ctx, err)
			nextPoll = time.Now().Add(min(p.settings.PollingInterval, maxPause))
			_ = pace.Sleep(ctx, time.Until(nextPoll)) // the loop sees that ctx has ended
		case !slices.ContainsFunc(lanes, (*lane).eager):
			_ = p.room.Wait(ctx, min(time.Until(nextPoll), time.Second))
		}
	}
}

// plan keeps a lane for each priority of each service that a module offers and the settings let us claim.
func (p *poller) plan() {
	settings, offered := p.Settings.Current(), p.offering()
	if settings == p.settings && offered == p.offered {
		return
	}
	if settings != p.settings {
		p.mu.Lock()
		clear(p.skipped)
		p.mu.Unlock()
	}
	p.settings, p.offered, p.slots, p.order = settings, offered, map[request.Service]int{}, nil
	before := p.lanes
	p.lanes = map[laneKey]*lane{}
	for service, offer := range offered.offers {
		if p.refusal(offer) != nil {
			continue
		}
		p.slots[service] = (offer.Slots + offered.clients - 1) / offered.clients
		for priority := settings.Filter.LowestPriority(service); priority <= queue.MaxPriority; priority++ {
			key := laneKey{service, priority}
			p.lanes[key] = cmp.Or(before[key], &lane{laneKey: key, fruitful: true})
			p.order = append(p.order, p.lanes[key])
		}
	}
	slices.SortFunc(p.order, func(a, b *lane) int { return b.priority - a.priority })
	p.tally()
	p.changed.Ring()
}

func (p *poller) refusal(offer queue.Offer) error {
	return cmp.Or(p.settings.Filter.Offers(offer.Service), p.settings.Route(offer.Service).Check(offer.OutputNeeded))
}

// tally publishes what we claim and how much of it waits, and forgets the skips that are over.
func (p *poller) tally() {
	backlog := map[request.Service]int{}
	for _, l := range p.order {
		backlog[l.service] += len(l.unread) + len(l.ready)
	}
	var claims []queue.Claim
	for service, offer := range p.offered.offers {
		claim := queue.Claim{Service: service, Backlog: backlog[service]}
		if err := p.refusal(offer); err != nil {
			claim.Refusal = err.Error()
		}
		claims = append(claims, claim)
	}
	slices.SortFunc(claims, func(a, b queue.Claim) int { return cmp.Compare(a.Service.String(), b.Service.String()) })
	p.mu.Lock()
	defer p.mu.Unlock()
	refused := map[string][]request.Service{}
	for _, claim := range claims {
		if claim.Refusal != "" && !slices.Contains(p.claims, claim) {
			refused[claim.Refusal] = append(refused[claim.Refusal], claim.Service)
		}
	}
	for cause, services := range refused {
		p.Log.Warn("not claiming what a module offers", "services", services, "cause", cause)
	}
	p.claims = claims
	now := time.Now()
	maps.DeleteFunc(p.skipped, func(_ string, until time.Time) bool { return now.After(until) })
}

func (p *poller) unpaused() []*lane {
	controls, known := p.Queue.Controls()
	if !known || p.Queue.Away() != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.order), func(l *lane) bool { return controls.IsPaused(l.service) })
}

// claim reads ahead in the lanes that have room, and begins lives for their oldest requests.
func (p *poller) claim(ctx context.Context, lanes []*lane) error {
	var uids []string
	for _, l := range lanes {
		if l.waiting() {
			uids = append(uids, l.toRead(p.roomFor(l.service, l.priority, p.slots[l.service]))...)
		}
	}
	if err := p.read(ctx, uids); err != nil {
		return err
	}
	for _, l := range lanes {
		if len(l.ready) == 0 {
			continue
		}
		for room := p.roomFor(l.service, l.priority, p.slots[l.service]); room > 0 && len(l.ready) > 0 && l.ready[0].fresh(); room-- {
			p.begin(l.ready[0].Request, queue.NewID(), (*life).takeUnclaimed)
			l.ready, l.fruitful = l.ready[1:], true
		}
	}
	return nil
}

// read sorts requests into the lanes, or puts them off. If it fails, the next listing finds them again.
func (p *poller) read(ctx context.Context, uids []string) error {
	if len(uids) == 0 {
		return nil
	}
	requests, err := p.store.Load(ctx, uids)
	if err != nil {
		return err
	}
	now, touched := time.Now(), map[*lane]bool{}
	for _, r := range requests {
		p.Observe(Event{Request: r})
		switch l := p.lanes[laneKey{r.Service, lanePriority(r)}]; {
		case r.State != request.Initial:
		case l == nil || p.settings.Filter.Admits(r.Service, r.Priority, r.Requester(p.settings.User)) != nil:
			p.skip(r.UID, now.Add(skipLimit))
		case r.Due().After(now):
			p.skip(r.UID, now.Add(min(r.Due().Sub(now), skipLimit)))
		default:
			l.ready, touched[l] = append(l.ready, reading{r, now}), true
		}
	}
	for l := range touched {
		slices.SortStableFunc(l.ready, func(a, b reading) int { return a.Created.Compare(b.Created) })
	}
	p.room.Ring() // there may be more to read
	return nil
}

// skip leaves an unclaimed request alone for a time.
func (c *Client) skip(uid string, until time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skipped[strings.Clone(uid)] = until // or it would keep the whole reply
}
