package plugintest

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/indirect/basic"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/host"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

// proxyUser is also its own password, in the mock.
const proxyUser = "dcproxy"

type pair interface {
	plugins.TaskPrep
	plugins.DatabaseOperation
}

// life is a request's life without its claim, states and queue.
type life struct {
	step          *plugins.Step
	spec          *host.Spec
	runner        *host.Runner
	prepare, load pair // nil for none
	log           transcript
}

// live takes r through its steps, in the folder dir.
func (c Case) live(ctx context.Context, r tcmock.Request, dir string) (ended outcome.Outcome, log string, err error) {
	self, err := os.Executable()
	if err != nil {
		return ended, "", err
	}
	l := &life{runner: host.NewRunner(host.Options{})}
	defer l.runner.Close()
	own := l.runner.Steps(self)
	if l.prepare, err = c.pair("Prepare", own); err != nil {
		return ended, "", err
	}
	if l.load, err = c.pair("Load", own); err != nil {
		return ended, "", err
	}
	l.spec = &host.Spec{Service: request.Service{Provider: r.Provider, Name: r.Service}, Plugin: self, Tries: 1, OutputNeeded: !c.Direct}
	if l.spec.Settings, err = c.translatorSettings(dir); err != nil {
		return ended, "", err
	}
	pool, err := soa.NewPool(soa.Config{URL: c.Teamcenter.URL, User: proxyUser, Sessions: 1, Password: func() (string, error) { return proxyUser, nil }})
	if err != nil {
		return ended, "", err
	}
	defer pool.Close()
	l.step = &plugins.Step{
		Request: pluginRequest(c.Teamcenter, r), Dir: filepath.Join(dir, "task"), Settings: c.Settings,
		TC: soa.New(pool), Files: fms.New(pool), Log: slog.New(slog.NewTextHandler(&l.log, nil)),
	}
	if err := os.Mkdir(l.step.Dir, 0o750); err != nil {
		return ended, "", err
	}

	ended = outcome.Of(l.run(ctx))
	if state := ended.Kind.State(); state != "" && (l.prepare == pair(own) || l.load == pair(own)) {
		if err := own.Finish(ctx, l.step, state); err != nil {
			l.step.Log.Warn("Finish failed", "cause", err)
		}
	}
	return ended, l.log.text.String(), nil
}

func (l *life) run(ctx context.Context) (err error) {
	step := l.step
	query := datasets.Query{Service: l.spec.Service, Primary: step.Request.Primary}
	for name := range strings.SplitSeq(step.Settings["SourceTypes"], ",") {
		query.Types = append(query.Types, strings.TrimSpace(name))
	}
	query.Types = slices.DeleteFunc(query.Types, func(name string) bool { return name == "" })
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
	if len(plan.Runs) == 0 { // Load finds a run for each result
		plan.Runs = []plugins.Run{{Options: step.Request.Args}}
	}
	resultDir := filepath.Join(step.Dir, "result")
	report := l.runner.Run(ctx, host.Job{Spec: l.spec, Request: step.Request, Plan: plan, Basis: step.Basis,
		Dir: step.Dir, OriginDir: step.Dir, ResultDir: resultDir, Log: &l.log})
	if err := report.Outcome.Err(); err != nil || l.load == nil {
		return err
	}
	for i, result := range report.Results {
		report.Results[i].Dir = filepath.Join(resultDir, result.Dir)
	}
	return l.load.Load(ctx, step, plan, report.Results)
}

func (c Case) pair(key string, own pair) (pair, error) {
	switch value := c.Settings[key]; {
	case value == "none" || value == "" && c.Direct:
		return nil, nil
	case value == "basic" || value == "":
		return new(basic.Pair), nil
	case strings.HasPrefix(value, "plugin"):
		return own, nil
	default:
		return nil, fmt.Errorf("the setting %s is %q, and must be basic, plugin or none", key, value)
	}
}

func (c Case) translatorSettings(dir string) (map[string]string, error) {
	if !c.Direct {
		return c.TranslatorSettings, nil
	}
	passwordFile := filepath.Join(dir, "password")
	settings := map[string]string{"Tc.URL": c.Teamcenter.URL, "Service.Tc.User": proxyUser, "Service.Tc.PasswordFile": passwordFile}
	maps.Copy(settings, c.TranslatorSettings)
	return settings, os.WriteFile(passwordFile, []byte(proxyUser), 0o600)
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

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}
