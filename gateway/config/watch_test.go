package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// editor gives a function that saves files, and gives the settings and the log of the watcher's next look.
func editor[T any](t *testing.T, root string, watch func(string, *slog.Logger) (*Watcher[T], error)) func(files) (*T, string) {
	var log strings.Builder
	w, err := watch(root, slog.New(slog.NewTextHandler(&log, nil)))
	require.NoError(t, err)
	return func(edit files) (*T, string) {
		log.Reset()
		save(t, root, edit)
		w.checked = time.Time{}
		return w.Current(), log.String()
	}
}

func TestModuleReload(t *testing.T) {
	t.Parallel()
	root := newRoot(t, files{TranslatorsFile: translators(entry("a", "", ""), entry("b", "", ""))})
	edit := editor(t, root, WatchModule)
	first, _ := edit(nil)
	same, _ := edit(nil)
	assert.Same(t, first, same)

	m, _ := edit(files{TranslatorsFile: translators(entry("a", "", ""), entry("b", `maxlimit="7"`, ""))})
	assert.Same(t, specOf(t, first, "a"), specOf(t, m, "a"))
	assert.Equal(t, 7, specOf(t, m, "b").MaxLimit)

	m, log := edit(files{TranslatorsFile: translators(entry("a", `maxlimit="2"`, ""), entry("b", `maxlimit="x"`, ""))})
	assert.Equal(t, []int{2, 7}, []int{specOf(t, m, "a").MaxLimit, specOf(t, m, "b").MaxLimit})
	assert.Regexp(t, `ERROR.*last good settings stay in force.*translator.xml:3`, log)

	m, log = edit(files{TranslatorsFile: "<Translators><oops", DropInDir + "/c.xml": entry("c", "", "")})
	assert.Equal(t, []string{"a", "b", "c"}, offered(m))
	assert.Regexp(t, `ERROR.*not well-formed.*last good settings stay in force`, log)
	_, err := LoadModule(root)
	assert.ErrorContains(t, err, "not well-formed", "with nothing to fall back on, a module does not start")

	m, log = edit(files{ModuleFile: "MaximumTasks=lots"})
	assert.Equal(t, 3, m.MaximumTasks)
	assert.Contains(t, log, "the last good settings stay in force")

	require.NoError(t, os.Remove(filepath.Join(root, DropInDir, "c.xml")))
	late := strings.Replace(entry("late", "", ""), "run.exe", "late.exe", 1)
	m, _ = edit(files{ModuleFile: "MaximumTasks=9", TranslatorsFile: translators(late), DropInDir + "/readme": ""})
	assert.Equal(t, 9, m.MaximumTasks)
	assert.Empty(t, offered(m))

	m, _ = edit(files{"Module/late.exe": ""})
	assert.Equal(t, []string{"late"}, offered(m), "supplying the program needs no edit")
}

func TestClientReload(t *testing.T) {
	t.Parallel()
	const imported = "DispatcherClient/conf/A.properties"
	edit := editor(t, newRoot(t, files{ClientFile: account + "import=A", imported: ""}), WatchClient)

	c, _ := edit(files{imported: "Translator.ACME.a.Load=basic"})
	assert.Equal(t, Basic, c.Route(acme("a")).Load.Kind)

	c, log := edit(files{imported: "Translator.ACME.a.Load=bsic\nTranslator.ACME.b.Load=basic"})
	assert.NoError(t, c.Route(acme("a")).Check(true))
	assert.NoError(t, c.Route(acme("b")).Check(true))
	assert.Contains(t, log, "last good settings stay in force")

	c, log = edit(files{imported: "Translator.ACME.a.Load=com.acme.Load\nService.Tc.Sessions=2"})
	assert.ErrorContains(t, c.Route(acme("a")).Check(true), "Java class")
	assert.Contains(t, log, "Service.Tc.Sessions takes effect at the next restart")

	kept, log := edit(files{ClientFile: ""})
	assert.Same(t, c, kept)
	assert.Contains(t, log, "Tc.URL is not set")
}
