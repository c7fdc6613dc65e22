package scheduler

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

const (
	routeOffset = 1
	startLimit  = 2 * time.Minute
	watchEvery  = 500 * time.Millisecond
)

var errNodeRevoked = errors.New("another node was revoked, and its connections must be closed")

// door keeps the parts from writing to a store until it has been inspected.
type door struct {
	*gate
	inspected <-chan struct{}
}

func (d door) Check(c server.ClientAuthentication) bool {
	<-d.inspected
	return d.gate.Check(c)
}

func (n *Node) options(storeDir string, inspected <-chan struct{}) *server.Options {
	options := &server.Options{
		ServerName: n.id.Name, Host: n.settings.Host, Port: n.settings.Port,
		JetStream: true, StoreDir: storeDir, DisableJetStreamBanner: true,
		MaxPayload: 8 << 20, NoSigs: true,
		ReconnectErrorReports: 600, // tries at a lost node between lines in the log
		TLSConfig:             n.id.TLS(func(trust.Member) error { return nil }), TLSTimeout: 10, AuthTimeout: 10,
		CustomClientAuthentication: door{n.gate, inspected},
		// A frozen part is dropped before its backlog holds up those who write to it.
		PingInterval: 5 * time.Second, MaxPingsOut: 3, WriteDeadline: 2 * time.Second,
	}
	if n.cluster == nil {
		return options
	}
	options.Cluster = server.ClusterOpts{
		Name: n.id.Installation, Host: n.settings.Host, Port: n.settings.Port + routeOffset,
		TLSConfig: n.id.TLS(n.gate.acceptNode), TLSTimeout: 10, AuthTimeout: 10,
		NoAdvertise: true, PoolSize: 1, PingInterval: 2 * time.Second, MaxPingsOut: 3, WriteDeadline: 2 * time.Second,
	}
	for _, addr := range n.cluster {
		host, port, _ := net.SplitHostPort(addr)
		number, _ := strconv.Atoi(port)
		options.Routes = append(options.Routes, &url.URL{Scheme: "nats-route", Host: net.JoinHostPort(host, strconv.Itoa(number+routeOffset))})
	}
	return options
}

// supervise keeps a server running until ctx ends. It closes started when the first is ready.
// It fails only if that one cannot start: later troubles, such as a full disk, are waited out.
func (n *Node) supervise(ctx context.Context, started chan<- struct{}) error {
	s := newStore(n.settings.Root, n.id.Installation, n.cluster != nil, n.log)
	ran := false
	ready := sync.OnceFunc(func() {
		ran = true
		n.log.Info("listening", "address", n.addr())
		close(started)
	})
	for pause := time.Duration(0); pace.Sleep(ctx, pause) == nil; {
		began := time.Now()
		err := n.serve(ctx, s, ready)
		switch {
		case err == nil:
			s.seal()
			return nil
		case errors.Is(err, errDamaged) && (ran || !s.fresh):
			if err := s.setAside(err); err != nil {
				return err
			}
		case !ran:
			return err
		default:
			n.setStatus(err.Error(), "")
			n.log.Warn("restarting the scheduler's server", "cause", err)
		}
		if pause = 0; ran && time.Since(began) < time.Second {
			pause = time.Second
		}
	}
	return nil
}

// serve runs one server until ctx ends, or until it says why another is needed.
func (n *Node) serve(ctx context.Context, s *store, ready func()) error {
	// The server tells of a port in use only through its log, and by then it has opened the store.
	for offset := range min(len(n.cluster), routeOffset) + 1 {
		listener, err := n.listen(offset)
		if err != nil {
			return err
		}
		_ = listener.Close()
	}
	if err := s.open(); err != nil {
		return err
	}
	inspected := make(chan struct{})
	srv, err := server.NewServer(n.options(s.dir, inspected))
	if err != nil {
		return fmt.Errorf("set up the scheduler's server: %w", err)
	}
	events := newServerLog(n.log)
	srv.SetLogger(events, false, false)
	defer srv.WaitForShutdown()
	defer srv.Shutdown()
	err = n.start(srv, events)
	if close(inspected); err != nil {
		return err
	}
	s.opened()
	n.countPeers(srv)
	ready()
	for pace.Sleep(ctx, watchEvery) == nil {
		switch {
		case n.gate.oust(srv):
			_ = pace.Sleep(ctx, time.Second) // the news must reach the other nodes first
			return errNodeRevoked
		case s.gone():
			return errors.New("the store was deleted")
		case events.trouble() != nil:
			return events.trouble()
		case !srv.JetStreamEnabled():
			return errors.New("the store cannot be written to: is its disk full?")
		}
		n.countPeers(srv)
	}
	return nil
}

func (n *Node) start(srv *server.Server, events *serverLog) error {
	srv.Start()
	for deadline := time.Now().Add(startLimit); srv.Addr() == nil && events.trouble() == nil; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("the scheduler's server did not start")
		}
	}
	if err := events.trouble(); err != nil || n.cluster != nil {
		return err // a node of a cluster is healthy only once it has met the others
	}
	return inspect(srv)
}

func (n *Node) countPeers(srv *server.Server) {
	switch peers := srv.NumRemotes(); {
	case n.cluster == nil || peers >= 2:
		n.setStatus("", "")
	case peers == 1:
		n.setStatus("", "it reaches only one of the other two nodes, so the next loss stops all work")
	default:
		n.setStatus("it reaches neither of the other two nodes, and needs one", "")
	}
}
