package queue

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/nats-io/nats.go"
)

// NATS checks what a credential publishes, but not where it has a reply sent, so a module could have the
// server write for it on any subject. Only subjects under "$JS." are refused as a place for replies,
// and so all of ours travel there.
const (
	newsPrefix = "$JS.tcdispatch."
	// storePrefix is the one corner of "$JS." that a stream may listen to. The stream takes it off.
	storePrefix = "$JS.EVENT.tcdispatch."
)

// subscribe passes each message on subject to handle until ctx ends.
func (c *Conn) subscribe(ctx context.Context, subject string, handle nats.MsgHandler) {
	sub, err := c.nc.Subscribe(newsPrefix+subject, func(msg *nats.Msg) {
		msg.Subject = strings.TrimPrefix(msg.Subject, newsPrefix)
		handle(msg)
	})
	if err == nil { // only a closed connection refuses
		context.AfterFunc(ctx, func() { _ = sub.Unsubscribe() })
	}
}

// listen is subscribe for JSON. What does not decode is not ours.
func listen[T any](ctx context.Context, c *Conn, subject string, handle func(subject string, value T)) {
	c.subscribe(ctx, subject, func(msg *nats.Msg) {
		var value T
		if json.Unmarshal(msg.Data, &value) == nil {
			handle(msg.Subject, value)
		}
	})
}

// tell publishes news that is repeated often, so that losing it once costs only time.
func tell[T any](c *Conn, subject string, value T) {
	if data, err := json.Marshal(value); err == nil {
		_ = c.nc.Publish(newsPrefix+subject, data)
	}
}

// answer replies to each ask of subject until ctx ends.
func answer[T any](ctx context.Context, c *Conn, subject string, value func() T) {
	c.subscribe(ctx, subject, func(msg *nats.Msg) {
		if data, err := json.Marshal(value()); err == nil {
			_ = msg.Respond(data) // else the asker's time runs out
		}
	})
}

func ask[T any](ctx context.Context, c *Conn, subject string) (value T, err error) {
	reply, err := c.request(ctx, newsPrefix+subject)
	if err != nil {
		return value, err
	}
	return value, json.Unmarshal(reply.Data, &value)
}

func (c *Conn) request(ctx context.Context, subject string) (*nats.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	reply, err := c.nc.RequestWithContext(ctx, subject, nil)
	return reply, c.away(err)
}

// Topic is what parts of one kind tell each other. A message may be lost.
type Topic string

const (
	// Members is the nodes' lists of who was invited and revoked.
	Members Topic = "members"
	// Records is the lines that the clients add to their consoles' records, in format 1.
	Records Topic = "records.1"
)

// Share sends data to the other connections that have called OnShared.
func (c *Conn) Share(topic Topic, data []byte) {
	_ = c.nc.Publish(newsPrefix+string(topic)+"."+c.instance, data)
}

// OnShared passes on what other connections share, until ctx ends.
func (c *Conn) OnShared(ctx context.Context, topic Topic, handle func(data []byte)) {
	c.subscribe(ctx, string(topic)+".*", func(msg *nats.Msg) {
		if !strings.HasSuffix(msg.Subject, "."+c.instance) {
			handle(msg.Data)
		}
	})
}
