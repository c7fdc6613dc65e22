package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

// Health is the answer to a ping.
type Health struct {
	Part    queue.Part `json:"part"`
	Name    string     `json:"name,omitempty"`
	Working bool       `json:"working"`
	Problem string     `json:"problem,omitempty"`
	Warning string     `json:"warning,omitempty"`
}

// Unhealthy names the first part that is not working, or is nil.
func Unhealthy(healths []Health) error {
	if i := slices.IndexFunc(healths, func(h Health) bool { return !h.Working }); i >= 0 {
		return fmt.Errorf("%s: %s", healths[i].Part, healths[i].Problem)
	}
	return nil
}

// A script pings straight after `run &`, when the process may not even have taken its place in the root.
const (
	launchGrace = time.Second
	startGrace  = 3 * time.Second
)

// Ping says whether the root's parts of these kinds are working, and gives those that are just starting a moment.
// For a kind that does not run here it asks the scheduler.
func Ping(ctx context.Context, root string, kinds []queue.Part) []Health {
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		healths := pingOnce(ctx, root, kinds)
		if Unhealthy(healths) == nil || ctx.Err() != nil || !mayBeStarting(root, kinds, time.Since(began)) {
			return healths
		}
	}
}

func mayBeStarting(root string, kinds []queue.Part, waited time.Duration) bool {
	return waited < launchGrace+startGrace && slices.ContainsFunc(kinds, func(kind queue.Part) bool {
		parts := localParts(root, kind)
		return len(parts) == 0 && waited < launchGrace ||
			slices.ContainsFunc(parts, func(p localPart) bool { return time.Since(p.Started) < startGrace })
	})
}

func pingOnce(ctx context.Context, root string, kinds []queue.Part) []Health {
	var roster queue.Roster
	conn, away := Connect(root)
	if away == nil {
		defer conn.Close()
		if away = conn.Ready(ctx); away == nil {
			roster, away = conn.AskRoster(ctx)
		}
	}
	remote := map[queue.Part][]queue.Status{queue.Client: roster.Clients, queue.Scheduler: roster.Schedulers, queue.Module: roster.Modules}
	var all []Health
	for _, kind := range kinds {
		var found []queue.Status
		for _, p := range localParts(root, kind) {
			if kind == queue.Scheduler && away != nil {
				p.Problem = cmp.Or(p.Problem, away.Error())
			}
			found = append(found, p.Status)
		}
		// The roster remembers for a few seconds a part of this root that was killed.
		if found == nil && !diedHere(root, kind) {
			found = remote[kind]
		}
		if len(found) == 0 {
			found = []queue.Status{{Problem: "not running"}}
		}
		for _, s := range found {
			all = append(all, Health{Part: kind, Name: s.Name, Working: s.Problem == "", Problem: s.Problem, Warning: s.Warning})
		}
	}
	return all
}
