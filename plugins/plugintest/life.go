package plugintest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/indirect/basic"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/host"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

type pair interface {
	plugins.TaskPrep
	plugins.DatabaseOperation
}

// life is a request's life without its claim, states and queue.
type life struct {
	step          *plugins.Step
	spec          *host.Spec
	runner        *host.Runner
	pool          *soa.Pool
	prepare, load pair // nil for none
	own           *host.Steps
	log           *transcript
}

func newLife(t testing.TB, c Case, mock *tcmock.Server, r tcmock.Request) (*life, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	l := &life{log: new(transcript), runner: host.NewRunner(host.Options{})}
	l.own = l.runner.Steps(self)
	l.spec = &host.Spec{Service: request.Service{Provider: r.Provider, Name: r.Service}, Plugin: self, Tries: 1, OutputNeeded: !c.Direct}
	var errs [4]error
	l.spec.Settings, errs[0] = c.translatorSettings(t.TempDir(), mock)
	l.prepare, errs[1] = l.stage(c, "Prepare")
	l.load, errs[2] = l.stage(c, "Load")
	l.pool, errs[3] = soa.NewPool(soa.Config{URL: mock.URL, User: proxyUser, Sessions: 1, Password: func() (string, error) { return proxyUser, nil }})
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	l.step = &plugins.Step{
		Request: pluginRequest(mock, r), Dir: t.TempDir(), Settings: c.Settings,
		TC: soa.New(l.pool), Files: fms.New(l.pool), Log: slog.New(slog.NewTextHandler(l.log, nil)),
	}
	return l, nil
}

func (l *life) stage(c Case, key string) (pair, error) {
	switch value := c.Settings[key]; {
	case value == "none" || value == "" && c.Direct:
		return nil, nil
	case value == "basic" || value == "":
		return new(basic.Pair), nil
	case strings.HasPrefix(value, "plugin"):
		return l.own, nil
	default:
		return nil, fmt.Errorf("the setting %s is %q, and must be basic, plugin or none", key, value)
	}
}

func pluginRequest(mock *tcmock.Server, r tcmock.Request) plugins.Request {
	refs := func(uids []string) (refs []soa.Ref) {
		for _, uid := range uids {
			ref := soa.Ref{UID: uid}
			if !ref.IsNull() {
				ref.Type = cmp.Or(mock.Property(uid, "object_type")...)
			}
			refs = append(refs, ref)
		}
		return refs
	}
	files := map[string]soa.Ref{}
	for key, f := range r.DataFiles {
		files[key] = soa.Ref{UID: f.UID, Type: "ImanFile"}
	}
	return plugins.Request{UID: r.UID, TaskID: r.TaskID, Provider: r.Provider, Service: r.Service, Type: r.Type, Owner: r.Owner,
		Priority: r.Priority, Primary: refs(r.Primary), Secondary: refs(r.Secondary), Args: r.Args, DataFiles: files}
}

func (l *life) live(ctx context.Context) (err error) {
	step := l.step
	query := datasets.Query{Service: l.spec.Service, Primary: step.Request.Primary,
		Types: strings.FieldsFunc(step.Settings["SourceTypes"], func(r rune) bool { return r == ',' || r == ' ' })}
	if step.Sources, err = datasets.Sources(ctx, step.TC, query); err != nil {
		return err
	}
	step.Basis = datasets.Basis{Query: query, Fingerprint: datasets.Fingerprint(step.Sources)}

	var plan plugins.Plan
	if l.prepare != nil {
		if plan, err = l.prepare.Prepare(ctx, step); err != nil {
			return err
		}
	}
	resultDir := filepath.Join(step.Dir, "result")
	report := l.runner.Run(ctx, host.Job{Spec: l.spec, Request: step.Request, Plan: plan, Basis: step.Basis,
		Dir: step.Dir, OriginDir: step.Dir, ResultDir: resultDir, Log: l.log})
	if err := report.Outcome.Err(); err != nil || l.load == nil {
		return err
	}
	for i, result := range report.Results {
		report.Results[i].Dir = filepath.Join(resultDir, result.Dir)
	}
	return l.load.Load(ctx, step, plan, report.Results)
}

func (l *life) finish(ctx context.Context, state request.State) error {
	if l.prepare != pair(l.own) && l.load != pair(l.own) {
		return nil
	}
	return l.own.Finish(ctx, l.step, state)
}

func (l *life) close() {
	l.runner.Close()
	_ = l.pool.Close() // the mock's sessions end with it
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
