// Package steps is what the peers share: a poller, and Prepare, Translate and Load on tcdispatch's own
// settings, bindings, basic pair and plugin runner. A peer adds only the engine that carries a Task between them.
//
// The steps leave out what tcdispatch does besides, which would slow a peer: claim tokens and leases,
// the duplicate check, watching for a cancel, checksums, the task XML and all logs.
package steps

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/indirect/basic"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/host"
)

const (
	// Workers is how many of each step may be under way. They mostly wait, and many make for full batches.
	Workers = 256
	// Timeout limits a step.
	Timeout = 10 * time.Minute
)

var claimPolicy = soa.NewPolicy(soa.Type{Name: request.ObjectType, Properties: []string{"taskID", "primaryObjects", "secondaryObjects"}})

// Task is what one step hands to the next.
type Task struct {
	Request plugins.Request
	Sources []datasets.Source
	Basis   datasets.Basis
	Plan    plugins.Plan
	Results []plugins.Result
}

// Steps serves one service.
type Steps struct {
	// Engine is the address of the peer's database or server.
	Engine string

	settings *config.Client
	spec     *host.Spec
	tc       *soa.Client
	files    fms.Mover
	pair     basic.Pair
	runner   *host.Runner
	slots    chan struct{}
}

// FromFlags reads the command line, and the root that it names.
func FromFlags() (s *Steps, err error) {
	s = new(Steps)
	var service request.Service
	flag.TextVar(&service, "service", service, "the `PROVIDER/service` to serve")
	flag.StringVar(&s.Engine, "engine", "", "the `address` of the database or server")
	root := flag.String("root", "", "a tcdispatch root's `folder`")
	plain := flag.Bool("plain", false, "send each SOA call alone")
	flag.Parse()

	module, err := config.LoadModule(*root)
	if err != nil {
		return nil, err
	}
	if s.spec, err = module.Translator(service); err != nil {
		return nil, err
	}
	if s.settings, err = config.LoadClient(*root); err != nil {
		return nil, err
	}
	login := s.settings.Teamcenter()
	login.NoMerge = *plain
	pool, err := soa.NewPool(login)
	if err != nil {
		return nil, err
	}
	s.tc, s.files = soa.New(pool), fms.New(pool)
	s.runner, s.slots = host.NewRunner(host.Options{Root: *root}), make(chan struct{}, module.MaximumTasks)
	return s, nil
}

// Poll hands each new request to enqueue once, in lists, until that or Teamcenter fails.
func (s *Steps) Poll(ctx context.Context, enqueue func([]Task) error) error {
	query := request.Query{States: []request.State{request.Initial}}.Of(s.spec.Service)
	for seen := map[string]bool{}; ; time.Sleep(s.settings.PollingInterval) {
		found, err := request.Store{TC: s.tc}.Find(ctx, query)
		if err != nil {
			return err
		}
		var tasks []Task
		for _, uid := range found[0] {
			if !seen[uid] {
				seen[uid] = true
				tasks = append(tasks, Task{Request: plugins.Request{UID: uid, Provider: s.spec.Service.Provider, Service: s.spec.Service.Name}})
			}
		}
		for tasks := range slices.Chunk(tasks, Workers) {
			if err := enqueue(tasks); err != nil {
				return err
			}
		}
	}
}

// Prepare claims the request and stages its input.
func (s *Steps) Prepare(ctx context.Context, t Task) (Task, error) {
	claimed, err := s.swap(ctx, t, request.Initial, request.Preparing, claimPolicy)
	if err != nil {
		return t, err
	}
	r := &t.Request
	r.TaskID = claimed.Request.String("taskID")
	for _, uid := range claimed.Request.Strings("primaryObjects") {
		r.Primary = append(r.Primary, claimed.Data.Objects[uid].Ref)
	}
	for _, uid := range claimed.Request.Strings("secondaryObjects") {
		r.Secondary = append(r.Secondary, claimed.Data.Objects[uid].Ref)
	}
	t.Basis.Query = datasets.Query{Service: s.spec.Service, Primary: r.Primary}
	if t.Sources, err = datasets.Sources(ctx, s.tc, t.Basis.Query); err != nil {
		return t, err
	}
	t.Basis.Fingerprint = datasets.Fingerprint(t.Sources)
	if err := os.MkdirAll(s.dir(t), 0o755); err != nil {
		return t, err
	}
	if t.Plan, err = s.pair.Prepare(ctx, s.step(t)); err != nil {
		return t, err
	}
	return t, s.become(ctx, t, request.Preparing, request.Scheduled)
}

// Translate runs the plugin. No slot is held while Teamcenter is asked.
func (s *Steps) Translate(ctx context.Context, t Task) (Task, error) {
	if err := s.become(ctx, t, request.Scheduled, request.Translating); err != nil {
		return t, err
	}
	job := host.Job{Spec: s.spec, Request: t.Request, Plan: t.Plan, Dir: s.dir(t), OriginDir: s.dir(t), ResultDir: filepath.Join(s.dir(t), "result")}
	s.slots <- struct{}{}
	report := s.runner.Run(ctx, job)
	<-s.slots
	for _, result := range report.Results {
		result.Dir = filepath.Join(job.ResultDir, result.Dir)
		t.Results = append(t.Results, result)
	}
	return t, report.Outcome.Err()
}

// Load stores the result, and completes the request.
func (s *Steps) Load(ctx context.Context, t Task) error {
	if err := s.become(ctx, t, request.Translating, request.Loading); err != nil {
		return err
	}
	if err := s.pair.Load(ctx, s.step(t), t.Plan, t.Results); err != nil {
		return err
	}
	if err := s.become(ctx, t, request.Loading, request.Complete); err != nil {
		return err
	}
	return os.RemoveAll(s.dir(t))
}

func (s *Steps) dir(t Task) string { return filepath.Join(s.settings.Root, "Stage", t.Request.TaskID) }

func (s *Steps) step(t Task) *plugins.Step {
	return &plugins.Step{
		Request: t.Request, Dir: s.dir(t), Settings: s.settings.Route(s.spec.Service).Settings, Sources: t.Sources, Basis: t.Basis,
		TC: s.tc, Files: s.files, Log: slog.New(slog.DiscardHandler),
	}
}

func (s *Steps) become(ctx context.Context, t Task, from, to request.State) error {
	_, err := s.swap(ctx, t, from, to, soa.NoProperties)
	return err
}

func (s *Steps) swap(ctx context.Context, t Task, from, to request.State, policy soa.Policy) (soa.Updated, error) {
	update := soa.RequestUpdate{Request: soa.Ref{UID: t.Request.UID, Type: request.ObjectType}, From: string(from), To: string(to)}
	results, err := s.tc.Dispatcher.Update(ctx, policy, update)
	if err != nil {
		return soa.Updated{}, err
	}
	if !results[0].Updated {
		return soa.Updated{}, fmt.Errorf("request %s did not go from %s to %s", t.Request.UID, from, to)
	}
	return results[0], nil
}
