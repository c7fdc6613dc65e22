//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/requester"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// The test binary is its own bundled plugin, as the real one is.
func TestMain(m *testing.M) {
	if plugins.Hosted() {
		main()
	}
	m.Run()
}

func TestPluginCommands(t *testing.T) {
	root := t.TempDir()
	t.Setenv("TMPDIR", root)
	t.Chdir(root)
	require.NoError(t, os.MkdirAll(filepath.Dir(config.TranslatorsFile), 0o700))
	for name, text := range map[string]string{
		"good.txt": "hello\n",
		"bad.txt":  "an error\n",
		"upper.sh": `tr a-z A-Z < "$1" | tee "$2"`,
		config.TranslatorsFile: `<Translators>
			<A provider="ACME" service="upper" isactive="true">
				<SysExecutable name="sh"/><TransExecutable dir="." name="upper.sh"/>
				<Options><Option name="inputpath"/><Option name="outputpath"/><Option name="clientoption" optionkey="mode" string="-mode="/></Options>
				<FileExtensions><OutputExtensions><OutputExtension extension=".txt"/></OutputExtensions></FileExtensions>
				<TransErrorStrings><TransInputStream string="ERROR"/></TransErrorStrings>
			</A>
			<B provider="ACME" service="typo" isactive="true" plugin="tozip"/>
			<C provider="ACME" service="off"/>
		</Translators>`,
	} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	plugin := func(status int, args ...string) string {
		t.Helper()
		var stdout, stderr strings.Builder
		require.Equal(t, status, execute(t.Context(), append([]string{"--root", root, "plugin"}, args...), &stdout, &stderr), stderr.String())
		return stdout.String()
	}
	content := func(name string) string {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		return string(text)
	}

	assert.Regexp(t, `ACME/upper +active +script .*\nACME/typo +broken .*\nACME/off +inactive`, plugin(0, "list"))
	assert.Regexp(t, `^\| \$ \S*sh \S+/upper.sh \S+/input/good.txt \S+/result/good.txt -mode=slow\n\| HELLO\nVerdict: COMPLETE .*\nResult: out/good.txt\n$`,
		plugin(0, "run", "ACME/upper", "good.txt", "--arg", "mode=slow", "--out", "out"))
	assert.Equal(t, "HELLO\n", content("out/good.txt"))

	plugin(1, "run", "ACME/upper", "good.txt", "--out", ".")
	assert.Equal(t, "hello\n", content("good.txt"), "a result never overwrites its input")

	var run requester.Verdict
	require.NoError(t, json.Unmarshal([]byte(plugin(1, "run", "ACME/upper", "bad.txt", "--json")), &run))
	assert.EqualValues(t, "TERMINAL", run.State)
	assert.Contains(t, run.Reason, `"ERROR" on standard output, in the line: AN ERROR`)
	assert.Contains(t, plugin(1, "run", "ACME/typo", "good.txt"), `no bundled plugin is named "tozip"`)
	plugin(2, "run", "upper", "good.txt")
}
