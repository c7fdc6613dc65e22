// Package request is the DispatcherRequest as Teamcenter holds it: its states,
// the claim that says who works on it, and the calls that read and change it.
package request

import (
	"fmt"
	"slices"
	"strings"
)

// State is a request's currentState, in upper case.
type State string

// The states of a request.
const (
	Initial     State = "INITIAL"
	Preparing   State = "PREPARING"
	Scheduled   State = "SCHEDULED"
	Translating State = "TRANSLATING"
	Loading     State = "LOADING"
	Superseding State = "SUPERSEDING"
	Complete    State = "COMPLETE"
	Superseded  State = "SUPERSEDED"
	NoTrans     State = "NO_TRANS"
	Terminal    State = "TERMINAL"
	Duplicate   State = "DUPLICATE"
	Cancelled   State = "CANCELLED"
	Delete      State = "DELETE"
)

// Phase groups the states by what they mean to a user.
type Phase string

// The phases. The last three are final.
const (
	Unclaimed  Phase = "initial"
	InProgress Phase = "in progress"
	Success    Phase = "success"
	Failure    Phase = "failure"
	Neither    Phase = "neither"
)

type row struct {
	state State
	phase Phase
	next  []State
	// alias is another spelling found in Teamcenter, whose query matches exactly.
	alias string
}

// table is in the order in which a request moves. CanBecome adds the changes
// that any state allows.
var table = []row{
	{Initial, Unclaimed, []State{Preparing}, ""},
	{Preparing, InProgress, []State{Scheduled, Duplicate, NoTrans, Superseding}, ""},
	{Scheduled, InProgress, []State{Translating}, "SCHEDULING"},
	{Translating, InProgress, []State{Loading, Complete, NoTrans, Superseding}, ""},
	{Loading, InProgress, []State{Complete}, ""},
	{Superseding, InProgress, []State{Superseded}, ""},
	{Complete, Success, nil, ""},
	{Superseded, Success, nil, ""},
	{NoTrans, Success, nil, ""},
	{Terminal, Failure, nil, ""},
	{Duplicate, Neither, nil, ""},
	{Cancelled, Neither, nil, "CANCELLEd"},
	{Delete, Neither, nil, ""},
}

// StateOf reads a state in any spelling. A state that a site added is kept, and has no phase.
func StateOf(text string) State {
	for _, r := range table {
		if r.alias != "" && strings.EqualFold(r.alias, text) {
			return r.state
		}
	}
	return State(strings.ToUpper(text))
}

// ParseState is StateOf for what a user typed: it refuses an unknown state.
func ParseState(text string) (State, error) {
	if s := StateOf(text); s.rank() >= 0 {
		return s, nil
	}
	return "", fmt.Errorf("%q is not a state; the states are %v", text, States())
}

// States lists the states of the given phases, or all of them.
func States(phases ...Phase) []State {
	var states []State
	for _, r := range table {
		if len(phases) == 0 || slices.Contains(phases, r.phase) {
			states = append(states, r.state)
		}
	}
	return states
}

func (s State) rank() int {
	return slices.IndexFunc(table, func(r row) bool { return r.state == s })
}

func (s State) row() row {
	if i := s.rank(); i >= 0 {
		return table[i]
	}
	return row{state: s}
}

// Phase is empty for a state that is not in the table.
func (s State) Phase() Phase { return s.row().phase }

// Final reports whether nothing more happens unless the request is resubmitted.
func (s State) Final() bool {
	p := s.Phase()
	return p == Success || p == Failure || p == Neither
}

// Before reports whether a request passes s on its way to other.
func (s State) Before(other State) bool { return s.rank() < other.rank() }

// CanBecome reports whether next may follow s in a request's history.
func (s State) CanBecome(next State) bool {
	switch next {
	case Initial:
		return s != Initial
	case Cancelled, Delete:
		return !s.Final()
	case Terminal:
		return s.Phase() == InProgress
	default:
		return slices.Contains(s.row().next, next)
	}
}

// spellings gives every way that Teamcenter may have written the states.
func spellings(states []State) []string {
	var all []string
	for _, s := range states {
		all = append(all, string(s))
		if alias := s.row().alias; alias != "" {
			all = append(all, alias)
		}
	}
	return all
}
