package explain

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// Parts is an installation's processes, and what they can run, as `tcdispatch status` and the console show them.
type Parts struct {
	Installation string `json:"installation"`
	// SchedulerAway is why only one root's clients are listed.
	SchedulerAway string         `json:"schedulerAway,omitempty"`
	Clients       []queue.Status `json:"clients"`
	Schedulers    []queue.Status `json:"schedulers"`
	Modules       []queue.Status `json:"modules"`
	Pools         []Pool         `json:"pools"`
	Services      []Service      `json:"services"`
	Controls      queue.Controls `json:"controls"`
}

// Pool is the seats of one licence.
type Pool struct {
	Name  string `json:"name"`
	Seats int    `json:"seats"`
	InUse int    `json:"inUse"`
}

// Service is one that is offered, or paused.
type Service struct {
	queue.Offer
	Running int `json:"running"`
	// Unclaimed is the longest backlog that a client knows of.
	Unclaimed int  `json:"unclaimed"`
	Paused    bool `json:"paused"`
	// Refusal is why no client claims it.
	Refusal string `json:"refusal,omitempty"`
}

// Parts sums the installation up.
func (in Installation) Parts() Parts {
	p := Parts{
		Installation: in.ID, Controls: in.Controls, Pools: []Pool{}, Services: []Service{},
		Clients: masked(in.Roster.Clients), Schedulers: masked(in.Roster.Schedulers), Modules: masked(in.Roster.Modules),
	}
	if in.SchedulerAway != nil {
		p.SchedulerAway = mask.Line(in.SchedulerAway.Error())
	}
	running, unclaimed := map[request.Service]int{}, map[request.Service]int{}
	for i, module := range p.Modules {
		tasks := in.tasksOf(module)
		// A task that has just ended may still be listed.
		p.Modules[i].Running = tasks[max(0, len(tasks)-max(module.Slots, len(module.Running))):]
		for _, task := range p.Modules[i].Running {
			running[task.Service]++
		}
	}
	for _, client := range p.Clients {
		for _, claim := range client.Claims {
			unclaimed[claim.Service] = max(unclaimed[claim.Service], claim.Backlog)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.Roster.Seats)) {
		p.Pools = append(p.Pools, Pool{name, in.Roster.Seats[name], in.seatsInUse(name)})
	}
	offers := in.Roster.Offers()
	for _, paused := range in.Controls.Paused {
		offers[paused] = cmp.Or(offers[paused], queue.Offer{Service: paused})
	}
	for _, name := range slices.SortedFunc(maps.Keys(offers), config.CompareServices) {
		s := Service{Offer: offers[name], Running: running[name], Unclaimed: unclaimed[name], Paused: in.Controls.IsPaused(name)}
		if why, claimed := in.refusal(name); !claimed {
			s.Refusal = why
		}
		p.Services = append(p.Services, s)
	}
	return p
}

func masked(statuses []queue.Status) []queue.Status {
	statuses = append([]queue.Status{}, statuses...)
	for i := range statuses {
		statuses[i].Problem, statuses[i].Warning = mask.Line(statuses[i].Problem), mask.Line(statuses[i].Warning)
	}
	return statuses
}

// Slots counts the slots of all modules.
func (p Parts) Slots() (n int) {
	for _, module := range p.Modules {
		n += module.Slots
	}
	return n
}

// Busy counts those that hold a task.
func (p Parts) Busy() (n int) {
	for _, module := range p.Modules {
		n += len(module.Running)
	}
	return n
}

// Drained reports whether an operator has drained the module.
func (p Parts) Drained(module string) bool { return slices.Contains(p.Controls.Drained, module) }
