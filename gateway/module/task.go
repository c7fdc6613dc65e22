package module

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/plugins/host"
)

const (
	// From suspectAttempt on, a task may be what kills its modules. A module runs one such task
	// at a time, so that the guilty one reaches maxAttempts and its neighbours do not.
	suspectAttempt = 3
	maxAttempts    = 6

	// reportGrace is how long a stopping module waits for the scheduler to move its files or take its result.
	reportGrace = 10 * time.Second
)

var (
	errSeatLost = errors.New("its licence seat has gone to another")
	errStopping = errors.New("the module is stopping, and the scheduler is away")
)

// task is a job in one of the module's slots.
type task struct {
	module  *Module
	job     *queue.Job
	spec    *host.Spec
	seat    *queue.Seat
	started time.Time
	nudge   pace.Bell // asks for a heartbeat now
	output  output
	// confirmed carries each stored heartbeat to whatever needs one.
	confirmed pace.Bell
	attempt   int
}

// run returns when the task's processes are gone, and its result is stored or unwanted.
func (t *task) run(ctx context.Context, stopping <-chan struct{}) {
	t.job.Report.Attempt = queue.Attempt{Module: t.module.Name, Started: t.started, Timeout: t.spec.Timeout}
	if t.job.Begin(ctx, t.admit) != nil {
		return // the scheduler offers it again, if it is still wanted
	}
	t.attempt, t.confirmed = t.job.Report.Number, pace.NewBell()
	work, stop := context.WithCancel(ctx)
	var result queue.Result
	done := make(chan struct{})
	go func() {
		defer close(done)
		result = t.work(work)
	}()
	err := t.heartbeat(ctx, stopping, done)
	stop()
	if <-done; err == nil {
		err = t.finish(ctx, stopping, result)
	}
	if errors.Is(err, queue.ErrWithdrawn) {
		t.job.Done()
	}
	if err != nil {
		t.module.Log.Info("task dropped", "task", t.job.Request.TaskID, "cause", err)
	}
}

func (t *task) admit(attempt int) bool {
	m := t.module
	m.mu.Lock()
	defer m.mu.Unlock()
	if attempt >= suspectAttempt && m.suspect == nil {
		m.suspect = t
	}
	return attempt < suspectAttempt || m.suspect == t
}

// heartbeat keeps the task until done, and fails if the task stops being ours. An outage does not stop the work.
func (t *task) heartbeat(ctx context.Context, stopping, done <-chan struct{}) error {
	tick := time.NewTicker(queue.HeartbeatInterval)
	defer tick.Stop()
	for sent, moved := 0, time.Now(); ; {
		select {
		case <-done:
			return nil
		case <-tick.C:
		case <-t.nudge:
		}
		if t.output.fill(&t.job.Report, sent); t.job.Report.Stall == "" {
			moved = time.Now()
		} else if closed(stopping) && time.Since(moved) > reportGrace {
			return errStopping
		}
		switch err := t.job.Heartbeat(ctx); {
		case errors.Is(err, queue.ErrAway):
		case err != nil:
			return err
		case t.seat != nil && !t.seat.Keep():
			return errSeatLost
		default:
			sent = t.job.Report.LogAt + len(t.job.Report.Log)
			t.confirmed.Ring()
		}
	}
}

// finish stores the result, through any outage.
func (t *task) finish(ctx context.Context, stopping <-chan struct{}, result queue.Result) error {
	t.output.fill(&t.job.Report, 0)
	for began, replaced := time.Now(), false; ; time.Sleep(200 * time.Millisecond) {
		switch err := t.job.Finish(ctx, result); {
		case errors.Is(err, queue.ErrTooLarge) && !replaced:
			result, replaced = failure(fmt.Errorf("too many result files or successors: %w", err)), true
		case !errors.Is(err, queue.ErrAway):
			return err
		case closed(stopping) && time.Since(began) > reportGrace:
			return errStopping
		}
	}
}

func closed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}
