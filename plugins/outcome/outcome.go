// Package outcome classifies how a step ended, once, in a form that can pass between processes.
package outcome

import (
	"errors"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// Kind says how a step ended.
type Kind string

// The kinds of outcome. Only Failed spends a try.
const (
	Done          Kind = "done"
	Nothing       Kind = "nothing"
	Split         Kind = "split"
	Later         Kind = "later"
	Failed        Kind = "failed"
	Away          Kind = "away" // Teamcenter or FMS
	CheckedOut    Kind = "checked out"
	SourceChanged Kind = "source changed"
	NotOurs       Kind = "not ours"
	// Interrupted is the runner's alone: the job's context ended, or its confirmations stopped.
	Interrupted Kind = "interrupted"
)

// Successor is a request that takes over part of the work. Blank fields are its parent's.
type Successor struct {
	Provider  string            `json:"provider,omitempty"`
	Service   string            `json:"service,omitempty"`
	Priority  int               `json:"priority,omitempty"`
	Primary   []soa.Ref         `json:"primary,omitempty"`
	Secondary []soa.Ref         `json:"secondary,omitempty"`
	Args      map[string]string `json:"args,omitempty"`
}

// Outcome is how a step ended.
type Outcome struct {
	Kind       Kind          `json:"kind"`
	Reason     string        `json:"reason,omitempty"`
	Successors []Successor   `json:"successors,omitempty"`
	After      time.Duration `json:"after,omitempty"`
	// Fault is the kind of failure, where `tcdispatch request explain` has a remedy for it.
	Fault request.Fault `json:"fault,omitempty"`
	// Undone says that results were committed and then taken back.
	Undone bool `json:"undone,omitempty"`
	// LoginRefused says that Teamcenter is Away only for this login.
	LoginRefused bool `json:"loginRefused,omitempty"`
}

var finalStates = map[Kind]request.State{Done: request.Complete, Nothing: request.NoTrans, Split: request.Superseded, Failed: request.Terminal}

// State gives the final state of a request whose last step ended so. It is empty if the request would go on.
func (k Kind) State() request.State { return finalStates[k] }

// causes pairs kinds with the errors of the Teamcenter packages. The first that matches wins.
var causes = []struct {
	kind Kind
	err  error
}{
	{SourceChanged, datasets.ErrSourceChanged},
	{NotOurs, request.ErrNotOurs},
	{CheckedOut, datasets.ErrCheckedOut},
	{Away, soa.ErrAway},
}

// Of classifies what a step returned.
func Of(err error) Outcome {
	if err == nil {
		return Outcome{Kind: Done}
	}
	o := Outcome{Kind: Failed}
	if typed, ok := errors.AsType[*outcomeError](err); ok {
		o = Outcome(*typed)
	} else if soa.Transient(err) {
		o.Kind = Away
	}
	for _, c := range causes {
		if errors.Is(err, c.err) {
			o.Kind = c.kind
			break
		}
	}
	o.Reason, o.Fault, o.Undone = err.Error(), request.FaultOf(err), errors.Is(err, datasets.ErrUndone)
	o.LoginRefused = errors.Is(err, soa.ErrLoginRefused)
	return o
}

// Err undoes [Of]: errors.Is and soa.Transient say of it what they said of the original.
func (o Outcome) Err() error {
	if o.Kind == Done {
		return nil
	}
	return o.Fault.Mark((*outcomeError)(&o))
}

type outcomeError Outcome

func (e *outcomeError) Error() string { return e.Reason }

func (e *outcomeError) Unwrap() []error {
	var errs []error
	for _, c := range causes {
		if c.kind == e.Kind {
			errs = append(errs, c.err)
		}
	}
	if e.Undone {
		errs = append(errs, datasets.ErrUndone)
	}
	if e.LoginRefused {
		errs = append(errs, soa.ErrLoginRefused)
	}
	return errs
}
