package packaging

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/integration/inspect"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

const linker = "x86_64-w64-mingw32-ld"

// startWine makes a Windows of the test's own, and gives a function that runs a program in it.
func startWine(t *testing.T) func(args ...string) string {
	prefix := t.TempDir()
	env := []string{"WINEPREFIX=" + prefix, "TMPDIR=" + t.TempDir(), "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=", "DISPLAY=", "LC_ALL=C.UTF-8"}
	// Wine gives a service 10 s to start, which an overloaded machine can miss.
	registry := "WINE REGISTRY Version 2\n\n#arch=win64\n\n" + `[System\\CurrentControlSet\\Control]` + "\n" + `"ServicesPipeTimeout"="120000"` + "\n"
	require.NoError(t, os.WriteFile(filepath.Join(prefix, "system.reg"), []byte(registry), 0o644))
	// This prefix's server keeps the service alive between commands. Should the test be killed, it ends by itself.
	run(t, env, "wineserver", "--persistent=600")
	t.Cleanup(func() {
		for _, flag := range []string{"--kill", "--wait"} {
			cmd := exec.Command("wineserver", flag)
			cmd.Env = append(os.Environ(), env...)
			assert.NoError(t, cmd.Run())
		}
	})
	wine := func(args ...string) string { t.Helper(); return run(t, env, "wine", args...) }
	wine("cmd", "/c", "exit") // fills the prefix; wineboot --init would start a second service manager

	// Go needs ProcessPrng, which Wine 8 lacks. This library forwards it to its predecessor.
	library := filepath.Join(prefix, "drive_c/windows/system32/bcryptprimitives.dll")
	exports := filepath.Join(prefix, "exports.def")
	require.NoError(t, os.WriteFile(exports, []byte("EXPORTS\nProcessPrng=advapi32.SystemFunction036\n"), 0o644))
	run(t, nil, linker, "--shared", "--entry=0", "-o", library, exports)
	return wine
}

// Wine shows that the binary and its Windows code paths run. It proves nothing about cmd.exe, job objects or accounts.
func TestWindowsServiceTranslatesWithABatchFileUnderWine(t *testing.T) {
	inspect.Need(t, "wine", "wineserver", linker, "zip", "unzip")
	t.Parallel()
	unpacked := t.TempDir()
	run(t, nil, "unzip", "-qj", dist(t, harness.Repository(), "windows-amd64"), "*/tcdispatch.exe", "-d", unpacked)
	site := harness.New(t, harness.Options{})
	root := site.NewRoot("my root")
	wine := startWine(t)
	onZ := func(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }
	tcdispatch := func(args ...string) string {
		t.Helper()
		return wine(append([]string{filepath.Join(unpacked, "tcdispatch.exe"), "--root", onZ(root.Dir)}, args...)...)
	}

	root.Write("password", "dcproxy\r\n")
	tcdispatch("init", "--tc-url", site.TC.URL, "--password-file", onZ(root.Path("password")), "--port", fmt.Sprint(root.Port), "--console", "off")
	root.Write("Module/Translators/label it.bat", "@echo off\r\n>\"%~2\\out.txt\" echo %~3\r\n>>\"%~2\\out.txt\" type \"%~1\"\r\n")
	root.Write(config.DropInDir+"/label.xml", `<Translators><Label provider="TEST" service="label" isactive="true">
		<TransExecutable dir="Module\Translators" name="label it.bat"/>
		<Options><Option name="inputpath" string=""/><Option name="outputdir" string=""/><Option name="clientoption" optionkey="label" string=""/></Options>
		</Label></Translators>`)
	root.Set(config.ClientFile, "Translator.TEST.label.Prepare=basic", "Translator.TEST.label.Load=basic",
		"Translator.TEST.label.Result.txt=Text,Text,IMAN_Rendering")
	assert.Contains(t, tcdispatch("service", "install"), "icacls")
	assert.Contains(t, wine("reg", "query", `HKLM\System\CurrentControlSet\Services\tcdispatch`, "/v", "PreshutdownTimeout"), "0x927c0", "ten minutes")
	wine("sc", "start", "tcdispatch")

	label := func(text string) (tcmock.Request, []tcmock.Dataset) {
		item, source := site.TC.AddSource("Text", "my notes.txt", "content")
		r := site.TC.CreateRequest(tcmock.Request{Provider: "TEST", Service: "label", Primary: []string{source.UID}, Args: map[string]string{"label": text}})
		return site.AwaitState(r.UID, "COMPLETE", "TERMINAL"), site.TC.Related(item.Revision.UID, "IMAN_Rendering")
	}
	r, results := label("two words")
	require.Equal(t, "COMPLETE", r.State, r.Args["tcdispatch.error"])
	require.Len(t, results, 1)
	assert.Equal(t, "two words\r\ncontent", results[0].Files[0].Content)

	r, results = label("nuts & bolts")
	assert.Equal(t, "TERMINAL", r.State)
	assert.Contains(t, r.Args["tcdispatch.error"], "&")
	assert.Empty(t, results)

	tcdispatch("service", "remove")
	site.Await("the service to stop", func() bool { return !strings.Contains(wine("tasklist"), "tcdispatch.exe") })
}
