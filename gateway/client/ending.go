package client

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

const (
	// An argument holds longCause bytes of a cause or, if Teamcenter refuses that, the 255 that an old header names.
	longCause, shortCause = 1000, 255
	// attachFor is how long a final state waits for FMS to take the log.
	attachFor = 30 * time.Second
)

var (
	// errGiveBack returns a request to INITIAL, for anyone to claim.
	errGiveBack  = errors.New("given back")
	errUnoffered = fmt.Errorf("%w: no module has offered its service for a whole lease", errGiveBack)
	// errHandOver leaves a request as it is, with its task and its files, to another client of the installation.
	errHandOver = errors.New("another client carries on")
)

// verdict gives the final state that an outcome calls for, and what to say of it on the request.
func (l *life) verdict(err error) (request.State, request.Edit) {
	ended := outcome.Of(err)
	state, key := request.Terminal, request.ErrorKey
	edit := request.Edit{Args: map[string]string{}}
	duplicate, isDuplicate := errors.AsType[duplicateError](err)
	switch {
	case err == nil:
		return request.Complete, edit
	case isDuplicate:
		state, key, edit.Args[request.SurvivorKey] = request.Duplicate, request.NoteKey, duplicate.survivor
	case ended.Kind == outcome.Nothing:
		state, key = request.NoTrans, request.NoteKey
	case ended.Kind == outcome.Split:
		state, key = request.Superseded, request.NoteKey
	}
	if state == request.Terminal {
		l.log.Error("failed", "cause", ended.Reason)
	} else {
		l.log.Info("not translated", "cause", ended.Reason)
	}
	if fault := request.FaultOf(err); fault != "" {
		edit.Args[request.FaultKey] = string(fault)
	}
	edit.Args[key] = clip(mask.Line(ended.Reason), longCause)
	return state, edit
}

// clip keeps both ends of a cause: the first says what failed, and the last why.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	keep := (limit - len(" ... ")) / 2
	return strings.ToValidUTF8(text[:keep]+" ... "+text[len(text)-keep:], "")
}

// becomeFinal must get through, so what Teamcenter may have refused is left out of a second try.
func (l *life) becomeFinal(ctx context.Context, final request.State, edit request.Edit) error {
	err := l.become(ctx, final, edit)
	if err == nil || ctx.Err() != nil || errors.Is(err, request.ErrNotOurs) {
		return err
	}
	for key, value := range edit.Args {
		edit.Args[key] = clip(value, shortCause)
	}
	return l.become(ctx, final, request.Edit{Args: edit.Args})
}

// attachLog puts the task's log on the request, for people who have only Teamcenter's own console.
func (l *life) attachLog(ctx context.Context, edit *request.Edit) {
	ctx, cancel := context.WithTimeout(ctx, attachFor)
	defer cancel()
	err := l.patiently(ctx, func() error {
		l.text.flush()
		file, err := l.c.store.Upload(ctx, l.c.Files, l.c.TaskLogs.Path(l.text.taskID))
		if err == nil {
			edit.DataFiles = map[string]soa.Ref{request.LogKey: file}
		}
		return err
	})
	if err != nil {
		l.log.Warn("the log could not be attached to the request", "cause", err)
	}
}

// letGo leaves a request that we have not ended.
func (l *life) letGo(ctx context.Context, cause error) {
	giveBack := errors.Is(cause, errGiveBack)
	if !giveBack && !errors.Is(cause, errHandOver) {
		// A store's guard does not say who has the request now.
		l.update(func(v *view) { v.confirmed = time.Time{} })
		if now := l.patiently(ctx, func() error { return l.confirm(ctx) }); now != nil {
			cause = now
		} else {
			l.log.Error("cannot end the request; a sweep will take it up again", "cause", cause)
			_ = pace.Sleep(ctx, maxPause)
			return
		}
	}
	l.log.Info("letting go", "cause", cause)
	if l.undone {
		l.repair(ctx)
	}
	if errors.Is(cause, errHandOver) || ctx.Err() != nil {
		return
	}
	l.setWait(queue.OtherRequest, "its task is being stopped")
	_ = l.withdraw(ctx) // if the scheduler is away, a sweep does it
	if giveBack {
		l.finishHook(ctx, request.Initial)
		if err := l.become(ctx, request.Initial, request.Edit{}); err != nil {
			l.log.Warn("cannot give the request back", "cause", err)
		}
	} else {
		l.finishHook(ctx, l.view().r.State)
	}
	l.discardFiles(ctx)
}

// tidy removes what a request that we ended has left.
func (l *life) tidy(ctx context.Context) {
	if report := l.lastReport(); report.Status == queue.Finished && report.TaskID == l.submitted {
		l.c.Queue.Forget(l.key, report)
	} else {
		_ = l.withdraw(ctx) // if the scheduler is away, a sweep does it
	}
	l.discardFiles(ctx)
}
