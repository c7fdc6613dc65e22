package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

// finishTimeout bounds the hook that always runs.
const finishTimeout = time.Minute

// readSources finds what the request stands on now.
func (l *life) readSources(ctx context.Context) (err error) {
	query := datasets.Query{Service: l.service, Primary: l.view().r.Primary, Types: l.route.SourceTypes}
	if l.sources, err = datasets.Sources(ctx, l.c.TC, query); err != nil {
		return err
	}
	l.basis = datasets.Basis{Claim: l.claim, Query: query, Fingerprint: datasets.Fingerprint(l.sources)}
	l.update(func(v *view) { v.status.Fingerprint = l.basis.Fingerprint })
	return nil
}

// newFolder gives the request an empty folder, once nothing runs in its old one.
func (l *life) newFolder(ctx context.Context) (err error) {
	if err := l.withdraw(ctx); err != nil {
		return err
	}
	l.discardFiles(ctx)
	l.dir, err = l.c.Staging.Create(l.view().r.TaskID, l.claim.ID)
	return err
}

func (l *life) discardFiles(ctx context.Context) {
	if l.dir != "" || l.inputs.Claim != "" {
		l.c.Staging.Discard(ctx, l.dir, l.inputs)
		l.dir, l.inputs = "", staging.Bundle{}
	}
}

// collect brings a module's results here. Its report is not trusted to name other files.
func (l *life) collect(ctx context.Context, task queue.Task, result queue.Result) (results []plugins.Result, err error) {
	var resultDir string
	if l.dir, resultDir, err = l.c.Staging.Collect(ctx, l.inputs, result.Files); err != nil {
		return nil, err
	}
	checked := make(map[string]bool, len(result.Files.Files))
	for _, file := range result.Files.Files {
		checked[file.Path] = !file.Folder
	}
	for _, r := range result.Results {
		dir := path.Clean(filepath.ToSlash(r.Dir))
		if r.Run < 0 || r.Run >= len(task.Plan.Runs) || !filepath.IsLocal(dir) ||
			slices.ContainsFunc(r.Files, func(name string) bool { return !filepath.IsLocal(name) || !checked[path.Join(dir, name)] }) {
			return nil, errors.New("the module's report names a result that is not among the task's files")
		}
		r.Dir = filepath.Join(resultDir, dir)
		results = append(results, r)
	}
	return results, nil
}

func (l *life) step() *plugins.Step {
	r := l.view().r
	return &plugins.Step{
		Request: plugins.Request{
			UID: r.UID, TaskID: r.TaskID, Provider: r.Service.Provider, Service: r.Service.Name, Type: r.UserType(),
			Owner: r.Requester(l.settings.User), Group: r.Group, Priority: r.Priority,
			Primary: r.Primary, Secondary: r.Secondary, Args: r.UserArgs(), DataFiles: r.UserFiles(),
		},
		Dir: l.dir, Settings: l.route.Settings, Sources: l.sources, Basis: l.basis,
		TC: l.c.TC, Files: l.c.Files, Log: l.log,
	}
}

func (l *life) pair(stage config.Stage) Pair {
	if stage.Kind == config.Plugin {
		return l.c.Plugins.Steps(stage.Path)
	}
	return l.c.Basic
}

// runStep gives Prepare, Load or Finish its time limit, and keeps its faults to this request.
func (l *life) runStep(ctx context.Context, name string, limit time.Duration, step func(context.Context) error) (err error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer func() {
		if p := recover(); p != nil {
			fmt.Fprintf(l.text, "%s", debug.Stack())
			err = fmt.Errorf("%s panicked: %v", name, p)
		}
	}()
	err = step(limited)
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case limited.Err() != nil && l.c.outage() != nil:
		return l.c.outage()
	case limited.Err() != nil:
		return fmt.Errorf("%s took longer than its limit of %s", name, limit)
	case outcome.Of(err).Kind != outcome.Failed:
		return err
	}
	if disk := l.c.Staging.Probe(); disk != nil && name != "Load" {
		return disk
	}
	if _, gone := os.Stat(l.dir); l.dir != "" && gone != nil {
		return fmt.Errorf("%w: %s", staging.ErrLost, err.Error())
	}
	return fmt.Errorf("%s: %w", name, err)
}

// finishHook runs the Finisher of each plugin that the service names. It cannot change the outcome.
func (l *life) finishHook(ctx context.Context, state request.State) {
	if l.finished {
		return
	}
	l.finished = true
	for _, stage := range slices.Compact([]config.Stage{l.route.Prepare, l.route.Load}) {
		if stage.Kind != config.Plugin {
			continue
		}
		err := l.patiently(ctx, func() error {
			return l.runStep(ctx, "Finish", finishTimeout, func(ctx context.Context) error {
				return l.c.Plugins.Steps(stage.Path).Finish(ctx, l.step(), state)
			})
		})
		if err != nil {
			l.log.Error("the Finish hook failed", "cause", err)
		}
	}
}

// noteUndone remembers whether the last store took back what it had committed.
func (l *life) noteUndone(err error) error {
	l.undone = errors.Is(err, datasets.ErrUndone) || l.undone && err != nil
	return err
}
