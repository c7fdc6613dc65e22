package client

import (
	"context"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// takeOver carries on with a claim of our installation whose holder is gone.
func (l *life) takeOver(ctx context.Context, holder string) bool {
	// Whatever goes wrong here, the next sweep finds the request again.
	if won, _ := l.c.Queue.Adopt(ctx, l.claim.ID, holder); !won {
		return false
	}
	r := l.view().r
	if l.c.store.Reread(ctx, &r) != nil || !r.Holds(request.Claim{ID: l.claim.ID, Holder: holder}) {
		return false
	}
	token, _ := r.Token()
	token.Holder = l.claim.Holder
	if won, _ := l.c.store.Swap(ctx, &r, r.State, request.Edit{Args: token.Args(l.claim.ID)}); !won || !r.Holds(l.claim) {
		return false
	}
	l.adopted = true
	l.update(func(v *view) { v.status = token.Status })
	l.log.Info("carrying on for a client that is gone", "state", r.State, "client", l.c.Name)
	l.hold(r, len(r.History))
	return true
}

// leftTask gives the task that the last holder of an adopted request submitted, if it is still of use.
func (l *life) leftTask(ctx context.Context) (*queue.Task, error) {
	if !l.adopted {
		return nil, nil
	}
	task, report, err := l.findTask(ctx)
	if err == nil && task != nil {
		err = l.readSources(ctx)
	}
	if err != nil {
		return nil, err
	}
	if l.adopted = false; task == nil {
		return nil, nil
	}
	l.submitted, l.inputs, l.hadTurn = task.ID, task.Files, true
	if task.Basis.Fingerprint != l.basis.Fingerprint {
		return nil, nil
	}
	if report.TaskID == task.ID {
		l.receive(report)
	}
	return task, nil
}
