package module

import (
	"context"
	"errors"
	"fmt"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/plugins/host"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

// work runs the translator, again if an outage came between it and its files or its confirmations.
func (t *task) work(ctx context.Context) queue.Result {
	if lost := t.attempt - 1; lost >= maxAttempts {
		return failure(fmt.Errorf("%d modules in turn died or fell silent while they ran this task, so it may be what kills them", lost))
	}
	if t.job.Direct && t.spec.OutputNeeded {
		return failure(fmt.Errorf("the output of %s is needed on module %s, and the client has no Load to store it", t.spec.Service, t.module.Name))
	}
	var work *staging.Work
	for {
		err := t.patiently(ctx, func() (err error) {
			work, err = t.module.Staging.Fetch(ctx, t.job.Files, t.attempt)
			return err
		})
		if err != nil {
			return failure(err)
		}
		result := t.translate(ctx, work)
		work.Close()
		if result.Outcome.Kind != outcome.Interrupted {
			return result
		}
		if err := t.awaitConfirmation(ctx, queue.ErrAway); err != nil {
			return failure(err)
		}
	}
}

func (t *task) translate(ctx context.Context, work *staging.Work) queue.Result {
	job := host.Job{
		Spec: t.spec, Request: t.job.Request, Plan: t.job.Plan, Basis: t.job.Basis,
		Dir: work.Dir, ResultDir: work.ResultDir, OriginDir: t.job.OriginDir,
		Log: &t.output, Progress: t.output.setProgress, Watchdog: t.output.setDeadline,
	}
	if t.job.Lane.Exclusive || t.seat != nil {
		job.Confirmed = t.confirmed
	}
	result := queue.Result{Report: t.module.Runner.Run(ctx, job)}
	var err error
	switch kind := result.Outcome.Kind; {
	case kind == outcome.Failed && work.Lost():
		err = staging.ErrLost
	case kind == outcome.Failed:
		err = t.module.Staging.Probe()
	case kind == outcome.Done && t.job.Direct:
		result.Results = nil
	case kind == outcome.Done:
		err = t.patiently(ctx, func() (err error) {
			result.Files, err = work.Return(ctx)
			return err
		})
	}
	if err != nil {
		return failure(err)
	}
	return result
}

// patiently moves files, through any outage of the scheduler.
func (t *task) patiently(ctx context.Context, move func() error) error {
	defer t.output.setStall("")
	for {
		err := move()
		if !errors.Is(err, staging.ErrAway) {
			return err
		}
		if err := t.awaitConfirmation(ctx, err); err != nil {
			return err
		}
	}
}

func (t *task) awaitConfirmation(ctx context.Context, why error) error {
	t.output.setStall(why.Error())
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-t.confirmed:
		return nil
	}
}

func failure(err error) queue.Result {
	return queue.Result{
		Report: host.Report{Outcome: outcome.Outcome{Kind: outcome.Failed, Reason: err.Error()}},
		Lost:   errors.Is(err, staging.ErrLost), DiskFull: staging.Unusable(err),
	}
}
