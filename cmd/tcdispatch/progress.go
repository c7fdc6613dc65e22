package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// progress tells someone who waits what is going on: in lines and, on a terminal, with a bar under them.
type progress struct {
	w        io.Writer
	terminal bool

	mu      sync.Mutex
	current *progressbar.ProgressBar
}

func newProgress(cmd *cobra.Command) *progress {
	w := cmd.ErrOrStderr()
	file, isFile := w.(*os.File)
	return &progress{w: w, terminal: isFile && term.IsTerminal(int(file.Fd()))}
}

func (p *progress) bar(label string, fraction float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.terminal {
		return
	}
	if p.current == nil {
		p.current = progressbar.NewOptions(1000, progressbar.OptionSetWriter(p.w), progressbar.OptionSetWidth(30),
			progressbar.OptionSetPredictTime(false), progressbar.OptionThrottle(50*time.Millisecond))
	}
	p.current.Describe(mask.Line(label))
	_ = p.current.Set(int(fraction * 1000)) // only a broken terminal refuses
}

func (p *progress) transfer(done, total int64) {
	p.bar("uploading", float64(done)/float64(max(total, 1)))
}

func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil {
		_ = p.current.Clear()
		p.current = nil
	}
}

func (p *progress) line(format string, args ...any) {
	p.clear()
	fmt.Fprintln(p.w, mask.Line(fmt.Sprintf(format, args...)))
}

func (p *progress) state(r request.Request) {
	if reason := r.Reason(); reason != "" && r.State != request.Terminal {
		p.line("%s %s: %s", r.TaskID, r.State, reason)
	} else {
		p.line("%s %s", r.TaskID, r.State)
	}
}

func (p *progress) results(paths []string) {
	if len(paths) == 0 {
		p.line("the request stored no new file")
	}
	for _, path := range paths {
		p.line("saved %s", path)
	}
}
