package queue

import (
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// Part is one of the three kinds of process.
type Part string

// The parts.
const (
	Client    Part = "client"
	Scheduler Part = "scheduler"
	Module    Part = "module"
)

// Status is what a running part says of itself.
type Status struct {
	Part Part   `json:"part"`
	Name string `json:"name"`
	// Instance and Started are set by Announce.
	Instance string    `json:"instance"`
	Started  time.Time `json:"started"`
	// Problem says why the part cannot do its work now, such as Teamcenter being away.
	Problem string `json:"problem,omitempty"`
	// Cause is the kind of a client's Problem: SchedulerAway, LoginRefused, TeamcenterAway or DiskFull.
	Cause Cause `json:"cause,omitempty"`
	// Warning is a fault that does not stop the work yet.
	Warning  string `json:"warning,omitempty"`
	Draining bool   `json:"draining,omitempty"`

	// Of a module.
	Slots   int           `json:"slots,omitempty"`
	Offers  []Offer       `json:"offers,omitempty"`
	Running []RunningTask `json:"running,omitempty"`

	// Of a client.
	Held   int     `json:"held,omitempty"`
	Claims []Claim `json:"claims,omitempty"`

	// Gone marks a part's last word.
	Gone bool `json:"gone,omitempty"`
}

// Offer is a service that a module runs.
type Offer struct {
	Service      request.Service `json:"service"`
	Slots        int             `json:"slots"`
	OutputNeeded bool            `json:"outputNeeded"`
	Licence      string          `json:"licence,omitempty"`
}

// RunningTask is a task in one of a module's slots.
type RunningTask struct {
	TaskID  string          `json:"taskId"`
	Service request.Service `json:"service"`
	Licence string          `json:"licence,omitempty"`
	Started time.Time       `json:"started"`
}

// Claim is a client's view of an offered service.
type Claim struct {
	Service request.Service `json:"service"`
	// Refusal is why its settings keep the client from claiming the service at all.
	Refusal string `json:"refusal,omitempty"`
	// Backlog counts the unclaimed requests that the client knows of.
	Backlog int `json:"backlog,omitempty"`
}

// Roster lists the live parts, each kind by name.
type Roster struct {
	Clients    []Status `json:"clients"`
	Schedulers []Status `json:"schedulers"`
	Modules    []Status `json:"modules"`
	// Seats is the size of each licence pool. Only AskRoster gives it.
	Seats map[string]int `json:"seats,omitempty"`
}

// Offers sums what the modules that take tasks offer, by service.
func (r Roster) Offers() map[request.Service]Offer {
	offers := map[request.Service]Offer{}
	for _, module := range r.Modules {
		if module.Draining {
			continue
		}
		for _, offer := range module.Offers {
			sum := offers[offer.Service]
			offer.Slots += sum.Slots
			offer.OutputNeeded = offer.OutputNeeded || sum.OutputNeeded
			offer.Licence = max(offer.Licence, sum.Licence)
			offers[offer.Service] = offer
		}
	}
	return offers
}

// SeatsInUse counts the running tasks that hold a seat of pool.
func (r Roster) SeatsInUse(pool string) int {
	n := 0
	for _, module := range r.Modules {
		for _, task := range module.Running {
			if task.Licence == pool {
				n++
			}
		}
	}
	return n
}
