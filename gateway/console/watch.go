package console

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/console/record"
	"github.com/tcdispatch/tcdispatch/gateway/console/webhook"
	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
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

// watch samples the queue, and tells the webhook once of each stall and each refused login.
func (c *Console) watch(ctx context.Context) {
	stalled, refused := map[waitKey]bool{}, false
	for {
		pause := record.Grain / 2
		if c.record.Sample(); c.hook.On() {
			pause = min(pause, max(surveyLasts, c.client.Settings.Current().StallAfter/2))
			stalled, refused = c.tellStalls(ctx, stalled), c.tellRefusal(refused)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (c *Console) tellStalls(ctx context.Context, told map[waitKey]bool) map[waitKey]bool {
	stalled := map[waitKey]bool{}
	for _, w := range c.survey(ctx).waits {
		e := w.Explanation
		key := waitKey{w.Service, e.Cause}
		// A line that is still there when its head has moved on is the same stall.
		if stalled[key] = w.Stalled || told[key]; w.Stalled && !told[key] {
			event := c.event(webhook.Stalled, w.Service, e)
			event.Count, event.Text = w.Count, fmt.Sprintf("%s is stalled, with %d waiting: %s", w.Service, w.Count, e.Reason)
			c.hook.Send(event)
		}
	}
	return stalled
}

func (c *Console) tellRefusal(told bool) (refused bool) {
	status := c.client.Status()
	if refused = loginRefused(status); refused && !told {
		e := explain.Outage(status.Problem)
		event := c.event(webhook.LoginRefused, request.Service{}, e)
		event.Text = e.Reason
		c.hook.Send(event)
	}
	return refused
}

func loginRefused(client queue.Status) bool {
	return explain.Outage(client.Problem).Cause == explain.LoginRefused
}

// ended hears of each request that reaches a final state in this client's hands.
func (c *Console) ended(r request.Request) {
	c.metrics.ended(r)
	if c.hook.On() {
		e := explain.Request(explain.Of(r), explain.Installation{})
		event := c.event(webhook.Ended, r.Service, e)
		event.User, event.Phase = mask.Line(r.Requester(c.client.Settings.Current().User)), r.State.Phase()
		event.Text = fmt.Sprintf("%s %s is %s: %s", r.Service, e.TaskID, e.State, e.Reason)
		c.hook.Send(event)
	}
}

func (c *Console) event(kind webhook.Kind, service request.Service, e explain.Explanation) webhook.Event {
	return webhook.Event{Kind: kind, Installation: c.client.Installation, Client: c.client.Name, Service: service, Explanation: e}
}
