package queue

import (
	"context"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// Cause is a kind of wait.
type Cause string

// Why a claimed request is not moving.
const (
	// InQueue is a task that no module has taken; the roster and the controls tell why.
	InQueue Cause = "queued"
	// ModuleSilent is a task that waits to be taken from its module.
	ModuleSilent   Cause = "module-silent"
	OtherRequest   Cause = "other-request"
	TeamcenterAway Cause = "teamcenter-away"
	SchedulerAway  Cause = "scheduler-away"
	DiskFull       Cause = "disk-full"
	CheckedOut     Cause = "checked-out"
	// LoginRefused is the client's login, or a direct translator's.
	LoginRefused Cause = "login-refused"
	// TryLater is a translator's or a step's own wish.
	TryLater Cause = "try-later"
)

// Wait is why a request waits, and since when. It is zero while work is being done.
type Wait struct {
	Cause  Cause     `json:"cause"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
}

// Held is a request that a client is working on.
type Held struct {
	request.Brief
	Client   string    `json:"client"`
	Wait     Wait      `json:"wait,omitzero"`
	Attempts []Attempt `json:"attempts,omitempty"`
}

// ServeHeld answers Held for this client until ctx ends.
func (c *Conn) ServeHeld(ctx context.Context, held func() []Held) {
	answer(ctx, c, "held."+c.instance, held)
}

// Held asks the given clients what they hold. One that does not answer holds nothing worth showing.
func (c *Conn) Held(ctx context.Context, clients []Status) []Held {
	var (
		mu  sync.Mutex
		all []Held
		wg  sync.WaitGroup
	)
	for _, client := range clients {
		wg.Go(func() {
			held, _ := ask[[]Held](ctx, c, "held."+client.Instance)
			mu.Lock()
			defer mu.Unlock()
			all = append(all, held...)
		})
	}
	wg.Wait()
	return all
}
