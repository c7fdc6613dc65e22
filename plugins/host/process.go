package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/hashicorp/go-plugin"

	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

// process is a running plugin, which serves one call at a time.
type process struct {
	*child
	program program
	file    os.FileInfo
	client  *plugin.Client

	sending sync.Mutex
	stream  wire.Plugin_WorkClient

	// spent says that it must not serve again.
	spent     bool
	idleTimer *time.Timer
	lastJob   *translation
}

// call is one step for a process to run. Only start and output are required.
type call struct {
	start *wire.Start
	// describe, if set, completes start once the process is known.
	describe func(*process, *wire.Start)
	output   io.Writer
	progress func(fraction float64, note string)
	lease    *lease
	// tc and files serve the step's calls to Teamcenter.
	tc    *soa.Client
	files fms.Mover
}

var errUnconfirmed = errors.New("stopped, because the scheduler has not confirmed that this module still holds the task")

// reply is how a call ended, if the process lived to tell.
type reply struct {
	ended outcome.Outcome
	plan  []byte
	// crowded says that the step left children, or panicked.
	crowded bool
}

func (p *process) send(m *wire.ToPlugin) {
	p.sending.Lock()
	defer p.sending.Unlock()
	_ = p.stream.Send(m) // a broken stream shows in Recv
}

// call runs a step. When ctx ends, the step is cancelled, and killed if it does not return in time.
func (p *process) call(ctx context.Context, c call) (reply, error) {
	p.spent = true
	p.stray.take()
	if c.lease != nil {
		left, release := c.lease.hold(p)
		defer release()
		if c.start.ConfirmWithin = int64(left); left <= 0 {
			return reply{}, errUnconfirmed
		}
	}
	if c.describe != nil {
		c.describe(p, c.start)
	}
	callbacks := newCallbacks(ctx, c.tc, c.files)
	defer callbacks.wait()
	started := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		// A stopped process reads nothing, so a send may block until the kill.
		go func() {
			<-started
			p.send(&wire.ToPlugin{Message: &wire.ToPlugin_Cancel{Cancel: true}})
		}()
		callbacks.awaitQuiet(p.gone)
		p.kill()
	})
	defer stop()
	p.send(&wire.ToPlugin{Message: &wire.ToPlugin_Start{Start: c.start}})
	close(started)
	for {
		in, err := p.stream.Recv()
		if err != nil {
			return reply{}, p.postMortem(c)
		}
		switch m := in.Message.(type) {
		case *wire.ToHost_Output:
			_, _ = c.output.Write(m.Output)
		case *wire.ToHost_Progress:
			// NaN fails the comparison, and would break a status's JSON.
			if c.progress != nil && m.Progress.Fraction >= 0 {
				c.progress(min(m.Progress.Fraction, 1), fmt.Sprintf("%.200s", mask.Line(string(m.Progress.Note))))
			}
		case *wire.ToHost_Ask:
			callbacks.serve(p, m.Ask)
		case *wire.ToHost_Abandon:
			callbacks.abandon(m.Abandon)
		case *wire.ToHost_End:
			_, _ = io.WriteString(c.output, p.stray.take())
			r := reply{plan: m.End.PlanJson, crowded: m.End.Spent || p.tree.Crowded()}
			if err := json.Unmarshal(m.End.OutcomeJson, &r.ended); err != nil {
				return reply{}, fmt.Errorf("the plugin %s sent an outcome that cannot be read: %w", p.program.plugin, err)
			}
			p.spent = !stop() || r.crowded
			return r, nil
		}
	}
}

// postMortem says why the stream broke.
func (p *process) postMortem(c call) error {
	p.end(time.Second)
	stderr := p.stray.take()
	_, _ = io.WriteString(c.output, stderr)
	if c.lease != nil && p.cmd.ProcessState.ExitCode() == wire.ExitUnconfirmed {
		return errUnconfirmed
	}
	return fmt.Errorf("the plugin %s ended (%v) in the middle of its work%s", p.program.plugin, p.cmd.ProcessState, lastWords(stderr))
}

// close returns when the tree is gone. With patience, the plugin may first clean up.
func (p *process) close(patience time.Duration) {
	if patience > 0 {
		p.sending.Lock()
		_ = p.stream.CloseSend()
		p.sending.Unlock()
	}
	p.end(patience)
	p.kill()
	// Only now, with nobody left to wait for, is this sure to return. It frees the connection.
	p.client.Kill()
}
