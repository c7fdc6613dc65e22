package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins"
)

var sampleSteps = plugins.Plugin{
	TaskPrep: plugins.PrepareFunc(func(ctx context.Context, step *plugins.Step) (plugins.Plan, error) {
		step.Log.Info("preparing")
		// Calls that overlap must each get their own answer.
		replies, errs := make([]string, 8), make([]error, 8)
		var calls sync.WaitGroup
		for i := range replies {
			calls.Go(func() {
				reply, err := step.TC.Caller().Call(ctx, soa.Call{Operation: step.Request.Args["call"], Body: fmt.Append(nil, i)})
				replies[i], errs[i] = string(reply), err
			})
		}
		calls.Wait()
		if errs[0] != nil {
			return plugins.Plan{}, fmt.Errorf("not found %t, denied %t: %w",
				errors.Is(errs[0], soa.ErrNotFound), soa.HasCode(errs[0], soa.CodeAccessDenied), errs[0])
		}
		plan := plugins.Plan{Values: map[string]string{"replies": fmt.Sprint(replies), "setting": step.Settings["Key"]}}
		return plan, step.Files.Download(ctx, "ticket", filepath.Join(step.Dir, "in.txt"), 6)
	}),
	DatabaseOperation: plugins.LoadFunc(func(ctx context.Context, step *plugins.Step, plan plugins.Plan, results []plugins.Result) error {
		if _, err := step.TC.Caller().Call(ctx, soa.Call{Operation: plan.Values["call"]}); errors.Is(err, context.Canceled) {
			_, err = step.TC.Caller().Call(context.WithoutCancel(ctx), soa.Call{Operation: "undo"})
			return errors.Join(request.ErrNotOurs, datasets.ErrUndone, err)
		}
		return errors.Join(step.Files.Upload(ctx, "ticket", filepath.Join(results[0].Dir, results[0].Files[0])), step.Files.RollBack(ctx, "ticket"))
	}),
	Finisher: plugins.FinishFunc(func(_ context.Context, _ *plugins.Step, state request.State) error {
		return fmt.Errorf("finished as %s", state)
	}),
}

// teamcenter stands in for the client's sessions and file mover.
type teamcenter struct {
	seen   logBuffer
	cancel context.CancelFunc
}

func (tc *teamcenter) Call(ctx context.Context, call soa.Call) (json.RawMessage, error) {
	switch call.Operation {
	case "away":
		return nil, fmt.Errorf("connect: %w", soa.ErrAway)
	case "missing":
		return nil, &soa.Error{Kind: soa.ErrNotFound, Codes: []int{soa.CodeAccessDenied}, Message: "no such tag"}
	case "cancel":
		tc.cancel()
		<-ctx.Done()
	case "undo":
		fmt.Fprint(&tc.seen, "undo")
	}
	return call.Body, ctx.Err()
}

func (*teamcenter) Download(_ context.Context, ticket, path string, size int64) error {
	return os.WriteFile(path, []byte(ticket[:size]), 0o600)
}

func (tc *teamcenter) Upload(_ context.Context, _, path string) error {
	fmt.Fprint(&tc.seen, filepath.Base(path))
	return soa.ErrAway
}

func (tc *teamcenter) RollBack(_ context.Context, ticket string) error {
	fmt.Fprint(&tc.seen, ", rolled back ", ticket)
	return nil
}

func TestSteps(t *testing.T) {
	t.Parallel()
	r, tc, log := newRunner(t), new(teamcenter), new(logBuffer)
	steps := r.Steps("steps")
	step := &plugins.Step{Dir: t.TempDir(), Settings: map[string]string{"Key": "value"},
		TC: soa.New(tc), Files: tc, Log: slog.New(slog.NewTextHandler(log, nil))}

	plan, err := steps.Prepare(t.Context(), step)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"replies": "[0 1 2 3 4 5 6 7]", "setting": "value"}, plan.Values)
	assert.FileExists(t, filepath.Join(step.Dir, "in.txt"))
	assert.Contains(t, log.String(), "preparing")

	step.Request.Args = map[string]string{"call": "away"}
	_, err = steps.Prepare(t.Context(), step)
	assert.True(t, soa.Transient(err), err)
	step.Request.Args["call"] = "missing"
	_, err = steps.Prepare(t.Context(), step)
	assert.EqualError(t, err, "not found true, denied true: no such tag")
	assert.False(t, soa.Transient(err))

	err = steps.Load(t.Context(), step, plan, []plugins.Result{{Dir: step.Dir, Files: []string{"out.pdf"}}})
	assert.True(t, soa.Transient(err), err)
	assert.Equal(t, "out.pdf, rolled back ticket", tc.seen.String())

	assert.EqualError(t, steps.Finish(t.Context(), step, request.Terminal), "finished as TERMINAL")
	assert.NoError(t, r.Steps("empty").Finish(t.Context(), step, request.Terminal))
	_, err = r.Steps("empty").Prepare(t.Context(), step)
	assert.ErrorContains(t, err, "offers no TaskPrep")
}

func TestCancelledLoadCanStillUndo(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	tc := &teamcenter{cancel: cancel}
	err := newRunner(t).Steps("steps").Load(ctx, &plugins.Step{TC: soa.New(tc)}, plugins.Plan{Values: map[string]string{"call": "cancel"}}, nil)
	assert.ErrorIs(t, err, datasets.ErrUndone)
	assert.ErrorIs(t, err, request.ErrNotOurs)
	assert.Equal(t, "undo", tc.seen.String())
}
