package queue

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// MaxPriority is the highest priority; the lowest is 0.
const MaxPriority = 3

const (
	// A silent module's task is offered again after its lane's wait, and moves
	// once its report has then stood still for takeoverWatch.
	plainWait     = 5 * time.Second
	exclusiveWait = 38 * time.Second
	takeoverWatch = 3 * time.Second

	// seatWait outlasts the 35 s after which a plugin kills a task that nobody confirms, and the 3 s that the
	// killing may take. A licensed task is watched only once it has its seat, so both must fit in 45 s.
	seatWait = exclusiveWait + time.Second
)

// Lane is one line of waiting tasks. JetStream has no message priority, so each lane is a consumer.
type Lane struct {
	Service  request.Service `json:"service"`
	Priority int             `json:"priority"`
	// Exclusive tasks (licensed or direct) must never run twice at once, so they move late.
	Exclusive bool `json:"exclusive,omitempty"`
}

// digest makes any text one token of a subject or of a consumer's name.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

func serviceToken(s request.Service) string { return digest(s.Provider, s.Name) }

func (l Lane) token() string {
	if l.Exclusive {
		return fmt.Sprint("x", l.Priority)
	}
	return fmt.Sprint("p", l.Priority)
}

func (l Lane) consumer() string { return serviceToken(l.Service) + "-" + l.token() }

func (l Lane) wait() time.Duration {
	if l.Exclusive {
		return exclusiveWait
	}
	return plainWait
}

// open makes sure that the lane exists. Lanes are made on first use, so that
// hundreds of services cost nothing at start-up.
func (c *Conn) open(ctx context.Context, l Lane) error {
	if _, ok := c.consumers.Load(l.consumer()); ok {
		return nil
	}
	consumer, err := c.js.CreateOrUpdateConsumer(ctx, taskStream, jetstream.ConsumerConfig{
		Durable:       l.consumer(),
		Description:   l.Service.String(),
		FilterSubject: "task." + serviceToken(l.Service) + ".*." + l.token() + ".*",
		AckPolicy:     jetstream.AckExplicitPolicy,
		AckWait:       l.wait(),
		MaxAckPending: -1,
	})
	if err != nil {
		return c.away(err)
	}
	c.consumers.Store(l.consumer(), consumer)
	return nil
}

const wakePrefix = "wake."

// Wake is a client's word to the modules of a service.
type Wake struct {
	Lane Lane `json:"lane"`
	// Withdrawn, if set, is a claim whose task is no longer wanted: its module need not wait for a heartbeat to learn that.
	Withdrawn string `json:"withdrawn,omitempty"`
}

// Wake tells the modules that a lane may hold a task. They fetch only from lanes
// that they were told of, so a client repeats this for as long as it waits.
func (c *Conn) Wake(l Lane) { tell(c, wakePrefix+serviceToken(l.Service), Wake{Lane: l}) }

// OnWake calls handle for each Wake of service, until ctx ends.
func (c *Conn) OnWake(ctx context.Context, service request.Service, handle func(Wake)) {
	listen(ctx, c, wakePrefix+serviceToken(service), func(_ string, w Wake) {
		if w.Lane.Service == service {
			handle(w)
		}
	})
}
