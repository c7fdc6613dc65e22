package request

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// Action is what an operator does to a request.
type Action string

// The actions.
const (
	// Cancel ends a request that is not final.
	Cancel Action = "cancel"
	// Resubmit starts a final request again, and ForceResubmit one in progress too.
	Resubmit      Action = "resubmit"
	ForceResubmit Action = "force resubmit"
	// Remove marks a live request DELETE, which stops its work, and removes a final one from Teamcenter.
	Remove Action = "delete"
)

// Refusal says why the action does not apply to a request in the given state, or is nil.
func (a Action) Refusal(state State) error {
	switch {
	case a == Cancel && state.Final():
		return fmt.Errorf("it has already ended as %s", state)
	case (a == Resubmit || a == ForceResubmit) && state == Initial:
		return errors.New("it is already waiting in INITIAL")
	case a == Resubmit && !state.Final():
		return fmt.Errorf("it is still %s: cancel it first, or force the resubmit", state)
	}
	return nil
}

// Done is what an action did to one request.
type Done struct {
	TaskID  string `json:"taskId"`
	State   State  `json:"state"`
	Removed bool   `json:"removed,omitempty"`
	Error   string `json:"error,omitempty"`
}

// DoAll applies an action to many requests at once, so that the pool merges their calls.
func (s Store) DoAll(ctx context.Context, action Action, requests []Request) []Done {
	results := make([]Done, len(requests))
	var group errgroup.Group
	group.SetLimit(2 * loadChunk)
	for i, r := range requests {
		group.Go(func() error {
			removed, err := s.Do(ctx, action, &r)
			if results[i] = (Done{TaskID: r.TaskID, State: r.State, Removed: removed}); err != nil {
				results[i].Error = err.Error()
			}
			return nil
		})
	}
	_ = group.Wait() // each error is in its result
	return results
}

// Do applies an action, whatever a client does to the request meanwhile. It brings r up to date, unless it removes it.
func (s Store) Do(ctx context.Context, action Action, r *Request) (removed bool, err error) {
	next := map[Action]State{Cancel: Cancelled, Resubmit: Initial, ForceResubmit: Initial, Remove: Delete}[action]
	for range 2 * len(table) {
		if err := action.Refusal(r.State); err != nil {
			return false, err
		}
		if action == Remove && r.State.Final() {
			err = s.Remove(ctx, []Request{*r})[0]
			return err == nil, err
		}
		before := len(r.History)
		won, err := s.Swap(ctx, r, next, Edit{})
		if won || err != nil && !errors.Is(err, soa.ErrOutcomeUnknown) {
			return false, err
		}
		if err := s.Reread(ctx, r); err != nil {
			return false, err
		}
		for _, change := range r.History[min(before, len(r.History)):] {
			if change.State == next {
				return false, nil
			}
		}
	}
	return false, fmt.Errorf("the change from %s to %s is refused by Teamcenter, with no reason", r.State, next)
}

// Remove deletes requests with the logs that we attached, and gives an error or nil for each.
func (s Store) Remove(ctx context.Context, requests []Request) []error {
	refs, errs := make([]soa.Ref, len(requests)), make([]error, len(requests))
	for i, r := range requests {
		refs[i] = r.ref()
	}
	data, err := s.TC.Data.Delete(ctx, refs...)
	var logs []soa.Ref
	for i, r := range requests {
		if errs[i] = err; err == nil {
			errs[i] = data.ErrFor(r.UID)
		}
		if errors.Is(errs[i], soa.ErrNotFound) {
			errs[i] = nil
		} else if log, ok := r.DataFiles[LogKey]; ok && errs[i] == nil && r.token.ID != "" {
			logs = append(logs, log)
		}
	}
	_, _ = s.TC.Data.Delete(ctx, logs...) // Teamcenter may have deleted them with their requests
	return errs
}

// Heirs gives the requests that do the work of a final one: its successors, or the survivor of a duplicate.
func (s Store) Heirs(ctx context.Context, r Request) ([]Request, error) {
	switch survivor := r.Args[SurvivorKey]; {
	case r.State == Superseded:
		return s.List(ctx, Query{Types: []string{r.SuccessorType()}})
	case r.State == Duplicate && survivor != "":
		return s.List(ctx, Query{TaskIDs: []string{survivor}})
	}
	return nil, nil
}
