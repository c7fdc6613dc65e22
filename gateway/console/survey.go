package console

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

const (
	// noticeAfter is how long a request must wait before the overview says why.
	noticeAfter = 3 * time.Second
	// surveyLasts bounds what any number of open pages and scrapers cost.
	surveyLasts = time.Second
)

// wait is the requests of one service that wait for the same cause.
type wait struct {
	Service request.Service `json:"service"`
	Count   int             `json:"count"`
	// Since and Explanation are those of the request that has waited longest.
	Since       time.Time           `json:"since"`
	Explanation explain.Explanation `json:"explanation"`
	// Stalled means that it has waited for Service.Webhook.StallAfter.
	Stalled bool `json:"stalled"`
}

type waitKey struct {
	service request.Service
	cause   explain.Cause
}

// survey is a look at the whole installation.
type survey struct {
	explain.Installation
	waits []wait
}

type surveys struct {
	sync.Mutex
	last survey
}

func (c *Console) survey(ctx context.Context) survey {
	c.surveys.Lock()
	defer c.surveys.Unlock()
	if time.Since(c.surveys.last.Now) < surveyLasts {
		return c.surveys.last
	}
	s := survey{Installation: c.installation(context.WithoutCancel(ctx)), waits: []wait{}}
	index := map[waitKey]int{}
	for _, line := range c.record.Lines(s.Now.Add(-min(noticeAfter, s.Settings.StallAfter))) {
		e := explain.Request(c.record.Detail(line.Oldest).Subject, s.Installation)
		key := waitKey{line.Oldest.Service, e.Cause}
		if i, seen := index[key]; seen {
			s.waits[i].Count += line.Count
		} else if e.Cause.Stalls() {
			index[key] = len(s.waits)
			s.waits = append(s.waits, wait{key.service, line.Count, line.Since, e, s.Now.Sub(line.Since) >= s.Settings.StallAfter})
		}
	}
	c.surveys.last = s
	return s
}

// installation asks the scheduler and the clients. It never asks Teamcenter.
func (c *Console) installation(ctx context.Context) explain.Installation {
	in := explain.Installation{ID: c.client.Installation, Settings: c.client.Settings.Current()}
	in.Ask(ctx, c.client.Queue)
	// What the others say of this client may be stale, or missing.
	own := c.client.Status()
	own.Instance = c.client.Queue.Instance()
	if i := slices.IndexFunc(in.Roster.Clients, func(s queue.Status) bool { return s.Instance == own.Instance }); i >= 0 {
		own.Started = in.Roster.Clients[i].Started
		in.Roster.Clients[i] = own
	} else {
		in.Roster.Clients, in.Held = append(in.Roster.Clients, own), append(in.Held, c.client.Held()...)
	}
	in.Now = time.Now()
	return in
}

func (c *Console) parts(r *http.Request) (explain.Parts, error) {
	return c.installation(r.Context()).Parts(), nil
}
