package host

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
)

// Options say how plugin processes are started.
type Options struct {
	// Root is their working folder. Empty means this process's.
	Root string
}

// limits are fixed, but for tests.
type limits struct {
	handshake, idle, confirmation time.Duration
}

// Runner runs plugins, and keeps their processes warm. It is safe for concurrent use.
type Runner struct {
	options Options
	limits  limits
	// closed ends at Close, and live counts the processes that it must wait for.
	closed context.Context
	close  context.CancelCauseFunc
	live   sync.WaitGroup

	mu   sync.Mutex
	idle map[program][]*process
	// rested is when each service with a WaitTimeBetTrans may next start.
	rested    map[request.Service]time.Time
	stepSlots map[string]chan struct{}
}

var errClosed = errors.New("tcdispatch is stopping")

// NewRunner starts no process until there is work for one.
func NewRunner(options Options) *Runner {
	r := &Runner{
		options:   options,
		limits:    limits{handshake: 30 * time.Second, idle: 30 * time.Second, confirmation: 35 * time.Second},
		idle:      map[program][]*process{},
		rested:    map[request.Service]time.Time{},
		stepSlots: map[string]chan struct{}{},
	}
	r.closed, r.close = context.WithCancelCause(context.Background())
	return r
}

// Close interrupts whatever is running, and returns when every process tree is gone.
func (r *Runner) Close() {
	r.mu.Lock()
	r.close(errClosed)
	for prog, idle := range r.idle {
		for _, p := range idle {
			p.idleTimer.Stop()
			go r.retire(p, wire.Grace)
		}
		delete(r.idle, prog)
	}
	r.mu.Unlock()
	r.live.Wait()
}

// untilClosed gives a context that Close ends too.
func (r *Runner) untilClosed(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(r.closed, func() { cancel(errClosed) })
	if r.closed.Err() != nil {
		cancel(errClosed)
	}
	return ctx, func() { stop(); cancel(nil) }
}

// call runs one step on a process of prog. After a fault it returns only when that process's tree is gone.
func (r *Runner) call(ctx context.Context, prog program, c call) (reply, error) {
	p, err := r.take(ctx, prog, c.output)
	if err != nil {
		return reply{}, err
	}
	defer r.put(p)
	return p.call(ctx, c)
}

// take gives a warm process of the plugin as it now is on disk, or a new one.
func (r *Runner) take(ctx context.Context, prog program, output io.Writer) (*process, error) {
	file, err := identify(prog)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	if ctx.Err() != nil || r.closed.Err() != nil {
		r.mu.Unlock()
		return nil, errClosed
	}
	// The last used goes first, so that a surplus stays idle and ends.
	for idle := r.idle[prog]; len(idle) > 0; idle = r.idle[prog] {
		p := idle[len(idle)-1]
		r.idle[prog] = slices.Delete(idle, len(idle)-1, len(idle))
		p.idleTimer.Stop()
		if !p.ended() && sameFile(p.file, file) {
			r.mu.Unlock()
			return p, nil
		}
		go r.retire(p, wire.Grace)
	}
	r.live.Add(1)
	r.mu.Unlock()

	p, err := r.launch(ctx, prog, output)
	if err != nil {
		r.live.Done()
		return nil, err
	}
	p.file = file
	return p, nil
}

func (r *Runner) put(p *process) {
	r.mu.Lock()
	if p.spent || r.closed.Err() != nil {
		r.mu.Unlock()
		r.retire(p, 0)
		return
	}
	defer r.mu.Unlock()
	r.idle[p.program] = append(r.idle[p.program], p)
	p.idleTimer = time.AfterFunc(r.limits.idle, func() { r.expire(p) })
}

func (r *Runner) expire(p *process) {
	r.mu.Lock()
	at := slices.Index(r.idle[p.program], p)
	if at >= 0 {
		r.idle[p.program] = slices.Delete(r.idle[p.program], at, at+1)
	}
	r.mu.Unlock()
	if at >= 0 {
		r.retire(p, wire.Grace)
	}
}

func (r *Runner) retire(p *process, patience time.Duration) {
	defer r.live.Done()
	p.close(patience)
}
