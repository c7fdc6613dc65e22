package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

// maxRounds bounds how often a request is staged because its source changed or its files were lost.
const maxRounds = 20

// takeUnclaimed begins a life: the swap from INITIAL to PREPARING is the lock. See takeOver for the other beginning.
func (l *life) takeUnclaimed(ctx context.Context) bool {
	r, token := l.view().r, request.Token{
		Installation: l.c.Installation, ID: l.claim.ID, Lease: l.settings.Lease, Status: request.Status{Holder: l.claim.Holder},
	}
	err := l.c.store.Claim(ctx, &r, token)
	if soa.Transient(err) {
		err = l.patiently(ctx, func() error { return l.c.store.Settle(ctx, &r, l.claim) })
	} else if err != nil {
		_ = l.patiently(ctx, func() error { return l.c.store.Disown(ctx, &r, l.claim) }) // nothing else can be done
	}
	if err != nil {
		if !errors.Is(err, request.ErrNotOurs) && r.State == request.Initial && ctx.Err() == nil {
			l.c.Log.Error("Teamcenter refuses the claim", "task", r.TaskID, "cause", err)
			l.c.skip(r.UID, time.Now().Add(time.Minute))
		}
		l.text.discard()
		return false
	}
	l.log.Info("claimed", "service", r.Service, "client", l.c.Name)
	l.hold(r, len(r.History)-1)
	return true
}

// live is the rest of that life. Every state is written by become, every outage
// is waited out by patiently, and ctx ends when the request stops being ours.
func (l *life) live(ctx context.Context) {
	var err error
	for round := 1; ; round++ {
		err = l.patiently(ctx, func() error {
			err := l.attempt(ctx)
			if cause, _ := causeOf(err); cause == queue.DiskFull {
				l.discardFiles(ctx) // or those that wait could keep the disk full
			}
			return err
		})
		if !errors.Is(err, datasets.ErrSourceChanged) && !errors.Is(err, staging.ErrLost) {
			break
		}
		if round == maxRounds {
			err = fmt.Errorf("gave up after staging it %d times: %w", round, err)
			break
		}
		l.log.Info("starting again", "cause", err)
	}
	l.end(ctx, err)
}

// attempt takes the request from its sources to its stored results. It may be run again after any step.
func (l *life) attempt(ctx context.Context) error {
	task, err := l.leftTask(ctx)
	if err != nil {
		return err
	}
	if task == nil {
		if task, err = l.prepare(ctx); err != nil {
			return err
		}
	}
	result, err := l.translate(ctx, *task)
	if err != nil || task.Direct {
		return err
	}
	if err := l.become(ctx, request.Loading, request.Edit{}); err != nil {
		return err
	}
	return l.patiently(ctx, func() error { return l.load(ctx, *task, result) })
}

// prepare waits for the request's turn at its objects, then stages its inputs.
func (l *life) prepare(ctx context.Context) (*queue.Task, error) {
	if err := l.readSources(ctx); err != nil {
		return nil, err
	}
	if err := l.takeTurn(ctx); err != nil {
		return nil, err
	}
	offer, err := l.awaitOffer(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.newFolder(ctx); err != nil {
		return nil, err
	}

	step := l.step()
	var plan plugins.Plan
	if l.route.Prepare.Kind != config.None {
		err = l.runStep(ctx, "Prepare", l.settings.PrepareTimeout, func(ctx context.Context) (err error) {
			plan, err = l.pair(l.route.Prepare).Prepare(ctx, step)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(plan.Runs) == 0 {
		plan.Runs = []plugins.Run{{Options: step.Request.Args}}
	}
	if err := writeTaskXML(l.dir, step.Request, plan); err != nil {
		return nil, err
	}
	if l.inputs, err = l.c.Staging.Offer(ctx, l.dir); err != nil {
		return nil, err
	}
	direct := l.route.Load.Kind == config.None
	return &queue.Task{
		ID: queue.NewID(), Request: step.Request, Plan: plan, Basis: l.basis, Direct: direct, Files: l.inputs, OriginDir: l.dir,
		Lane: queue.Lane{Service: l.service, Priority: l.priority, Exclusive: direct || offer.Licence != ""},
	}, nil
}

// translate has a module run the task, and gives a result only if the translator succeeded.
func (l *life) translate(ctx context.Context, task queue.Task) (queue.Result, error) {
	if err := l.submit(ctx, task); err != nil {
		return queue.Result{}, err
	}
	if err := l.become(ctx, request.Scheduled, request.Edit{}); err != nil {
		return queue.Result{}, err
	}
	for {
		report, err := l.nextReport(ctx, task)
		if err != nil {
			return queue.Result{}, err
		}
		if err := l.become(ctx, request.Translating, request.Edit{}); err != nil {
			return queue.Result{}, err
		}
		switch result := report.Result; {
		case result == nil:
		case result.Lost:
			return *result, fmt.Errorf("on module %s: %w", report.Module, staging.ErrLost)
		case result.DiskFull:
			return *result, fmt.Errorf("%w (%s): %s", errModuleDisk, report.Module, result.Outcome.Reason)
		default:
			return *result, l.noteUndone(result.Outcome.Err())
		}
	}
}

// load stores the results.
func (l *life) load(ctx context.Context, task queue.Task, result queue.Result) error {
	results, err := l.collect(ctx, task, result)
	if err != nil {
		return err
	}
	err = l.runStep(ctx, "Load", l.settings.LoadTimeout, func(ctx context.Context) error {
		return l.pair(l.route.Load).Load(ctx, l.step(), task.Plan, results)
	})
	if kind := outcome.Of(err).Kind; kind == outcome.Nothing || kind == outcome.Split {
		return fmt.Errorf("%s; only Prepare and the translator can decide that, since Load has results to store", err.Error())
	}
	if err == nil && l.route.Load.Kind == config.Basic {
		l.update(func(v *view) { v.confirmed = time.Now() }) // it ends by checking the claim
	}
	return l.noteUndone(err)
}

// end writes the final state that err calls for, or lets go of a request that is not ours to end.
func (l *life) end(ctx context.Context, err error) {
	if ctx.Err() == nil && !errors.Is(err, request.ErrNotOurs) && !errors.Is(err, errGiveBack) {
		if err = l.conclude(ctx, err); err == nil {
			l.tidy(ctx)
			return
		}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	l.letGo(l.lasting, err)
}

// conclude makes what must follow the request, and then its final state.
func (l *life) conclude(ctx context.Context, err error) error {
	final, edit := l.verdict(err)
	if final == request.Superseded {
		if err := l.become(ctx, request.Superseding, request.Edit{}); err != nil {
			return err
		}
		if err := l.split(ctx, outcome.Of(err).Successors); err != nil {
			if ctx.Err() != nil || errors.Is(err, request.ErrNotOurs) {
				return err
			}
			final, edit = l.verdict(fmt.Errorf("create its successors: %w", err))
		}
	}
	if state := l.view().r.State; !state.CanBecome(final) {
		return fmt.Errorf("%w: staged again in %s, it would now be %s", errGiveBack, state, final)
	}
	l.finishHook(ctx, final)
	if err := l.repeat(ctx, &edit); err != nil {
		return err
	}
	if final == request.Terminal || l.route.LogsForComplete {
		l.attachLog(ctx, &edit)
	}
	return l.becomeFinal(ctx, final, edit)
}
