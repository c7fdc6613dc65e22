package host

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
)

// maxWindDown bounds a cancelled step that keeps calling Teamcenter.
const maxWindDown = 2 * time.Minute

// callbacks serves one step's SOA calls and file moves. A translator's have no tc or files, and are refused.
type callbacks struct {
	tc    *soa.Client
	files fms.Mover
	// ctx outlives the step's own: a Load that has sent its commit must still read back, and perhaps undo.
	ctx     context.Context
	cancel  context.CancelFunc
	serving sync.WaitGroup

	mu       sync.Mutex
	open     map[uint64]context.CancelFunc
	answered time.Time
}

func newCallbacks(ctx context.Context, tc *soa.Client, files fms.Mover) *callbacks {
	c := &callbacks{tc: tc, files: files, open: map[uint64]context.CancelFunc{}}
	c.ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return c
}

func (c *callbacks) serve(p *process, ask *wire.Ask) {
	ctx, cancel := context.WithCancel(c.ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open[ask.Id] = cancel
	c.serving.Go(func() {
		defer cancel()
		reply, err := c.do(ctx, ask)
		answer := &wire.Answer{Id: ask.Id, Json: reply}
		if err != nil {
			answer.ErrorJson, _ = json.Marshal(soa.AsError(err)) // plain data, which always marshals
		}
		p.send(&wire.ToPlugin{Message: &wire.ToPlugin_Answer{Answer: answer}})
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.open, ask.Id)
		c.answered = time.Now()
	})
}

func (c *callbacks) do(ctx context.Context, ask *wire.Ask) ([]byte, error) {
	switch down, up := ask.GetDownload(), ask.GetUpload(); {
	case down != nil && c.files != nil:
		return nil, c.files.Download(ctx, down.Ticket, string(down.Path), down.Size)
	case up != nil && c.files != nil:
		return nil, c.files.Upload(ctx, up.Ticket, string(up.Path))
	case ask.GetRollBack() != "" && c.files != nil:
		return nil, c.files.RollBack(ctx, ask.GetRollBack())
	case ask.GetCallJson() != nil && c.tc != nil:
		var call soa.Call
		if err := json.Unmarshal(ask.GetCallJson(), &call); err != nil {
			return nil, err
		}
		return c.tc.Caller().Call(ctx, call)
	}
	return nil, errors.New("this step has no connection to Teamcenter")
}

func (c *callbacks) abandon(id uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel, ok := c.open[id]; ok {
		cancel()
	}
}

// wait ends the calls that a step left behind.
func (c *callbacks) wait() {
	c.cancel()
	c.serving.Wait()
}

// awaitQuiet gives a cancelled step its grace, counted from its last call to Teamcenter.
func (c *callbacks) awaitQuiet(gone <-chan struct{}) {
	for deadline := time.Now().Add(maxWindDown); time.Now().Before(deadline); {
		select {
		case <-gone:
			return
		case <-time.After(wire.Grace):
		}
		if !c.busy() {
			return
		}
	}
}

func (c *callbacks) busy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.open) > 0 || time.Since(c.answered) < wire.Grace
}
