package client

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

const (
	// silenceLimit is how long a task may go unheard of before we make sure that the scheduler still has it.
	silenceLimit = 2 * queue.HeartbeatInterval
	// unstickTicks is the heartbeats after which we also make sure that the scheduler would hand it out.
	unstickTicks = 6
)

// findTask looks in the queue first: a task leaves it only after its report is stored.
func (l *life) findTask(ctx context.Context) (*queue.Task, queue.Report, error) {
	task, err := l.c.Queue.Queued(ctx, l.key)
	if err != nil {
		return nil, queue.Report{}, err
	}
	report, err := l.c.Queue.Report(ctx, l.key)
	if task == nil {
		task = report.Task
	}
	return task, report, err
}

// awaitOffer gives what the modules say of the service, once any does.
func (l *life) awaitOffer(ctx context.Context) (queue.Offer, error) {
	for since := time.Now(); ; {
		if offer, ok := l.c.offers()[l.service]; ok {
			if err := l.route.Check(offer.OutputNeeded); err != nil {
				return offer, fmt.Errorf("%w: %w", errGiveBack, err)
			}
			return offer, nil
		}
		if time.Since(since) > l.settings.Lease {
			return queue.Offer{}, errUnoffered
		}
		l.setWait(queue.InQueue, "no module offers "+l.service.String())
		if err := pace.Sleep(ctx, 200*time.Millisecond); err != nil {
			return queue.Offer{}, err
		}
	}
}

func (l *life) submit(ctx context.Context, task queue.Task) error {
	if l.submitted == task.ID {
		return nil
	}
	l.submitted = task.ID
	l.c.move(l, func(p *place) { p.started = false })
	since := time.Now()
	err := l.patiently(ctx, func() error {
		if l.c.Queue.Away() != nil && time.Since(since) > l.settings.Lease {
			return errUnoffered
		}
		return l.c.Queue.Submit(ctx, l.key, task)
	})
	if err == nil {
		l.setWait(queue.InQueue, "no module has taken the task yet")
	}
	return err
}

// nextReport waits for a module's next word on the task, and keeps the task in the queue meanwhile.
func (l *life) nextReport(ctx context.Context, task queue.Task) (queue.Report, error) {
	tick := time.NewTicker(queue.HeartbeatInterval)
	defer tick.Stop()
	checked, offered, ticks := time.Now(), time.Now(), 0
	for {
		select {
		case <-ctx.Done():
			return queue.Report{}, context.Cause(ctx)
		case <-l.reported:
			if report := l.lastReport(); report.TaskID == task.ID {
				if report.Stall == "" {
					l.setWait("", "")
				} else {
					l.setWait(queue.SchedulerAway, "on module "+report.Module+": "+report.Stall)
				}
				return report, nil
			}
			continue
		case <-tick.C:
		}
		l.c.Queue.Wake(task.Lane)
		if _, ok := l.c.offers()[l.service]; ok {
			offered = time.Now()
		} else if time.Since(offered) > l.settings.Lease {
			return queue.Report{}, errUnoffered
		}
		if time.Since(checked) >= silenceLimit {
			checked = time.Now()
			l.checkTask(ctx, task)
		}
		if ticks++; ticks%unstickTicks == 0 {
			_ = l.c.Queue.Unstick(ctx, l.key, task.Lane) // it is tried again
		}
	}
}

// checkTask picks up a report that we missed, or submits again a task that the scheduler has lost.
func (l *life) checkTask(ctx context.Context, task queue.Task) {
	found, report, err := l.findTask(ctx)
	if err == nil && (found == nil || found.ID != task.ID) {
		l.log.Info("the scheduler has lost the task; submitting it again")
		report, err = queue.Report{}, l.c.Queue.Resubmit(ctx, l.key, task)
	}
	switch cause, _ := causeOf(err); {
	case err != nil:
		l.setWait(cause, err.Error())
	case report.TaskID != task.ID:
		l.setWait(queue.InQueue, "no module has taken the task yet")
	case report.Status == queue.Finished:
		l.receive(report)
	default:
		l.setWait(queue.ModuleSilent, fmt.Sprintf("module %s has gone silent, and the task will move", report.Module))
	}
}

// withdraw takes back the task, if there is one, and returns when no module runs it.
func (l *life) withdraw(ctx context.Context) error {
	if l.submitted == "" && !l.adopted {
		return nil
	}
	err := l.c.Queue.Withdraw(ctx, l.key)
	if err == nil {
		l.submitted = ""
	}
	return err
}

func (c *Client) reportReceiver(claim string) func(queue.Report) {
	if l := c.lifeOfClaim(claim); l != nil {
		return l.receive
	}
	return nil
}

// receive may be called from any goroutine. Of several reports, the life may see only the last.
func (l *life) receive(report queue.Report) {
	l.c.move(l, func(p *place) { p.started = true })
	l.mu.Lock()
	defer l.mu.Unlock()
	last := l.report
	if last.TaskID == report.TaskID && last.Status == queue.Finished {
		return
	}
	attempts, seen := slices.Clone(l.v.attempts), 0
	if last.TaskID == report.TaskID && last.Started.Equal(report.Started) {
		attempts, seen = attempts[:len(attempts)-1], last.LogAt+len(last.Log)
	} else {
		l.log.Info("a module has the task", "module", report.Module, "attempt", report.Number)
	}
	if report.LogAt > seen {
		fmt.Fprintf(l.text, "[%d bytes of output are missing]\n", report.LogAt-seen)
	}
	_, _ = l.text.Write(report.Log[min(max(seen-report.LogAt, 0), len(report.Log)):])
	l.report, l.v.attempts = report, append(attempts, report.Attempt)
	l.reported.Ring()
}

func (l *life) lastReport() queue.Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.report
}
