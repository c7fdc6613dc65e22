// Package queue is what the parts of an installation say to each other through
// the scheduler: tasks and their reports, licence seats, who is alive, and the
// operator's controls. It knows every subject and stream; no other package does.
package queue

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// callTimeout bounds one exchange with the scheduler. A healthy one answers in under a millisecond.
const callTimeout = 3 * time.Second

// ErrAway wraps every failure to get an answer from the scheduler.
var ErrAway = errors.New("the scheduler is away")

// Conn is one part's connection to the scheduler.
type Conn struct {
	nc       *nats.Conn
	js       jetstream.JetStream
	name     string // of the credential
	instance string
	addrs    []string
	services []request.Service // that the credential is limited to, if any

	connectedAt atomic.Pointer[time.Time]
	lastError   atomic.Pointer[error]
	reconnected pace.Bell
	controls    atomic.Pointer[Controls]
	consumers   sync.Map // name to jetstream.Consumer
	roster      roster
}

// Connect returns after one try, and keeps trying to reach one of addrs (host:port) until Close.
// inbox is the credential's private reply prefix, name its name, and services its limit.
func Connect(addrs []string, config *tls.Config, inbox, name string, services ...request.Service) (*Conn, error) {
	c := &Conn{name: name, instance: NewID(), addrs: addrs, services: services, reconnected: pace.NewBell()}
	tried := pace.NewBell()
	connected := func(*nats.Conn) {
		tried.Ring()
		c.connectedAt.Store(new(time.Now()))
		c.lastError.Store(nil)
		c.consumers.Clear() // the store may be a new one
		c.reconnected.Ring()
	}
	failed := func(_ *nats.Conn, err error) {
		if errors.Is(err, nats.ErrAuthorization) {
			err = fmt.Errorf("it refuses the credential %s, which has been revoked: invite this machine again (%w)", name, err)
		}
		if err != nil {
			c.lastError.Store(&err)
			tried.Ring()
		}
	}
	var err error
	c.nc, err = nats.Connect("tls://"+strings.Join(addrs, ",tls://"),
		nats.Name(name), nats.Secure(config), nats.CustomInboxPrefix(inbox),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.CustomReconnectDelay(func(tries int) time.Duration {
			return min(time.Duration(tries)*10*time.Millisecond, 500*time.Millisecond)
		}),
		// A heartbeat that waited in a buffer would be a lie when it arrived.
		nats.ReconnectBufSize(-1),
		nats.Timeout(4*time.Second), nats.PingInterval(2*time.Second), nats.MaxPingsOutstanding(3),
		nats.ConnectHandler(connected), nats.ReconnectHandler(connected),
		nats.DisconnectErrHandler(failed), nats.ReconnectErrHandler(failed),
		nats.ErrorHandler(func(nc *nats.Conn, _ *nats.Subscription, err error) { failed(nc, err) }))
	if err != nil {
		return nil, fmt.Errorf("connect to the scheduler: %w", err)
	}
	// Why the first try failed comes by a callback, and a command asks Away at once.
	_ = tried.Wait(context.Background(), callTimeout)
	if c.js, err = jetstream.New(c.nc, jetstream.WithDefaultTimeout(callTimeout)); err != nil {
		c.nc.Close()
		return nil, fmt.Errorf("connect to the scheduler: %w", err)
	}
	return c, nil
}

// Close sends what is buffered and disconnects.
func (c *Conn) Close() {
	if c.nc.IsConnected() {
		_ = c.nc.FlushTimeout(time.Second) // goodbyes and acknowledgements only save time
	}
	c.nc.Close()
}

// Instance tells this connection from every other, past and future.
func (c *Conn) Instance() string { return c.instance }

// JetStream is for a client's own streams, such as the console's records.
func (c *Conn) JetStream() jetstream.JetStream { return c.js }

// Away says why the scheduler cannot be reached, or is nil.
func (c *Conn) Away() error {
	if c.nc.IsConnected() {
		return nil
	}
	cause := errors.New("not connected")
	if last := c.lastError.Load(); last != nil {
		cause = *last
	}
	return fmt.Errorf("%w (%s): %w", ErrAway, strings.Join(c.addrs, ", "), cause)
}

// MayRun reports whether the credential lets a module take tasks of service.
func (c *Conn) MayRun(service request.Service) bool {
	return len(c.services) == 0 || slices.Contains(c.services, service)
}

// away explains a failed exchange by the state of the connection, where that is the cause.
func (c *Conn) away(err error) error {
	if err == nil {
		return nil
	}
	if away := c.Away(); away != nil {
		return away
	}
	return fmt.Errorf("%w: %w", ErrAway, err)
}

// NewID makes an identifier of 60 random bits, safe in subjects and file names.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }
