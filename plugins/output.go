package plugins

import (
	"bufio"
	"bytes"
	"io"
	"log/slog"
	"os"
	"slices"

	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

const (
	maxChunk = 64 << 10
	// flushMark ends a line that is written to the pipe only to be seen coming out of it.
	flushMark = "\x00tcdispatch flush\n"
)

// These are the streams that the program started with, which any logger made before [Serve] still holds.
var stdout, stderr = os.Stdout, os.Stderr

// output sends a step's text to the host, which masks and bounds it.
type output struct {
	send     func(*wire.ToHost)
	log      *slog.Logger
	pipe     *os.File
	replaced [2]os.File // held, or the collector would close descriptors 1 and 2
	flushed  chan struct{}
}

// captureOutput takes over standard output and error. go-plugin would forward them on a stream
// of their own, where a task's last lines could arrive after its end, and land in the next task's log.
func captureOutput(send func(*wire.ToHost)) (*output, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o := &output{send: send, pipe: w, flushed: make(chan struct{}, 1)}
	o.log = slog.New(slog.NewTextHandler(o, &slog.HandlerOptions{ReplaceAttr: brief}))
	os.Stdout, os.Stderr = w, w
	o.replaced = [2]os.File{*stdout, *stderr}
	*stdout, *stderr = *w, *w
	go o.forward(r)
	return o, nil
}

// brief leaves out what a task's log has no use for.
func brief(groups []string, a slog.Attr) slog.Attr {
	if len(groups) == 0 && (a.Key == slog.TimeKey || a.Key == slog.LevelKey && a.Value.String() == "INFO") {
		return slog.Attr{}
	}
	return a
}

// Write hides the secrets that only this process knows, such as a direct translator's password.
func (o *output) Write(text []byte) (int, error) {
	for chunk := range slices.Chunk([]byte(mask.Known(string(text))), maxChunk) {
		o.send(&wire.ToHost{Message: &wire.ToHost_Output{Output: chunk}})
	}
	return len(text), nil
}

func (o *output) forward(pipe io.Reader) {
	lines := bufio.NewReaderSize(pipe, maxChunk)
	for {
		line, err := lines.ReadSlice('\n')
		if string(line) == flushMark {
			o.flushed <- struct{}{}
		} else if len(bytes.TrimSpace(line)) > 0 {
			_, _ = o.Write(line)
		}
		if err != nil && len(line) == 0 {
			close(o.flushed)
			return
		}
	}
}

// flush returns when all that was printed so far has been sent.
func (o *output) flush() {
	if _, err := o.pipe.WriteString("\n" + flushMark); err == nil {
		<-o.flushed
	}
}
