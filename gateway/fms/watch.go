package fms

import (
	"context"
	"fmt"
	"io"
	"time"
)

type progressKey struct{}

// WithProgress returns a context whose transfers report the bytes done so far. They start again from 0 if the
// transfer does. The total is negative if it is unknown.
func WithProgress(ctx context.Context, report func(done, total int64)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// watch ends an attempt that makes no progress. An overall deadline would cut off large files instead.
type watch struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	stall  time.Duration
}

func newWatch(ctx context.Context, stall time.Duration) *watch {
	w := &watch{stall: stall}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(stall, func() { w.cancel(fmt.Errorf("no progress for %v", stall)) })
	return w
}

func (w *watch) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

func (w *watch) meter(r io.Reader, total int64) *meter {
	report, _ := w.ctx.Value(progressKey{}).(func(done, total int64))
	return &meter{r: r, watch: w, total: total, report: report}
}

// meter counts a file's bytes as progress, and tells the reader's errors from the writer's.
type meter struct {
	r           io.Reader
	watch       *watch
	done, total int64
	report      func(done, total int64)
	err         error
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	if n > 0 {
		m.done += int64(n)
		m.watch.timer.Reset(m.watch.stall)
		if m.report != nil {
			m.report(m.done, m.total)
		}
	}
	if err != io.EOF {
		m.err = err
	}
	return n, err
}
