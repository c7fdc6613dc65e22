// Package scheduler is one node of an installation's scheduler: an embedded NATS
// JetStream server, and the server of staged files. Teamcenter is the truth and
// the store only saves work, so a store that gives trouble is simply replaced.
package scheduler

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

// Node is one node of the scheduler.
type Node struct {
	settings *config.Scheduler
	id       *trust.Identity
	log      *slog.Logger
	gate     *gate
	// cluster is all the nodes, or nil for one that stands alone.
	cluster []string
	status  atomic.Pointer[queue.Status]
}

// New makes a node that does nothing until Run.
func New(settings *config.Scheduler, id *trust.Identity, log *slog.Logger) (n *Node, err error) {
	n = &Node{settings: settings, id: id, log: log}
	n.setStatus("its server is starting", "")
	if n.cluster, err = settings.Cluster(); err != nil {
		return nil, err
	}
	n.gate, err = newGate(settings.Root, id, log)
	return n, err
}

// Run runs the node until ctx ends. It listens on Port for the parts, on Port+1
// for the other nodes if there are any, and on Port+2 for files.
func (n *Node) Run(ctx context.Context) error {
	area, err := n.id.Area(n.settings.Part)
	if err != nil {
		return err
	}
	defer area.Close()
	// This port is held throughout, so a second scheduler of this root stops before it touches the store.
	files, err := n.listen(staging.PortOffset)
	if err != nil {
		return err
	}
	defer files.Close()

	group, ctx := errgroup.WithContext(ctx)
	// The server outlasts the rest, which say goodbye through it.
	serverCtx, stopServer := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServer()
	started := make(chan struct{})
	group.Go(func() error { return n.supervise(serverCtx, started) })
	group.Go(func() error { return area.Serve(ctx, files, n.id.TLS(n.gate.accept), n.gate.admitTransfer) })
	group.Go(func() error {
		defer stopServer()
		select {
		case <-started:
			return n.maintain(ctx, area)
		case <-ctx.Done():
			return nil
		}
	})
	return group.Wait()
}

func (n *Node) listen(offset int) (net.Listener, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(n.settings.Host, strconv.Itoa(n.settings.Port+offset)))
	if err != nil {
		return nil, fmt.Errorf("%w: if this root's scheduler is not running already, set another Port or Host in %s (it needs Port and the three after it)",
			err, n.settings.Where("Port").File)
	}
	return listener, nil
}

// addr is where this machine reaches the node.
func (n *Node) addr() string {
	host := n.settings.Host
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, strconv.Itoa(n.settings.Port))
}

// maintain does the node's work as a part of the installation.
func (n *Node) maintain(ctx context.Context, area *staging.Area) error {
	conn, err := n.id.Connect([]string{n.addr()})
	if err != nil {
		return err
	}
	defer conn.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return queue.Maintain(ctx, conn, max(1, len(n.cluster)), n.settings.Licences, n.log) })
	group.Go(func() error { return n.gate.follow(ctx, conn) })
	group.Go(func() error {
		conn.Announce(ctx, n.Status, nil, nil)
		return nil
	})
	group.Go(func() error {
		sweepCopies(ctx, conn, area)
		return nil
	})
	return group.Wait()
}

// Status is what the node announces.
func (n *Node) Status() queue.Status { return *n.status.Load() }

func (n *Node) setStatus(problem, warning string) {
	n.status.Store(&queue.Status{Part: queue.Scheduler, Name: n.id.Name, Problem: problem, Warning: warning})
}

func sweepCopies(ctx context.Context, conn *queue.Conn, area *staging.Area) {
	for pace.Sleep(ctx, time.Minute) == nil {
		keys, err := conn.Keys(ctx)
		if err != nil {
			continue
		}
		queued := make(map[string]bool, len(keys))
		for _, key := range keys {
			queued[key.Claim()] = true
		}
		area.SweepCopies(func(claim string) bool { return queued[claim] })
	}
}
