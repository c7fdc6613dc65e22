package client

import (
	"context"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// cleanUp deletes old finished requests, if the settings ask for it.
func (c *Client) cleanUp(ctx context.Context) {
	successful := cleaner{Client: c, states: request.States(request.Success)}
	others := cleaner{Client: c, states: request.States(request.Failure, request.Neither)}
	for pace.Sleep(ctx, time.Second) == nil {
		successful.run(ctx, c.Settings.Current().CleanSuccessful)
		others.run(ctx, c.Settings.Current().CleanUnsuccessful)
	}
}

type cleaner struct {
	*Client
	states []request.State
	last   time.Time
	// foreign is the old requests that others finished, so that each is read only once.
	foreign map[string]bool
}

func (c *cleaner) run(ctx context.Context, rule config.Cleanup) {
	if rule.Interval == 0 || time.Since(c.last) < rule.Interval {
		return
	}
	c.last = time.Now()
	if err := c.clean(ctx, c.last.Add(-rule.Threshold)); err != nil && ctx.Err() == nil {
		c.Log.Warn("cannot clean up old requests", "cause", err)
	}
}

func (c *cleaner) clean(ctx context.Context, before time.Time) error {
	found, err := c.store.Find(ctx, request.Query{States: c.states, ModifiedBefore: before})
	if err != nil {
		return err
	}
	known := c.foreign
	c.foreign = map[string]bool{}
	unknown := slices.DeleteFunc(found[0], func(uid string) bool {
		c.foreign[uid] = known[uid]
		return known[uid]
	})
	for uids := range slices.Chunk(unknown, chunk) {
		requests, err := c.store.Load(ctx, uids)
		if err != nil {
			return err
		}
		// The query's date format is unconfirmed, so the age is checked here too.
		requests = slices.DeleteFunc(requests, func(r request.Request) bool {
			token, _ := r.Token()
			c.foreign[r.UID] = token.Installation != c.Installation
			return c.foreign[r.UID] || !slices.Contains(c.states, r.State) || r.Modified.After(before) || c.lifeOf(r.UID) != nil
		})
		for i, err := range c.store.Remove(ctx, requests) {
			if r := requests[i]; err != nil {
				c.Log.Warn("cannot delete an old request", "task", r.TaskID, "cause", err)
			} else {
				c.Observe(Event{Request: r, Gone: true})
				_ = c.TaskLogs.Remove(r.TaskID) // the folder's size is bounded anyway
			}
		}
	}
	return nil
}
