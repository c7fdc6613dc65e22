package plugins

import (
	"errors"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// Kind says how a step ended.
type Kind string

// The kinds of outcome. Only KindFailed spends a try.
const (
	Done              Kind = "done"
	KindNothing       Kind = "nothing"
	KindSplit         Kind = "split"
	KindLater         Kind = "later"
	KindFailed        Kind = "failed"
	KindAway          Kind = "away" // Teamcenter or FMS
	KindCheckedOut    Kind = "checked out"
	KindSourceChanged Kind = "source changed"
	KindNotOurs       Kind = "not ours"
	// KindInterrupted is the runner's alone: the job's context ended, or its confirmations stopped.
	KindInterrupted Kind = "interrupted"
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

// Outcome is how a step ended, in a form that can pass between processes.
type Outcome struct {
	Kind       Kind          `json:"kind"`
	Reason     string        `json:"reason,omitempty"`
	Successors []Successor   `json:"successors,omitempty"`
	After      time.Duration `json:"after,omitempty"`
	// Fault is the kind of failure, where `tcdispatch request explain` has a remedy for it.
	Fault request.Fault `json:"fault,omitempty"`
	// Undone says that results were committed and then taken back.
	Undone bool `json:"undone,omitempty"`
}

// Nothing says that nothing needs translating. The request ends as NO_TRANS, which is a success.
func Nothing(reason string) error {
	return Outcome{Kind: KindNothing, Reason: reason}.Err()
}

// Split replaces the request by others. It ends as SUPERSEDED, which is a success.
func Split(successors ...Successor) error {
	if len(successors) == 0 {
		return errors.New("the request was split into no successors")
	}
	return Outcome{Kind: KindSplit, Reason: "split into other requests", Successors: successors}.Err()
}

// Later has the step run again after a wait, which spends no try.
func Later(after time.Duration, reason string) error {
	return Outcome{Kind: KindLater, Reason: reason, After: after}.Err()
}

// causes pairs kinds with the errors of the Teamcenter packages. The first that matches wins.
var causes = []struct {
	kind Kind
	err  error
}{
	{KindSourceChanged, datasets.ErrSourceChanged},
	{KindNotOurs, request.ErrNotOurs},
	{KindCheckedOut, datasets.ErrCheckedOut},
	{KindAway, soa.ErrAway},
}

// OutcomeOf classifies what a step returned.
func OutcomeOf(err error) Outcome {
	if err == nil {
		return Outcome{Kind: Done}
	}
	o := Outcome{Kind: KindFailed}
	if typed, ok := errors.AsType[*outcomeError](err); ok {
		o = Outcome(*typed)
	} else if soa.Transient(err) {
		o.Kind = KindAway
	}
	for _, c := range causes {
		if errors.Is(err, c.err) {
			o.Kind = c.kind
			break
		}
	}
	o.Reason, o.Fault, o.Undone = err.Error(), request.FaultOf(err), errors.Is(err, datasets.ErrUndone)
	return o
}

// Err undoes [OutcomeOf]: errors.Is and soa.Transient say of it what they said of the original.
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
	return errs
}
