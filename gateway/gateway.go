// Package gateway runs the parts of a root in one process, and reaches them for the commands that operate it.
// Parts that share a process still talk through the scheduler, as they do when they are apart.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/client"
	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/logs"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

// stopOrder lets each part finish its work while those that it needs still run.
var stopOrder = []queue.Part{queue.Client, queue.Module, queue.Scheduler}

// Options says what to run.
type Options struct {
	Root string
	// Parts is by default all three or, in a joined root, those that it joined as.
	Parts []queue.Part
	// Name tells apart the clients, or the modules, of one root. By default a free one is picked.
	Name string
	// Console, if set, replaces Console.Listen.
	Console string
	// Basic is the pair that the setting "basic" names.
	Basic client.Pair
	// Terminal gets a copy of the logs.
	Terminal io.Writer
}

// DefaultParts gives the parts that a root runs unless told otherwise.
func DefaultParts(root string) []queue.Part {
	if joined := trust.Parts(root); len(joined) > 0 {
		return joined
	}
	return stopOrder
}

// part is one that is ready to run.
type part struct {
	kind     queue.Part
	place    *place
	log      *slog.Logger
	identity *trust.Identity
	run      func(context.Context) error
	status   func() queue.Status
	closers  []func()

	stop context.CancelFunc
	done chan struct{}
	err  error
}

// Run runs the parts until ctx ends and they have drained, until each has been stopped, or until one fails.
func Run(ctx context.Context, o Options) error {
	if len(o.Parts) == 0 {
		o.Parts = DefaultParts(o.Root)
	}
	tuneCollector()
	var parts []*part
	for _, kind := range slices.Backward(stopOrder) {
		if slices.Contains(o.Parts, kind) {
			p := &part{kind: kind, done: make(chan struct{})}
			parts = slices.Insert(parts, 0, p)
			defer p.close()
			open := map[queue.Part]func(Options) error{queue.Client: p.openClient, queue.Module: p.openModule, queue.Scheduler: p.openScheduler}
			if err := open[kind](o); err != nil {
				return err
			}
		}
	}

	if first := parts[0]; first.identity.Notice != "" {
		first.log.Warn(first.identity.Notice)
	}
	ended := make(chan *part, len(parts))
	for _, p := range parts {
		p.start(ended)
	}
wait:
	for range parts {
		select {
		case <-ctx.Done():
			break wait
		case p := <-ended:
			if p.err != nil {
				break wait
			}
		}
	}
	var err error
	for _, p := range parts {
		p.stop()
		<-p.done
		err = errors.Join(err, p.err)
	}
	return err
}

// open gives the part its identity, its name and its log.
func (p *part) open(o Options, settings config.Part) (err error) {
	if p.identity, err = trust.Open(o.Root, p.kind); err != nil {
		return err
	}
	if p.place, err = takePlace(o.Root, p.kind, o.Name, p.identity); err != nil {
		return err
	}
	p.onClose(p.place.leave)
	log, file, err := logs.Open(settings.LogDir, p.place.label(), settings.LogLevel, cmp.Or(o.Terminal, io.Discard))
	if err != nil {
		return err
	}
	p.log = log
	p.onClose(func() { _ = file.Close() })
	return nil
}

func (p *part) start(ended chan<- *part) {
	var ctx context.Context
	ctx, p.stop = context.WithCancel(context.Background())
	p.log.Info("started", "name", p.place.name, "installation", p.identity.Installation)
	problems := problemLog{log: p.log}
	p.onClose(p.place.attend(func() queue.Status {
		status := p.status()
		problems.note(status.Problem)
		return status
	}, p.stop))
	go func() {
		if p.err = p.run(ctx); p.err == nil {
			p.log.Info("stopped")
		}
		p.close()
		close(p.done)
		ended <- p
	}()
}

func (p *part) onClose(f func()) { p.closers = append(p.closers, f) }

func (p *part) close() {
	for _, f := range slices.Backward(p.closers) {
		f()
	}
	p.closers = nil
}
