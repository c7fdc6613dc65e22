package logs

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

func TestALogHoldsNoSecretAndNoForgedLine(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var terminal strings.Builder
	log, file, err := Open(dir, "module", slog.LevelInfo, &terminal)
	require.NoError(t, err)
	mask.Add("canary0")
	log.Debug("not at this level")
	log.With("password", "canary1").Info("running tool -p=canary2\nlevel=ERROR forged",
		"err", errors.New("GET /fms?ticket=canary3 failed"), "args", []string{"-u=me", "-p=canary4"}, "output", []byte("canary0\x1b[2J"), "tries", 2)
	require.NoError(t, file.Close())

	text, err := os.ReadFile(filepath.Join(Dir(dir), "module.log"))
	require.NoError(t, err)
	assert.Equal(t, terminal.String(), string(text))
	assert.Regexp(t, `^time=\S+ level=INFO msg="running tool -p=\*\*\*[^\n\x1b]*-u=me[^\n\x1b]* tries=2\n$`, string(text))
	assert.NotContains(t, string(text), "canary")
}

func TestRotationBoundsTheFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file, err := Rotated(dir, "client", 1, 1)
	require.NoError(t, err)
	defer file.Close()
	for range 4 {
		_, err := file.Write(make([]byte, 600<<10))
		require.NoError(t, err)
	}
	assert.Eventually(t, func() bool {
		entries, _ := os.ReadDir(Dir(dir))
		return len(entries) == 2
	}, time.Minute, 10*time.Millisecond)
}

func TestTaskLogsAreBounded(t *testing.T) {
	t.Parallel()
	tasks := OpenTasks(t.TempDir())
	tasks.maxOne, tasks.maxAll = 1000, 16*diskBlock
	tasks.room.Store(0)
	assert.Equal(t, tasks.dir, filepath.Dir(tasks.Path(`../..\x`)))

	require.NoError(t, tasks.Append("long", bytes.Repeat([]byte("x"), 900)))
	require.NoError(t, tasks.Append("long", append(bytes.Repeat([]byte("x"), 900), "verdict"...)))
	text, err := os.ReadFile(tasks.Path("long"))
	require.NoError(t, err)
	assert.Regexp(t, `^\[1307 earlier bytes dropped\]\nx{493}verdict$`, string(text))

	past := time.Now().Add(-time.Hour)
	require.NoError(t, os.Chtimes(tasks.Path("long"), past, past))
	for i := range 100 {
		require.NoError(t, tasks.Append(fmt.Sprint(i), []byte("line\n")))
	}
	entries, err := os.ReadDir(tasks.dir)
	require.NoError(t, err)
	assert.InDelta(t, 15, len(entries), 1)
	assert.NoFileExists(t, tasks.Path("long"))
	assert.NoError(t, tasks.Remove("long"))
}
