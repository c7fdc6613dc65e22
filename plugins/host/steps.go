package host

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

// maxStepProcesses bounds one plugin's processes on a client, which may have hundreds of requests in hand.
const maxStepProcesses = 16

// Steps runs a plugin's Prepare, Load and Finish for a client. The plugin holds no credentials:
// its SOA calls and file moves come back to the step's TC and Files.
type Steps struct {
	runner *Runner
	plugin string
	slots  chan struct{}
}

// Steps gives the steps of a plugin, by absolute path or bundled name. It is cheap enough to call for each request.
func (r *Runner) Steps(plugin string) *Steps {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stepSlots[plugin] == nil {
		r.stepSlots[plugin] = make(chan struct{}, maxStepProcesses)
	}
	return &Steps{r, plugin, r.stepSlots[plugin]}
}

// Prepare implements [plugins.TaskPrep].
func (s *Steps) Prepare(ctx context.Context, step *plugins.Step) (plan plugins.Plan, err error) {
	text, err := s.run(ctx, step, &wire.Start{Method: wire.Method_PREPARE})
	if err == nil {
		err = json.Unmarshal(text, &plan)
	}
	return plan, err
}

// Load implements [plugins.DatabaseOperation].
func (s *Steps) Load(ctx context.Context, step *plugins.Step, plan plugins.Plan, results []plugins.Result) error {
	start := &wire.Start{Method: wire.Method_LOAD}
	start.PlanJson, _ = json.Marshal(plan) // plain data, which always marshals
	start.ResultsJson, _ = json.Marshal(results)
	_, err := s.run(ctx, step, start)
	return err
}

// Finish implements [plugins.Finisher]. It does nothing if the plugin offers none.
func (s *Steps) Finish(ctx context.Context, step *plugins.Step, state request.State) error {
	_, err := s.run(ctx, step, &wire.Start{Method: wire.Method_FINISH, State: string(state)})
	return err
}

func (s *Steps) run(ctx context.Context, step *plugins.Step, start *wire.Start) (plan []byte, err error) {
	ctx, cancel := s.runner.untilClosed(ctx)
	defer cancel()
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if start.Json, err = json.Marshal(step); err != nil {
		return nil, err
	}
	log := new(transcript)
	if step.Log != nil {
		log.to = lineLogger{step.Log}
	}
	defer log.close()
	r, err := s.runner.call(ctx, program{plugin: s.plugin}, call{start: start, output: log, tc: step.TC, files: step.Files})
	if ctx.Err() != nil && (err != nil || r.ended.Kind == outcome.Failed && !r.ended.Undone) {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	r.ended.Reason = reason(r.ended.Reason)
	return r.plan, r.ended.Err()
}

// lineLogger makes a record of each line.
type lineLogger struct{ log *slog.Logger }

func (l lineLogger) Write(text []byte) (int, error) {
	for line := range strings.Lines(string(text)) {
		l.log.Info(strings.TrimSuffix(line, "\n"))
	}
	return len(text), nil
}
