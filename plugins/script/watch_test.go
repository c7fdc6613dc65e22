package script

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func watch(text []byte, chunk int, log io.Writer) *watcher {
	w := newWatcher(ErrorStrings{Errors: []string{"", "ERR", "ab"}, Exclusions: []string{"0 ERR", "ok"}}, log)
	for piece := range slices.Chunk(text, chunk) {
		_, _ = w.Write(piece)
	}
	w.endLine()
	return w
}

func TestEndlessLine(t *testing.T) {
	filler := strings.Repeat(".", 1<<20)
	w := watch([]byte(filler+"x ERR y"+filler), 4093, io.Discard)
	require.NotNil(t, w.found)
	assert.Contains(t, w.found.line, "x ERR y")
	assert.Less(t, len(w.found.line), 2*maxQuote)
	assert.Less(t, cap(w.head)+cap(w.recent), 4*maxLine)
	assert.Nil(t, watch([]byte("ERR"+filler+"ok"), 4093, io.Discard).found, "an exclusion counts anywhere in the line")
}

func TestQuotedLineIsWholeAndMasked(t *testing.T) {
	assert.Equal(t, &match{"ERR", "an ERR with -p=*** given"}, watch([]byte("fine\r\nan ERR with -p=canary given\r\nERR 2\r\n"), 3, io.Discard).found)
}

// However the output is cut into writes, the verdict is that of reading it line by line.
func FuzzWatcher(f *testing.F) {
	f.Add([]byte("0 ERR\nER\nR\nok ab\n"), uint8(1))
	f.Add([]byte("a\nb ERR\nok"), uint8(4))
	f.Fuzz(func(t *testing.T, text []byte, chunk uint8) {
		want := slices.ContainsFunc(strings.Split(string(text), "\n"), func(line string) bool {
			has := func(s string) bool { return strings.Contains(line, s) }
			return (has("ERR") || has("ab")) && !has("0 ERR") && !has("ok")
		})
		var log bytes.Buffer
		require.Equal(t, want, watch(text, int(chunk)+1, &log).found != nil)
		if len(text) < maxLine {
			require.Equal(t, strings.TrimSuffix(string(text), "\n"), strings.TrimSuffix(log.String(), "\n"))
		}
	})
}
