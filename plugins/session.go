package plugins

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins/internal/tree"
	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

// session is the plugin's end of the stream.
type session struct {
	wire.UnimplementedPluginServer
	plugin Plugin
	// ctx ends with the stream, or on a signal.
	ctx context.Context
	end context.CancelFunc

	opened  atomic.Bool
	dying   atomic.Bool
	working sync.Mutex // held while a step runs
	sending sync.Mutex
	stream  wire.Plugin_WorkServer
	output  *output
	client  client

	// Of the last translation: a request's later runs do not send them again.
	request Request
	basis   datasets.Basis
}

// job is a step that the host has started.
type job struct {
	*wire.Start
	ctx    context.Context
	cancel context.CancelFunc
	// fuse, if set, kills the process tree unless confirmations keep coming.
	fuse    *time.Timer
	defused atomic.Bool
}

// Work reads the host's messages, while another goroutine runs the steps.
func (s *session) Work(stream wire.Plugin_WorkServer) (err error) {
	if s.opened.Swap(true) {
		return errors.New("this plugin already has a host")
	}
	defer s.end()
	for _, name := range wire.Variables {
		_ = os.Unsetenv(name)
	}
	s.stream, s.client.send = stream, s.send
	if s.output, err = captureOutput(s.send); err != nil {
		return err
	}
	jobs := make(chan *job, 1)
	defer close(jobs)
	go func() {
		for j := range jobs {
			s.run(j)
		}
	}()
	current := &job{cancel: func() {}}
	for {
		in, err := stream.Recv()
		if err != nil {
			s.client.hangUp()
			return nil
		}
		switch m := in.Message.(type) {
		case *wire.ToPlugin_Start:
			current = &job{Start: m.Start}
			current.ctx, current.cancel = context.WithCancel(s.ctx)
			if within := m.Start.ConfirmWithin; within > 0 {
				current.fuse = time.AfterFunc(time.Duration(within), func() { s.die(wire.ExitUnconfirmed) })
			}
			jobs <- current
		case *wire.ToPlugin_Cancel:
			current.cancel()
		case *wire.ToPlugin_Confirm:
			// A confirmation may cross the step's end, and must not light its fuse again.
			if j := current; j.fuse != nil && j.fuse.Stop() {
				j.fuse.Reset(time.Duration(m.Confirm))
				if j.defused.Load() {
					j.fuse.Stop()
				}
			}
		case *wire.ToPlugin_Answer:
			s.client.answer(m.Answer)
		}
	}
}

// send drops a message that cannot be sent: Work then sees the stream's end too.
func (s *session) send(m *wire.ToHost) {
	s.sending.Lock()
	defer s.sending.Unlock()
	_ = s.stream.Send(m)
}

func (s *session) run(j *job) {
	s.working.Lock()
	defer s.working.Unlock()
	end := new(wire.End)
	err := s.guard(j, end)
	if s.dying.Load() {
		// The step saw its children killed, which is no verdict on the task.
		return
	}
	if s.ctx.Err() != nil {
		// A step that was cut short may have returned nil.
		err = errors.Join(errors.New("the plugin's process was told to end, by a signal"), err)
	}
	s.output.flush()
	end.Spent = end.Spent || tree.HasChildren() || s.ctx.Err() != nil
	j.cancel()
	// Children that are left stay under the fuse until the host has killed them.
	if j.fuse != nil && !end.Spent {
		j.defused.Store(true)
		j.fuse.Stop()
	}
	ended := outcome.Of(err)
	ended.Reason = mask.String(ended.Reason)
	end.OutcomeJson, _ = json.Marshal(ended) // plain data, which always marshals
	s.send(&wire.ToHost{Message: &wire.ToHost_End{End: end}})
}

// guard runs the step, and makes a failure of a panic.
func (s *session) guard(j *job, end *wire.End) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(s.output, "panic: %v\n%s", cause, debug.Stack())
			end.Spent, err = true, fmt.Errorf("the plugin panicked: %v", cause)
		}
	}()
	if j.Method == wire.Method_TRANSLATE {
		return s.translate(j)
	}
	step := &Step{TC: soa.New(&s.client), Files: &s.client, Log: s.output.log}
	if err := json.Unmarshal(j.Json, step); err != nil {
		return err
	}
	switch p := s.plugin; {
	case j.Method == wire.Method_PREPARE && p.TaskPrep != nil:
		plan, err := p.TaskPrep.Prepare(j.ctx, step)
		end.PlanJson, _ = json.Marshal(plan)
		return err
	case j.Method == wire.Method_LOAD && p.DatabaseOperation != nil:
		var plan Plan
		var results []Result
		if err := errors.Join(json.Unmarshal(j.PlanJson, &plan), json.Unmarshal(j.ResultsJson, &results)); err != nil {
			return err
		}
		return p.DatabaseOperation.Load(j.ctx, step, plan, results)
	case j.Method == wire.Method_FINISH && p.Finisher != nil:
		return p.Finisher.Finish(j.ctx, step, request.State(j.State))
	case j.Method == wire.Method_FINISH:
		return nil
	case j.Method == wire.Method_PREPARE:
		return errors.New("the plugin offers no TaskPrep: pass one to plugins.Serve, or change the service's Prepare key")
	default:
		return errors.New("the plugin offers no DatabaseOperation: pass one to plugins.Serve, or change the service's Load key")
	}
}

func (s *session) translate(j *job) error {
	if s.plugin.Translator == nil {
		return errors.New("the plugin offers no Translator: pass one to plugins.Serve, or change the plugin attribute")
	}
	task := &Task{Log: s.output.log, Output: s.output}
	if err := json.Unmarshal(j.Json, task); err != nil {
		return err
	}
	if j.SameRequest {
		task.Request, task.Basis = s.request, s.basis
	}
	s.request, s.basis = task.Request, task.Basis
	var last atomic.Int64
	task.progress = func(fraction float64, note string) {
		// Ten reports a second are enough for a bar, but its end must not be missed.
		if tick := time.Now().UnixMilli() / 100; j.ctx.Err() == nil && (last.Swap(tick) != tick || fraction >= 1) {
			s.send(&wire.ToHost{Message: &wire.ToHost_Progress{Progress: &wire.Progress{Fraction: fraction, Note: []byte(mask.String(note))}}})
		}
	}
	return s.plugin.Translator.Translate(j.ctx, task)
}
