package console

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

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

// parts is the installation's processes, and what they can run.
type parts struct {
	Installation string `json:"installation"`
	// SchedulerAway is why only this client is listed.
	SchedulerAway string         `json:"schedulerAway,omitempty"`
	Clients       []queue.Status `json:"clients"`
	Schedulers    []queue.Status `json:"schedulers"`
	Modules       []queue.Status `json:"modules"`
	Pools         []pool         `json:"pools"`
	Services      []service      `json:"services"`
	Controls      queue.Controls `json:"controls"`
}

type pool struct {
	Name  string `json:"name"`
	Seats int    `json:"seats"`
	InUse int    `json:"inUse"`
}

type service struct {
	queue.Offer
	Running int  `json:"running"`
	Paused  bool `json:"paused"`
	// Refusal is why this client does not claim it.
	Refusal string `json:"refusal,omitempty"`
}

func (c *Console) parts(r *http.Request) (parts, error) {
	return partsOf(c.installation(r.Context()), c.client.Status()), nil
}

func partsOf(in explain.Installation, own queue.Status) parts {
	p := parts{
		Installation: in.ID, Controls: in.Controls, Pools: []pool{}, Services: []service{},
		Clients: masked(in.Roster.Clients), Schedulers: masked(in.Roster.Schedulers), Modules: masked(in.Roster.Modules),
	}
	if in.SchedulerAway != nil {
		p.SchedulerAway = mask.Line(in.SchedulerAway.Error())
	}
	running := map[request.Service]int{}
	for i, module := range p.Modules {
		tasks := in.Running(module)
		// A task that has just ended may still be listed.
		p.Modules[i].Running = tasks[max(0, len(tasks)-max(module.Slots, len(module.Running))):]
		for _, task := range p.Modules[i].Running {
			running[task.Service]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.Roster.Seats)) {
		p.Pools = append(p.Pools, pool{name, in.Roster.Seats[name], in.SeatsInUse(name)})
	}
	offers := in.Roster.Offers()
	for _, paused := range in.Controls.Paused {
		offers[paused] = cmp.Or(offers[paused], queue.Offer{Service: paused})
	}
	for name, offer := range offers {
		s := service{Offer: offer, Running: running[name], Paused: in.Controls.IsPaused(name)}
		if i := slices.IndexFunc(own.Claims, func(c queue.Claim) bool { return c.Service == name }); i >= 0 {
			s.Refusal = own.Claims[i].Refusal
		}
		p.Services = append(p.Services, s)
	}
	slices.SortFunc(p.Services, func(a, b service) int { return cmp.Compare(a.Service.String(), b.Service.String()) })
	return p
}

func masked(statuses []queue.Status) []queue.Status {
	statuses = append([]queue.Status{}, statuses...)
	for i := range statuses {
		statuses[i].Problem = mask.Line(statuses[i].Problem)
	}
	return statuses
}

// Slots counts the slots of all modules.
func (p parts) Slots() (n int) {
	for _, module := range p.Modules {
		n += module.Slots
	}
	return n
}

// Busy counts those that hold a task.
func (p parts) Busy() (n int) {
	for _, module := range p.Modules {
		n += len(module.Running)
	}
	return n
}

// Drained reports whether an operator has drained the module.
func (p parts) Drained(module string) bool { return slices.Contains(p.Controls.Drained, module) }
