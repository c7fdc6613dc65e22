package config

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/host"
)

const account = "Tc.URL=http://tc:7001/tc\nService.Tc.User=dcproxy\n"

type files map[string]string

// newRoot has a blank in its path, and the programs Module/run.sh and Module/run.exe.
func newRoot(t testing.TB, content files) string {
	root := filepath.Join(t.TempDir(), "the root")
	all := files{"Module/run.sh": "#!/bin/sh\n", "Module/run.exe": ""}
	maps.Copy(all, content)
	save(t, root, all)
	return root
}

// save dates its files in the past, so that a Watcher need not wait for them to settle.
func save(t testing.TB, root string, content files) {
	for name, text := range content {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o755))
		past := time.Now().Add(-time.Minute)
		require.NoError(t, os.Chtimes(path, past, past))
		require.NoError(t, os.Chtimes(filepath.Dir(path), past, past))
	}
}

func acme(name string) request.Service { return request.Service{Provider: "ACME", Name: name} }

// entry is an active translator of ACME that runs Module/run.exe.
func entry(name, attributes, children string) string {
	return `<T provider="ACME" service="` + name + `" isactive="true" ` + attributes + `>` +
		`<TransExecutable dir="&MODULEBASE;" name="run.exe"/>` + children + "</T>\n"
}

func translators(entries ...string) string {
	return "<Translators>\n" + strings.Join(entries, "") + "</Translators>\n"
}

func offered(m *Module) (names []string) {
	for _, spec := range m.Translators {
		names = append(names, spec.Service.Name)
	}
	return names
}

func specOf(t *testing.T, m *Module, name string) *host.Spec {
	t.Helper()
	spec, err := m.Translator(acme(name))
	require.NoError(t, err)
	return spec
}

func joined(problems []Problem) (text string) {
	for _, p := range problems {
		text += string(p.Severity) + " " + p.Error() + "\n"
	}
	return text
}
