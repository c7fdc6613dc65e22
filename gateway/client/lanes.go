package client

import (
	"context"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

const (
	// relistAfter is how long a list is kept if it does not drain.
	relistAfter = time.Minute
	// restPerID spaces out the listings of many requests that cannot be claimed: 100,000 wait 10 s.
	restPerID = 100 * time.Microsecond
)

type laneKey struct {
	service  request.Service
	priority int
}

// lane is what we know of the unclaimed requests of one service and priority. The query has no
// paging or order, so a list is kept until it drains, and read a chunk at a time.
type lane struct {
	laneKey
	unread []string
	ready  []reading // oldest first

	listed, rested time.Time
	// fruitful means that the last listing led to a claim, so the next need not wait for the poll.
	fruitful bool
	// long means that the lane is listed by itself, not with the others of its provider.
	long bool
}

type reading struct {
	request.Request
	at time.Time
}

func (r reading) fresh() bool { return time.Since(r.at) < freshFor }

func (l *lane) waiting() bool { return len(l.unread)+len(l.ready) > 0 }

func (l *lane) eager() bool { return l.fruitful && !l.waiting() }

func (l *lane) due(polling bool) bool {
	if l.waiting() {
		return polling && time.Since(l.listed) > relistAfter
	}
	return l.fruitful || polling && time.Now().After(l.rested)
}

// toRead takes out the requests that must be read before room more can be claimed.
func (l *lane) toRead(room int) []string {
	if room <= 0 {
		return nil
	}
	var uids []string
	head := l.ready[:min(room, len(l.ready))]
	if slices.ContainsFunc(head, func(r reading) bool { return !r.fresh() }) {
		for _, r := range head {
			uids = append(uids, r.UID)
		}
		l.ready = l.ready[len(head):]
	}
	if len(head) < room {
		n := min(chunk, len(l.unread))
		uids, l.unread = append(uids, l.unread[:n]...), l.unread[n:]
	}
	return uids
}

// list asks, in one call, for the unclaimed requests of the lanes that are due. Each input
// costs a tcserver's time, so short lanes share one, and are told apart when they are read.
func (p *poller) list(ctx context.Context, lanes []*lane, polling bool) error {
	groups := groupLanes(lanes, polling)
	if len(groups) == 0 {
		return nil
	}
	queries := make([]request.Query, len(groups))
	for i, group := range groups {
		queries[i] = queryOf(group)
	}
	found, err := p.store.Find(ctx, queries...)
	if err != nil {
		return err
	}
	p.noteQuery(ctx, nil)
	var mixed []string
	for i, group := range groups {
		listed, uids := len(found[i]), p.worthReading(found[i])
		for _, l := range group {
			l.unread, l.ready, l.listed = nil, nil, time.Now()
			l.long, l.fruitful = listed > chunk, listed > chunk && len(group) > 1
		}
		if l := group[0]; len(group) == 1 {
			l.unread, l.rested = uids, l.listed.Add(time.Duration(listed)*restPerID)
		} else {
			mixed = append(mixed, uids[:min(chunk, len(uids))]...)
		}
	}
	return p.read(ctx, mixed)
}

// groupLanes puts together the due lanes that one input can list: the same priorities of one provider's services.
func groupLanes(lanes []*lane, polling bool) [][]*lane {
	var groups [][]*lane
	short := map[request.Service][]*lane{}
	for _, l := range lanes {
		if !l.due(polling) {
			continue
		}
		if l.long {
			groups = append(groups, []*lane{l})
		} else {
			short[l.service] = append(short[l.service], l)
		}
	}
	type shape struct {
		provider   string
		priorities [queue.MaxPriority + 1]bool
	}
	index := map[shape]int{}
	for service, lanes := range short {
		s := shape{provider: service.Provider}
		for _, l := range lanes {
			s.priorities[l.priority] = true
		}
		if _, ok := index[s]; !ok {
			index[s], groups = len(groups), append(groups, nil)
		}
		groups[index[s]] = append(groups[index[s]], lanes...)
	}
	return groups
}

func queryOf(group []*lane) request.Query {
	q := request.Query{Provider: group[0].service.Provider, States: []request.State{request.Initial}}
	for _, l := range group {
		q.Services = append(q.Services, l.service.Name)
		if !slices.Contains(q.Priorities, l.priority) {
			q.Priorities = append(q.Priorities, l.priority)
		}
	}
	q.Services = slices.Compact(q.Services)
	if len(q.Priorities) > queue.MaxPriority {
		q.Priorities = nil // which also finds a priority outside the usual four
	}
	return q
}

func (c *Client) worthReading(uids []string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	return slices.DeleteFunc(uids, func(uid string) bool { return c.lives[uid] != nil || now.Before(c.skipped[uid]) })
}
