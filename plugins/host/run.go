package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

// translation is a job in progress.
type translation struct {
	Job
	runner *Runner
	log    *transcript
	lease  *lease
}

// Run makes each run of a job's plan in turn, and stops at the first that does not succeed.
// One run writes into ResultDir; several write into its folders 1, 2 and so on.
// When Run returns, nothing that the translator started is left.
func (r *Runner) Run(ctx context.Context, job Job) Report {
	ctx, cancel := r.untilClosed(ctx)
	defer cancel()
	t := &translation{Job: job, runner: r, log: &transcript{to: job.Log}}
	defer t.log.close()
	if job.Confirmed != nil {
		t.lease = follow(ctx, job.Confirmed, r.limits.confirmation)
	}
	runs := job.Plan.Runs
	if len(runs) == 0 {
		runs = []plugins.Run{{Options: job.Request.Args}}
	}
	var report Report
	for i, run := range runs {
		result := plugins.Result{Run: i, Dir: "."}
		if len(runs) > 1 {
			result.Dir = strconv.Itoa(i + 1)
			t.log.printf("Run %d of %d: %s", i+1, len(runs), run.Input)
		}
		if job.Progress != nil {
			t.Progress = func(fraction float64, note string) { job.Progress((float64(i)+fraction)/float64(len(runs)), note) }
			if i > 0 {
				t.Progress(0, "")
			}
		}
		var tries int
		report.Outcome, tries = t.persist(ctx, run, &result)
		report.Tries = max(report.Tries, tries)
		switch kind := report.Outcome.Kind; {
		case kind == outcome.Done:
			report.Results = append(report.Results, result)
		case kind == outcome.Nothing && len(runs) > 1:
			t.log.printf("Run %d has no result: %s", i+1, report.Outcome.Reason)
		case kind == outcome.Failed && len(runs) > 1 && run.Input != "":
			report.Outcome.Reason = mask.Line(filepath.Base(run.Input)) + ": " + report.Outcome.Reason
			fallthrough
		case kind != outcome.Nothing:
			report.Results = nil
			return report
		}
	}
	if len(report.Results) > 0 {
		report.Outcome = outcome.Outcome{Kind: outcome.Done}
	}
	return report
}

// persist tries one run until it no longer fails, or the tries are spent.
func (t *translation) persist(ctx context.Context, run plugins.Run, result *plugins.Result) (ended outcome.Outcome, tries int) {
	dir := filepath.Join(t.ResultDir, result.Dir)
	for tries = 1; ; tries++ {
		var err error
		result.Files, err = t.try(ctx, run, dir)
		ended = outcome.Of(err)
		if ctx.Err() != nil {
			ended = outcome.Outcome{Kind: outcome.Interrupted, Reason: "stopped: " + context.Cause(ctx).Error(), Undone: ended.Undone}
		} else if errors.Is(err, errUnconfirmed) {
			ended.Kind = outcome.Interrupted
		}
		ended.Reason = reason(ended.Reason)
		if ended.Kind != outcome.Failed || tries >= t.Spec.Tries {
			return ended, tries
		}
		t.log.printf("Try %d of %d failed: %s", tries, t.Spec.Tries, ended.Reason)
		_ = pace.Sleep(ctx, t.Spec.WaitTimeForReTries) // the next try sees the end of ctx
		// What a failed try left must not pass for the next one's result.
		if err := os.RemoveAll(dir); err != nil {
			ended.Reason = reason(fmt.Sprintf("%s (and it cannot be tried again: %v)", ended.Reason, err))
			return ended, tries
		}
	}
}

// try runs the translator and its Postprocess chain once, and gives the files that they left in dir.
func (t *translation) try(ctx context.Context, run plugins.Run, dir string) ([]string, error) {
	task := &plugins.Task{Request: t.Request, Basis: t.Basis, Dir: t.Dir, ResultDir: dir, Options: t.relocate(run.Options, dir)}
	if run.Input != "" {
		var err error
		if task.Inputs, err = t.inputs(run); err != nil {
			return nil, err
		}
		task.Input = task.Inputs[0]
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	if err := t.translate(ctx, t.Spec, task); err != nil {
		return nil, err
	}
	files, err := checkOutput(t.Spec, dir)
	for spec := t.Spec; err == nil && spec.Postprocess != nil; spec = spec.Postprocess {
		if files, err = t.postprocess(ctx, spec, task, files); err != nil {
			err = fmt.Errorf("the Postprocess %v: %w", spec.Postprocess.Service, err)
		}
	}
	return files, err
}

// postprocess runs after's Postprocess on each of its results, in the same folder.
func (t *translation) postprocess(ctx context.Context, after *Spec, task *plugins.Task, files []string) ([]string, error) {
	spec := after.Postprocess
	for _, file := range files {
		if !hasExtension(file, after.OutputExtensions) || !hasExtension(file, spec.InputExtensions) {
			continue
		}
		t.log.printf("Postprocess %v: %s", spec.Service, file)
		task.Input = filepath.Join(task.ResultDir, filepath.FromSlash(file))
		task.Inputs = []string{task.Input}
		if err := t.translate(ctx, spec, task); err != nil && outcome.Of(err).Kind != outcome.Nothing {
			return nil, err
		}
	}
	return checkOutput(spec, task.ResultDir)
}

// reason makes a plugin's error fit for a request's argument and a line of a log.
func reason(text string) string { return fmt.Sprintf("%.2000s", mask.Line(text)) }
