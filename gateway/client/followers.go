package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// maxSuccessors bounds one split.
const maxSuccessors = 10_000

// split creates the request's successors.
func (l *life) split(ctx context.Context, successors []plugins.Successor) error {
	if len(successors) > maxSuccessors {
		return fmt.Errorf("there are %d, and the limit is %d", len(successors), maxSuccessors)
	}
	r := l.view().r
	drafts := make([]request.Draft, len(successors))
	for i, s := range successors {
		draft, err := r.Successor(l.settings.User)
		if err != nil {
			return err
		}
		draft.Service = request.Service{Provider: cmp.Or(s.Provider, r.Service.Provider), Name: cmp.Or(s.Service, r.Service.Name)}
		draft.Priority = cmp.Or(s.Priority, r.Priority)
		if s.Primary != nil {
			draft.Primary, draft.Secondary = s.Primary, nil // the parent's secondaries go with its primaries
		}
		if s.Secondary != nil {
			draft.Secondary = s.Secondary
		}
		if s.Args != nil {
			draft.SetUserArgs(s.Args)
		}
		drafts[i] = draft
	}
	return l.createOnce(ctx, drafts...)
}

// repeat creates the next run of a repeating request, whatever became of this one.
func (l *life) repeat(ctx context.Context, edit *request.Edit) error {
	draft, ok := l.view().r.Repeat(l.settings.User, time.Now())
	if !ok {
		return nil
	}
	err := l.createOnce(ctx, draft)
	switch {
	case err == nil:
		edit.Args[request.RepeatedKey] = draft.Type
	case ctx.Err() != nil || errors.Is(err, request.ErrNotOurs):
		return err
	default:
		l.log.Error("the request cannot be repeated", "cause", err)
		edit.Args[request.NoteKey] = clip("not repeated: "+err.Error(), shortCause)
	}
	return nil
}

// createOnce makes requests for as long as the claim holds.
func (l *life) createOnce(ctx context.Context, drafts ...request.Draft) error {
	return l.patiently(ctx, func() error {
		if err := l.confirm(ctx); err != nil {
			return err
		}
		return l.c.store.CreateOnce(ctx, drafts)
	})
}

// repair has the work done again after we took back a commit that may have displaced a newer result.
func (l *life) repair(ctx context.Context) {
	drafts := []request.Draft{l.view().r.Repair(l.settings.User, l.claim.ID)}
	if err := l.patiently(ctx, func() error { return l.c.store.CreateOnce(ctx, drafts) }); err != nil {
		l.log.Error("a result was taken back, and no request could be made to replace it", "cause", err)
		return
	}
	l.log.Warn("a result was taken back, so a new request makes it again")
}
