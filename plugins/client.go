package plugins

import (
	"context"
	"encoding/json"
	"path/filepath"
	"sync"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
)

// client is a step's soa.Caller and fms.Mover. It asks the host, which holds the sessions.
type client struct {
	send func(*wire.ToHost)

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan *wire.Answer
	hungUp  bool
}

var errHostGone = &soa.Error{Kind: soa.ErrAway, Message: "the client that ran this step is gone"}

func (c *client) Call(ctx context.Context, call soa.Call) (json.RawMessage, error) {
	text, err := json.Marshal(call)
	if err != nil {
		return nil, err
	}
	return c.ask(ctx, &wire.Ask{What: &wire.Ask_CallJson{CallJson: text}})
}

func (c *client) Download(ctx context.Context, ticket, path string, size int64) error {
	path, err := filepath.Abs(path)
	if err == nil {
		_, err = c.ask(ctx, &wire.Ask{What: &wire.Ask_Download{Download: &wire.Move{Ticket: ticket, Path: []byte(path), Size: size}}})
	}
	return err
}

func (c *client) Upload(ctx context.Context, ticket, path string) error {
	path, err := filepath.Abs(path)
	if err == nil {
		_, err = c.ask(ctx, &wire.Ask{What: &wire.Ask_Upload{Upload: &wire.Move{Ticket: ticket, Path: []byte(path)}}})
	}
	return err
}

func (c *client) RollBack(ctx context.Context, ticket string) error {
	_, err := c.ask(ctx, &wire.Ask{What: &wire.Ask_RollBack{RollBack: ticket}})
	return err
}

// ask waits for the answer even after ctx ends, since only the host knows whether a write was sent.
func (c *client) ask(ctx context.Context, ask *wire.Ask) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	answered := make(chan *wire.Answer, 1)
	if ask.Id = c.expect(answered); ask.Id == 0 {
		return nil, errHostGone
	}
	c.send(&wire.ToHost{Message: &wire.ToHost_Ask{Ask: ask}})
	defer context.AfterFunc(ctx, func() { c.send(&wire.ToHost{Message: &wire.ToHost_Abandon{Abandon: ask.Id}}) })()
	answer, ok := <-answered
	if !ok {
		return nil, errHostGone
	}
	if answer.ErrorJson == nil {
		return answer.Json, nil
	}
	failure := new(soa.Error)
	if err := json.Unmarshal(answer.ErrorJson, failure); err != nil {
		return nil, err
	}
	if failure.Kind == "" && failure.Codes == nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, failure
}

// expect gives a new id, or zero if no answer can come.
func (c *client) expect(answered chan *wire.Answer) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hungUp {
		return 0
	}
	if c.waiting == nil {
		c.waiting = map[uint64]chan *wire.Answer{}
	}
	c.lastID++
	c.waiting[c.lastID] = answered
	return c.lastID
}

func (c *client) answer(answer *wire.Answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answered, ok := c.waiting[answer.Id]; ok {
		delete(c.waiting, answer.Id)
		answered <- answer
	}
}

func (c *client) hangUp() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hungUp = true
	for _, answered := range c.waiting {
		close(answered)
	}
}
