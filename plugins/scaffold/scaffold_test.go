package scaffold_test

import (
	"go/format"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"

	"github.com/tcdispatch/tcdispatch/plugins/scaffold"
)

// That the projects build, pass their tests and translate is shown in integration/tutorials.

func read(t *testing.T, path ...string) []byte {
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return text
}

func TestTranslatorsAreShortAndFormatted(t *testing.T) {
	t.Parallel()
	for kind, limit := range map[string]int{"indirect": 30, "direct": 40} {
		dir := t.TempDir()
		_, err := scaffold.Write(dir, scaffold.Options{Name: "my-one", Provider: "ACME", Kind: kind})
		require.NoError(t, err)
		assert.LessOrEqual(t, strings.Count(string(read(t, dir, "my-one", "main.go")), "\n"), limit)
		for _, name := range []string{"main.go", "main_test.go"} {
			formatted, err := format.Source(read(t, dir, "my-one", name))
			require.NoError(t, err)
			assert.Equal(t, string(formatted), string(read(t, dir, "my-one", name)))
		}
	}
}

func TestCloneMayHaveAnyName(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sdk := filepath.Join(dir, `my "clone" 克隆`)
	require.NoError(t, os.Mkdir(sdk, 0o700))
	for _, name := range []string{"go.mod", "go.sum"} {
		require.NoError(t, os.WriteFile(filepath.Join(sdk, name), read(t, "..", "..", name), 0o600))
	}
	_, err := scaffold.Write(dir, scaffold.Options{Name: "one", Provider: "ACME", Kind: "direct", SDK: sdk})
	require.NoError(t, err)
	mod, err := modfile.Parse("go.mod", read(t, dir, "one", "go.mod"), nil)
	require.NoError(t, err)
	assert.Equal(t, filepath.ToSlash(sdk), mod.Replace[0].New.Path)
}

func TestRefusalsWriteNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "there"), 0o700))
	for reason, o := range map[string]scaffold.Options{
		`name "../up"`:    {Name: "../up", Provider: "ACME", Kind: "script"},
		"has another use": {Name: "test", Provider: "ACME", Kind: "script"},
		`provider "A.B"`:  {Name: "one", Provider: "A.B", Kind: "script"},
		`not "java"`:      {Name: "one", Provider: "ACME", Kind: "java"},
		"--sdk must name": {Name: "one", Provider: "ACME", Kind: "direct", SDK: dir},
		"exists already":  {Name: "there", Provider: "ACME", Kind: "script"},
	} {
		_, err := scaffold.Write(dir, o)
		require.ErrorContains(t, err, reason)
	}
	entries, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(dir, "there")}, entries)
}
