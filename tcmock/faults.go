package tcmock

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
)

// Faults describes what goes wrong. A share is a number from 0 (never) to 1 (always).
type Faults struct {
	// PoolExhausted refuses every SOA call as transient.
	PoolExhausted bool `json:"poolExhausted,omitzero"`
	// DropReplies is the share of SOA calls that take effect, after which the connection closes with no reply.
	DropReplies float64 `json:"dropReplies,omitzero"`
	// DropCalls is the share of SOA calls whose connection closes before they take effect.
	DropCalls float64 `json:"dropCalls,omitzero"`
	// LateCalls is the share of SOA calls whose connection closes at once, as when a proxy gives up, and that take
	// effect LateBy afterwards (by default 200 ms). The tcserver is busy until then.
	LateCalls float64  `json:"lateCalls,omitzero"`
	LateBy    Duration `json:"lateBy,omitzero"`

	// FMSErrors is the share of transfers refused with status 503.
	FMSErrors float64 `json:"fmsErrors,omitzero"`
	// CutTransfers is the share of transfers whose connection closes part of the way through.
	CutTransfers float64 `json:"cutTransfers,omitzero"`
	// FalseSuccesses is the share of transfers that fail under status 200: an upload to the FSC gets an error part
	// and one through the gateway is lost, and a download brings an error's text in place of the file.
	FalseSuccesses float64 `json:"falseSuccesses,omitzero"`

	// ExpireSessions ends all sessions, once.
	ExpireSessions bool `json:"expireSessions,omitzero"`
	// ReassignServers gives each session a new tcserver, once. Its next call is refused with error 214016.
	ReassignServers bool `json:"reassignServers,omitzero"`

	// Operations limits PoolExhausted and the shares to these operations, such as "commitDatasetFiles" or Upload.
	Operations []string `json:"operations,omitzero"`
	// User limits all faults to this user's sessions and tickets.
	User string `json:"user,omitzero"`
	// Times, if set, stops PoolExhausted and the shares after they have struck so many calls.
	Times int `json:"times,omitzero"`
	// Seed starts the random sequence behind the shares.
	Seed uint64 `json:"seed,omitzero"`
}

// The names of file transfers, for Faults.Operations, Hold.Operation and Stats.Transfers.
const (
	Upload   = "upload"
	Download = "download"
	Rollback = "rollback"
)

func (f Faults) validate() error {
	for _, share := range []float64{f.DropReplies, f.DropCalls, f.LateCalls, f.FMSErrors, f.CutTransfers, f.FalseSuccesses} {
		if share < 0 || share > 1 {
			return fmt.Errorf("a share is from 0 to 1, not %v", share)
		}
	}
	if f.Times < 0 || f.LateBy < 0 {
		return errors.New("times and lateBy cannot be negative")
	}
	for _, name := range f.Operations {
		if err := checkOperation(name); err != nil {
			return err
		}
	}
	return nil
}

// SetFaults replaces the faults. The zero value clears them.
func (s *Server) SetFaults(f Faults) { s.must(s.setFaults(f)) }

func (s *Server) setFaults(f Faults) error {
	if err := f.validate(); err != nil {
		return err
	}
	s.faults.set(f)
	if f.ExpireSessions {
		s.pool.expire(f.User)
	}
	if f.ReassignServers {
		s.pool.reassign(f.User)
	}
	return nil
}

type fault int

const (
	noFault fault = iota
	poolExhausted
	dropReply
	dropCall
	lateCall
	fmsError
	cutTransfer
	falseSuccess
)

// injector decides which calls the current Faults strike.
type injector struct {
	mu     sync.Mutex
	faults Faults
	random *rand.Rand
	struck int // since the faults were set
	total  int
}

func (in *injector) set(f Faults) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.faults, in.random, in.struck = f, rand.New(rand.NewPCG(f.Seed, 0)), 0
}

func (in *injector) current() (f Faults, total int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.faults, in.total
}

func (in *injector) draw(operation, user string) fault {
	in.mu.Lock()
	defer in.mu.Unlock()
	f := &in.faults
	if f.User != "" && f.User != user || f.Times > 0 && in.struck >= f.Times ||
		len(f.Operations) > 0 && !slices.Contains(f.Operations, operation) {
		return noFault
	}
	hit := func(share float64) bool { return share > 0 && in.random.Float64() < share }
	var drawn fault
	switch transfer := isTransfer(operation); {
	case transfer && hit(f.FMSErrors):
		drawn = fmsError
	case transfer && hit(f.CutTransfers):
		drawn = cutTransfer
	case transfer && hit(f.FalseSuccesses):
		drawn = falseSuccess
	case transfer:
		return noFault
	case f.PoolExhausted:
		drawn = poolExhausted
	case hit(f.DropReplies):
		drawn = dropReply
	case hit(f.DropCalls):
		drawn = dropCall
	case hit(f.LateCalls):
		drawn = lateCall
	default:
		return noFault
	}
	in.struck++
	in.total++
	return drawn
}

func isTransfer(operation string) bool {
	return operation == Upload || operation == Download || operation == Rollback
}
