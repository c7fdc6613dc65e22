package explain

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// Installation is what is known of an installation at one moment.
type Installation struct {
	// ID is empty in a root that has never run.
	ID       string
	Now      time.Time
	Settings *config.Client
	// SchedulerAway is why the scheduler could not be asked. The roster then holds only the clients of this root.
	SchedulerAway error
	Roster        queue.Roster
	Controls      queue.Controls
	Held          []queue.Held
	// Ahead counts the unclaimed requests of its service that go before an unclaimed one. Without it, that has no place in line.
	Ahead func(request.Request) int
}

// Ask fills in what the scheduler and the clients say. If the scheduler is away, the roster and the held requests stay as they are.
func (in *Installation) Ask(ctx context.Context, conn *queue.Conn) {
	roster, err := conn.AskRoster(ctx)
	if err == nil {
		in.Controls, err = conn.ReadControls(ctx)
	}
	if in.SchedulerAway = err; err == nil {
		in.Roster, in.Held = roster, conn.Held(ctx, roster.Clients)
	}
}

func (in Installation) held(uid string) (queue.Held, bool) {
	if i := slices.IndexFunc(in.Held, func(h queue.Held) bool { return h.UID == uid }); i >= 0 {
		return in.Held[i], true
	}
	return queue.Held{}, false
}

// tasksOf gives the tasks in a module's slots. Its own word may be a second old, so the clients' is added.
func (in Installation) tasksOf(module queue.Status) []queue.RunningTask {
	running := slices.Clone(module.Running)
	for _, h := range in.Held {
		if h.State != request.Translating || h.Wait.Cause != "" || len(h.Attempts) == 0 {
			continue
		}
		attempt := h.Attempts[len(h.Attempts)-1]
		if attempt.Module == module.Name && !slices.ContainsFunc(module.Running, func(t queue.RunningTask) bool { return t.TaskID == h.TaskID }) {
			offer, _ := offerOf(module, h.Service)
			running = append(running, queue.RunningTask{TaskID: h.TaskID, Service: h.Service, Licence: offer.Licence, Started: attempt.Started})
		}
	}
	return running
}

// seatsInUse counts the running tasks that hold a seat of pool.
func (in Installation) seatsInUse(pool string) (n int) {
	for _, module := range in.Roster.Modules {
		n += count(in.tasksOf(module), func(t queue.RunningTask) bool { return t.Licence == pool })
	}
	return min(n, in.Roster.Seats[pool]) // a task that has just ended may still be listed
}

// holder gives the client that holds a request.
func (in Installation) holder(h queue.Held) queue.Status {
	if i := slices.IndexFunc(in.Roster.Clients, func(c queue.Status) bool { return c.Name == h.Client }); i >= 0 {
		return in.Roster.Clients[i]
	}
	return queue.Status{}
}

func offerOf(module queue.Status, service request.Service) (queue.Offer, bool) {
	if i := slices.IndexFunc(module.Offers, func(o queue.Offer) bool { return o.Service == service }); i >= 0 {
		return module.Offers[i], true
	}
	return queue.Offer{}, false
}

func count[T any](list []T, match func(T) bool) (n int) {
	for _, item := range list {
		if match(item) {
			n++
		}
	}
	return n
}

// outage explains why nothing at all can move, if that is so.
func (in Installation) outage() (Explanation, bool) {
	clients := in.Roster.Clients
	switch {
	case len(clients) == 0 && in.SchedulerAway != nil:
		return because(Client, NoClient, "No client is running in this root, and no scheduler answers, so the gateway is down."), true
	case len(clients) == 0:
		return because(Client, NoClient, "No client is running. The scheduler is up, but only a client claims requests and moves them on."), true
	case in.SchedulerAway != nil:
		return because(Scheduler, SchedulerAway, "%s", sentence(in.SchedulerAway.Error())), true
	case !slices.ContainsFunc(clients, func(c queue.Status) bool { return !c.Draining }):
		return because(Client, NoClient, "The client %s is stopping, and no other is running.", clients[0].Name), true
	case slices.ContainsFunc(clients, func(c queue.Status) bool { return c.Problem == "" }):
		return Explanation{}, false
	default:
		return Trouble(clients[0]), true
	}
}

// Trouble explains a client's Problem.
func Trouble(client queue.Status) Explanation {
	switch reason := sentence(mask.Line(client.Problem)); client.Cause {
	case queue.SchedulerAway:
		return because(Scheduler, SchedulerAway, "%s", reason)
	case queue.DiskFull:
		return because(Client, DiskFull, "%s", reason).named(client.Name)
	default:
		return teamcenterAway(client.Problem, client.Cause == queue.LoginRefused)
	}
}

func teamcenterAway(why string, loginRefused bool) Explanation {
	if why = mask.Line(why); loginRefused {
		return because(Teamcenter, LoginRefused, "%s", sentence(why))
	}
	if !strings.Contains(why, soa.ErrAway.Error()) {
		why = soa.ErrAway.Error() + ": " + why
	}
	return because(Teamcenter, TeamcenterAway, "%s", sentence(why))
}

// sentence gives an error's text a capital and a full stop.
func sentence(text string) string {
	if first, _, _ := strings.Cut(text, " "); first != "" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}
