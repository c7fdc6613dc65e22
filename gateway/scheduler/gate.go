package scheduler

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

// gate decides who may connect to this node, and what each may do.
type gate struct {
	root string
	self *trust.Identity
	log  *slog.Logger

	mu      sync.Mutex
	members []trust.Entry
	passes  map[string]pass // by credential, for the invited
	ousted  []trust.Member  // revoked, and perhaps still connected
}

// pass lasts until its credential is revoked.
type pass struct {
	valid  context.Context
	revoke context.CancelFunc
}

func newGate(root string, self *trust.Identity, log *slog.Logger) (*gate, error) {
	g := &gate{root: root, self: self, log: log, passes: map[string]pass{}}
	if err := g.reload(); err != nil {
		return nil, err
	}
	g.ousted = nil
	_, err := g.admit(self.Member)
	return g, err
}

// reload reads the root's list of members, which `revoke` and the other nodes change.
func (g *gate) reload() error {
	members, err := trust.Members(g.root)
	if err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.members = members
	for _, entry := range members {
		p, known := g.passes[entry.ID]
		if !known {
			p.valid, p.revoke = context.WithCancel(context.Background())
			g.passes[entry.ID] = p
		}
		if entry.Revoked && p.valid.Err() == nil {
			p.revoke()
			g.ousted = append(g.ousted, entry.Member)
		}
	}
	return nil
}

// admit gives a context that ends when m is revoked.
func (g *gate) admit(m trust.Member) (context.Context, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	p, invited := g.passes[m.ID]
	if !invited {
		return context.Background(), nil
	}
	if p.valid.Err() != nil {
		return nil, fmt.Errorf("the credential %s has been revoked: it needs a new invitation", m.Name)
	}
	return p.valid, nil
}

// accept judges a new connection, by the list as it is on disk this moment.
func (g *gate) accept(m trust.Member) error {
	_ = g.reload() // follow reports a list that cannot be read; the last good one stands
	_, err := g.admit(m)
	return err
}

func (g *gate) acceptNode(m trust.Member) error {
	if err := trust.SchedulerOnly(m); err != nil {
		return err
	}
	return g.accept(m)
}

func (g *gate) admitTransfer(state *tls.ConnectionState) (valid context.Context, module bool, err error) {
	m, err := trust.Peer(state)
	if err == nil {
		valid, err = g.admit(m)
	}
	return valid, m.Part == queue.Module, err
}

// Check implements server.Authentication. It runs after the handshake, so that a refusal reaches the peer in words.
func (g *gate) Check(c server.ClientAuthentication) bool {
	m, err := trust.Peer(c.GetTLSConnectionState())
	if err != nil || g.accept(m) != nil {
		return false
	}
	user := &server.User{Username: m.ID}
	switch m.Part {
	case queue.Module:
		publish, subscribe := queue.ModuleAllowed(m.Name, m.Services)
		user.Permissions = &server.Permissions{
			Publish:   &server.SubjectPermission{Allow: publish},
			Subscribe: &server.SubjectPermission{Allow: append(subscribe, m.Inbox()+".>")},
		}
	case queue.Client:
		user.Permissions = &server.Permissions{Publish: &server.SubjectPermission{Deny: queue.ClientDenied()}}
	}
	c.GetOpts().Username = m.ID // by which oust finds the connection
	c.RegisterUser(user)
	return true
}

// oust ends the connections of those revoked since the last call. It reports whether
// one of them is a node, whose routes the server offers no way to close.
func (g *gate) oust(s *server.Server) (node bool) {
	g.mu.Lock()
	ousted := g.ousted
	g.ousted = nil
	g.mu.Unlock()
	for _, m := range ousted {
		g.log.Info("credential revoked", "name", m.Name)
		node = node || m.Part == queue.Scheduler
		if found, err := s.Connz(&server.ConnzOptions{User: m.ID, Username: true, Limit: 1 << 16}); err == nil {
			for _, conn := range found.Conns {
				_ = s.DisconnectClientByID(conn.Cid) // it has gone by itself
			}
		}
	}
	return node
}

// follow keeps the list of members current, and the same on every node, until ctx ends.
// It fails if this node itself is revoked.
func (g *gate) follow(ctx context.Context, conn *queue.Conn) error {
	conn.OnShared(ctx, queue.Members, func(data []byte) {
		var theirs []trust.Entry
		if json.Unmarshal(data, &theirs) == nil {
			if err := trust.Merge(g.root, theirs); err != nil {
				g.log.Error("cannot store the list of members", "cause", err)
			}
		}
	})
	complained := false
	for pace.Sleep(ctx, 500*time.Millisecond) == nil {
		err := g.reload()
		if err != nil && !complained {
			g.log.Error("cannot read the list of members, so the last good one stands", "cause", err)
		}
		complained = err != nil
		if _, err := g.admit(g.self.Member); err != nil {
			return err
		}
		g.mu.Lock()
		members := g.members
		g.mu.Unlock()
		if data, err := json.Marshal(members); err == nil && len(members) > 0 {
			conn.Share(queue.Members, data) // repeated, so a loss costs only time
		}
	}
	return nil
}
