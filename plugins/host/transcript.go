package host

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

const (
	// A log keeps the start of the output, and its end.
	maxHead = 240 << 10
	maxTail = 64 << 10
	// A line is masked before it is cut, so that no half of a secret shows.
	maxRawLine = 16 << 10
	maxLine    = 8 << 10
)

// transcript writes a job's log: a plugin's output, which it takes by Write, and the runner's own notes.
type transcript struct {
	to io.Writer

	written int
	line    []byte // not ended yet
	// Past maxHead, output is only counted, and its end kept.
	tail     []byte
	overflow int64
}

func (t *transcript) Write(text []byte) (int, error) {
	if t.to == nil {
		return len(text), nil
	}
	var out []byte
	rest := text
	for len(rest) > 0 && t.written+len(out) < maxHead {
		piece, more, ended := bytes.Cut(rest, []byte("\n"))
		t.line, rest = append(t.line, piece[:min(len(piece), maxRawLine-len(t.line))]...), more
		if ended {
			out, t.line = appendLine(out, t.line), t.line[:0]
		}
	}
	t.emit(out)
	t.keep(rest)
	return len(text), nil
}

// appendLine marks a line as the translator's, so that it cannot pass for one of ours.
func appendLine(out, line []byte) []byte {
	text := mask.Line(string(bytes.TrimSuffix(line, []byte("\r"))))
	if len(text) > maxLine {
		text = string(bytes.ToValidUTF8([]byte(text[:maxLine]), nil)) + " [line cut]"
	}
	return append(append(append(out, "| "...), text...), '\n')
}

func (t *transcript) emit(text []byte) {
	if len(text) > 0 {
		t.written += len(text)
		_, _ = t.to.Write(text) // a full log must not fail the work
	}
}

func (t *transcript) keep(text []byte) {
	t.overflow += int64(len(text))
	t.tail = append(t.tail, text...)
	if len(t.tail) > 4*maxTail {
		t.tail = slices.Delete(t.tail, 0, len(t.tail)-maxTail)
	}
}

// endLine ends the last line of a process that did not.
func (t *transcript) endLine() {
	if len(t.line) > 0 {
		_, _ = t.Write([]byte("\n"))
	}
}

func (t *transcript) printf(format string, args ...any) {
	if t.to == nil {
		return
	}
	t.endLine()
	if note := fmt.Sprintf(format, args...); t.written < maxHead {
		t.emit([]byte(mask.Line(note) + "\n"))
	} else {
		t.keep([]byte(mask.Line(note) + "\n"))
	}
}

// close writes the end of the output, if that was held back.
func (t *transcript) close() {
	t.endLine()
	if t.overflow == 0 {
		return
	}
	tail := t.tail[max(0, len(t.tail)-maxTail):]
	var out []byte
	if t.overflow > int64(len(tail)) {
		_, tail, _ = bytes.Cut(tail, []byte("\n"))
		out = fmt.Appendf(out, "[%d bytes of output left out]\n", t.overflow-int64(len(tail)))
	}
	for line := range bytes.Lines(tail) {
		out = appendLine(out, bytes.TrimSuffix(line, []byte("\n")))
	}
	t.emit(out)
}
