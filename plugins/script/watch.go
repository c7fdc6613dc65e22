package script

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

const (
	// maxLine is how much of one line is logged.
	maxLine = 8 << 10
	// maxQuote is how much of one line stands in a failure's reason.
	maxQuote = 400
)

// watcher looks for error strings in one stream, in constant memory, and passes on whole lines.
type watcher struct {
	errors, exclusions [][]byte
	log                io.Writer
	// overlap is how much of a line must be kept to find a string that two writes share.
	overlap int

	// The line that has not ended yet.
	head, recent []byte
	length       int
	suspect      *match
	excluded     bool

	// found is the first match in a line with no exclusion.
	found *match
	// last is the start of the last line that was not blank.
	last []byte
}

type match struct{ errorString, line string }

func newWatcher(lists ErrorStrings, log io.Writer) *watcher {
	w := &watcher{log: log}
	needles := func(list []string) (out [][]byte) {
		for _, s := range list {
			if s != "" {
				out, w.overlap = append(out, []byte(s)), max(w.overlap, len(s)+maxQuote/2)
			}
		}
		return out
	}
	w.errors, w.exclusions = needles(lists.Errors), needles(lists.Exclusions)
	return w
}

func (w *watcher) Write(text []byte) (int, error) {
	rest := text
	if end := bytes.IndexByte(rest, '\n'); end >= 0 && w.length > 0 {
		w.extend(rest[:end])
		w.endLine()
		rest = rest[end+1:]
	}
	whole := bytes.LastIndexByte(rest, '\n') + 1
	w.lines(rest[:whole])
	w.extend(rest[whole:])
	return len(text), nil
}

// lines takes whole lines. Nearly always they hold no error string, and need not be taken apart.
func (w *watcher) lines(text []byte) {
	if len(text) == 0 {
		return
	}
	_, _ = w.log.Write(text)
	if trimmed := bytes.TrimSpace(text); len(trimmed) > 0 {
		w.remember(trimmed[bytes.LastIndexByte(trimmed, '\n')+1:])
	}
	if w.found != nil || !holdsAny(text, w.errors) {
		return
	}
	for line := range bytes.Lines(text) {
		if !holdsAny(line, w.exclusions) {
			if w.found = w.search(line, false); w.found != nil {
				return
			}
		}
	}
}

// extend takes a piece of the current line.
func (w *watcher) extend(piece []byte) {
	w.head = append(w.head, piece[:min(len(piece), maxLine-len(w.head))]...)
	w.length += len(piece)
	if w.found != nil || w.excluded || len(w.errors) == 0 {
		return
	}
	w.recent = append(w.recent, piece...)
	w.excluded = holdsAny(w.recent, w.exclusions)
	if w.suspect == nil {
		w.suspect = w.search(w.recent, w.length > len(w.recent))
	}
	w.recent = slices.Delete(w.recent, 0, max(0, len(w.recent)-w.overlap))
}

// endLine judges the current line. Call it at the stream's end too.
func (w *watcher) endLine() {
	if w.length == 0 {
		return
	}
	if w.suspect != nil && !w.excluded {
		// The rest of the line may have come after the match.
		if w.found = w.search(w.head, false); w.found == nil {
			w.found = w.suspect
		}
	}
	w.remember(w.head)
	_, _ = w.log.Write(append(w.head, '\n'))
	w.head, w.recent, w.length, w.suspect, w.excluded = w.head[:0], w.recent[:0], 0, nil, false
}

func (w *watcher) remember(line []byte) {
	if line = bytes.TrimSpace(line); len(line) > 0 {
		w.last = append(w.last[:0], line[:min(len(line), maxLine)]...)
	}
}

// search finds an error string in a line, or in a piece that is cut from one.
func (w *watcher) search(line []byte, cut bool) *match {
	for _, needle := range w.errors {
		if bytes.Contains(line, needle) {
			return &match{string(needle), quote(line, needle, cut)}
		}
	}
	return nil
}

func holdsAny(text []byte, needles [][]byte) bool {
	return slices.ContainsFunc(needles, func(needle []byte) bool { return bytes.Contains(text, needle) })
}

// quote gives the part of a line around needle. It masks first, since a cut could part a secret from its name.
func quote(line, needle []byte, cut bool) string {
	text := mask.String(string(bytes.TrimSpace(line)))
	from := 0
	if len(text) > maxQuote {
		from = max(0, strings.Index(text, string(needle))-maxQuote/2)
	}
	to := min(len(text), from+maxQuote+len(needle))
	quoted := text[from:to]
	if cut || from > 0 {
		quoted = "..." + quoted
	}
	if to < len(text) {
		quoted += "..."
	}
	return mask.Line(quoted)
}
