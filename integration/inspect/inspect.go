// Package inspect lets tests run a translator function on some files, and read what translators make.
package inspect

import (
	"bytes"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// Run is the input of one run.
type Run struct {
	// Name and Content are the main file. Others lie beside it.
	Name, Content             string
	Others, Options, Settings map[string]string
}

// Translate calls a translator in this process, and gives its result files by name.
func (r Run) Translate(t testing.TB, translate plugins.TranslateFunc) (map[string]string, error) {
	t.Helper()
	source := t.TempDir()
	task := &plugins.Task{
		Dir: filepath.Dir(source), Input: filepath.Join(source, r.Name), ResultDir: t.TempDir(),
		Options: r.Options, Settings: r.Settings, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
	require.NoError(t, os.WriteFile(task.Input, []byte(r.Content), 0o644))
	task.Inputs = []string{task.Input}
	for _, name := range slices.Sorted(maps.Keys(r.Others)) {
		require.NoError(t, os.WriteFile(filepath.Join(source, name), []byte(r.Others[name]), 0o644))
		if name != r.Name {
			task.Inputs = append(task.Inputs, filepath.Join(source, name))
		}
	}
	if err := translate(t.Context(), task); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(task.ResultDir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		files[entry.Name()] = File(t, filepath.Join(task.ResultDir, entry.Name()))
	}
	return files, nil
}

// File gives a file's content.
func File(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// Need is harness.Need for programs, or absolute paths, that Debian's packages bring.
func Need(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		_, err := exec.LookPath(name)
		if filepath.IsAbs(name) {
			_, err = os.Stat(name)
		}
		harness.Need(t, name+" (see .ci/packages)", err)
	}
}

// Pages gives the text of each page as Poppler reads it, which must be without complaint.
func Pages(t testing.TB, pdf string) []string {
	t.Helper()
	Need(t, "pdftotext")
	var complaints bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "pdftotext", "-layout", "-fixed", "5.418", "-enc", "UTF-8", "-", "-")
	cmd.Stdin, cmd.Stderr = strings.NewReader(pdf), &complaints
	text, err := cmd.Output()
	require.Empty(t, complaints.String())
	require.NoError(t, err)
	return strings.Split(strings.TrimSuffix(string(text), "\f"), "\f")
}
