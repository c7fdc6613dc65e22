package client

import (
	"context"
	"log/slog"
	"sync"

	"github.com/tcdispatch/tcdispatch/gateway/logs"
)

// taskLog joins what the client, the module and the translator say of one task. It is
// written out from time to time, so that a short task costs one write.
type taskLog struct {
	c      *Client
	taskID string

	mu      sync.Mutex
	pending []byte
}

// logger writes here, and passes warnings and errors on to the client's own log.
func (t *taskLog) logger() *slog.Logger {
	return slog.New(slog.NewMultiHandler(logs.New(t, slog.LevelInfo).Handler(), troubleOnly{t.c.Log.Handler(), t.taskID}))
}

func (t *taskLog) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending = append(t.pending, text...)
	return len(text), nil
}

func (t *taskLog) flush() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.pending) == 0 {
		return
	}
	if err := t.c.TaskLogs.Append(t.taskID, t.pending); err != nil {
		t.c.Log.Warn("cannot write a task's log", "task", t.taskID, "cause", err)
	}
	t.pending = nil
}

func (t *taskLog) discard() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending = nil
}

type troubleOnly struct {
	slog.Handler
	taskID string
}

func (h troubleOnly) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}

func (h troubleOnly) Handle(ctx context.Context, record slog.Record) error {
	record.AddAttrs(slog.String("task", h.taskID))
	return h.Handler.Handle(ctx, record)
}

func (h troubleOnly) WithAttrs(attrs []slog.Attr) slog.Handler {
	return troubleOnly{h.Handler.WithAttrs(attrs), h.taskID}
}

func (h troubleOnly) WithGroup(name string) slog.Handler {
	return troubleOnly{h.Handler.WithGroup(name), h.taskID}
}
