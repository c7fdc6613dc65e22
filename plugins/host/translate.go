package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
	"github.com/tcdispatch/tcdispatch/plugins/script"
)

// translate calls the plugin once, under the watchdog.
func (t *translation) translate(ctx context.Context, spec *Spec, task *plugins.Task) error {
	if spec.WaitTimeBetTrans > 0 {
		defer t.runner.rest(ctx, spec)()
	}
	if spec.Timeout > 0 {
		var cancel context.CancelFunc
		deadline := time.Now().Add(spec.Timeout)
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
		if t.Watchdog != nil {
			t.Watchdog(deadline)
		}
	}
	prog := spec.equip(task)
	r, err := t.runner.call(ctx, prog, call{start: &wire.Start{}, describe: t.describe(*task), output: t.log, progress: t.Progress, lease: t.lease})
	t.log.endLine()
	switch {
	case errors.Is(err, errUnconfirmed):
		return err
	case ctx.Err() != nil:
		// If it was the job's own context that ended, persist says so instead.
		return outcome.Outcome{Kind: outcome.Failed, Fault: request.Watchdog, Undone: r.ended.Undone, Reason: fmt.Sprintf(
			"the watchdog timed out and stopped the translator after %v: if it needs longer, raise its timeout or MaximumProgress", spec.Timeout)}.Err()
	case err != nil:
		return err
	case r.ended.Kind == outcome.Done && r.crowded:
		t.log.printf("The translator left processes behind, and any that still ran were killed: it must wait for those that write its results.")
	}
	return r.ended.Err()
}

// equip gives a task its settings, has the secrets among them masked, and says what runs it.
func (s *Spec) equip(task *plugins.Task) program {
	for key, value := range s.Settings {
		if mask.SecretKey(key) {
			mask.Add(value)
		}
	}
	if s.Plugin != "" {
		task.Settings = s.Settings
		return program{s.Plugin, s.Checksum, s.SettingsFile}
	}
	for _, o := range s.Script.Options {
		if o.Value != "" && mask.SecretKey(o.String) {
			mask.Add(o.Value)
		}
	}
	c := script.Call{Command: s.Script, SettingsFile: s.SettingsFile}
	if len(s.OutputExtensions) > 0 {
		c.OutputExtension = s.OutputExtensions[0]
	}
	task.Settings = c.Settings()
	return program{plugin: script.Name}
}

// rest waits until WaitTimeBetTrans has passed since the service last started or ended a run. Call done when this one ends.
func (r *Runner) rest(ctx context.Context, spec *Spec) (done func()) {
	done = func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.rested[spec.Service] = time.Now().Add(spec.WaitTimeBetTrans)
	}
	for ctx.Err() == nil {
		r.mu.Lock()
		wait := time.Until(r.rested[spec.Service])
		if wait <= 0 {
			r.rested[spec.Service] = time.Now().Add(spec.WaitTimeBetTrans)
			r.mu.Unlock()
			return done
		}
		r.mu.Unlock()
		_ = pace.Sleep(ctx, wait)
	}
	return func() {}
}

// describe writes a task for the process that will run it. One that ran this job's last run has the request
// already, which would otherwise make a request of n objects cost n times n.
func (t *translation) describe(task plugins.Task) func(*process, *wire.Start) {
	return func(p *process, start *wire.Start) {
		start.SameRequest, p.lastJob = p.lastJob == t, t
		if start.SameRequest {
			task.Request, task.Basis = plugins.Request{}, datasets.Basis{}
		}
		start.Json, _ = json.Marshal(task) // plain data, which always marshals
	}
}
