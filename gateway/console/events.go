package console

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/client"
	"github.com/tcdispatch/tcdispatch/gateway/console/record"
	"github.com/tcdispatch/tcdispatch/gateway/console/webhook"
	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// watch samples the queue, and tells the webhook once of each stall and each refused login.
func (c *Console) watch(ctx context.Context) {
	since, stalled, refused := time.Now(), map[waitKey]bool{}, false
	for pause := time.Duration(0); pace.Sleep(ctx, pause) == nil; {
		pause = record.Grain / 2
		status, backlog := c.client.Status(), 0
		for _, claim := range status.Claims {
			backlog += claim.Backlog
		}
		if c.record.Sample(backlog); !c.hook.On() {
			since = time.Now()
			continue
		}
		stallAfter, watched := c.client.Settings.Current().StallAfter, time.Since(since)
		if watched >= stallAfter/2 {
			c.look() // only the census finds a request that no client would claim
		}
		// Until then the record may be an earlier run's, and the modules still starting.
		if watched >= stallAfter && (c.record.Coverage().Checked.After(since) || status.Problem != "") {
			stalled = c.tellStalls(ctx, stalled)
		}
		pause, refused = min(pause, max(surveyLasts, stallAfter/2)), c.tellRefusal(status, refused)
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

func (c *Console) tellRefusal(status queue.Status, told bool) (refused bool) {
	if refused = status.Cause == queue.LoginRefused; refused && !told {
		event := c.event(webhook.LoginRefused, request.Service{}, explain.Trouble(status))
		event.Text = event.Reason
		c.hook.Send(event)
	}
	return refused
}

// follow tells of the end of a request that this client holds. Until then the outbox notes that an event is owed.
func (c *Console) follow(e client.Event) {
	owed := webhook.Owed{UID: e.Request.UID, Holder: c.client.Queue.Instance()}
	switch state := e.Request.State; {
	case e.Gone || state == request.Initial:
	case !state.Final():
		c.hook.Owe(owed)
		return
	default:
		c.tellEnd(e.Request)
	}
	c.hook.Settle(owed)
}

// tellMissedEnds tells of the requests that ended as this client's last process was killed.
// Those that had not ended are told of by whoever takes them over.
func (c *Console) tellMissedEnds(ctx context.Context) {
	owed := c.hook.Inherited
	for pause := time.Duration(0); len(owed) > 0 && pace.Sleep(ctx, pause) == nil; pause = record.Grain / 2 {
		byUID := map[string]request.Request{}
		for _, o := range owed {
			byUID[o.UID] = request.Request{}
		}
		requests, err := c.store.Load(ctx, slices.Collect(maps.Keys(byUID)))
		if err != nil {
			continue // the client reports an outage
		}
		for _, r := range requests {
			byUID[r.UID] = r
		}
		owed = slices.DeleteFunc(owed, func(o webhook.Owed) bool {
			r := byUID[o.UID]
			if token, _ := r.Token(); token.Holder == o.Holder {
				if !r.State.Final() {
					return false // its last write may still be on its way
				}
				c.tellEnd(r)
			}
			c.hook.Settle(o)
			return true
		})
	}
}

func (c *Console) tellEnd(r request.Request) {
	event := c.event(webhook.Ended, r.Service, explain.Request(explain.Of(r), explain.Installation{}))
	event.ID = fmt.Sprint(r.UID, "-", len(r.History)) // the same if the next process tells of it again
	event.Phase, event.User = r.State.Phase(), mask.Line(r.Requester(c.client.Settings.Current().User))
	event.Text = fmt.Sprintf("%s %s is %s: %s", r.Service, event.TaskID, r.State, event.Reason)
	c.hook.Send(event)
}

func (c *Console) event(kind webhook.Kind, service request.Service, e explain.Explanation) webhook.Event {
	return webhook.Event{Kind: kind, Installation: c.client.Installation, Client: c.client.Name, Service: service, Explanation: e}
}
