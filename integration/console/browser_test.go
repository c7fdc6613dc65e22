package console

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

// openChromium gives a tab in a browser that can reach nothing but 127.0.0.1.
func openChromium(t *testing.T) *rod.Page {
	program, err := exec.LookPath("chromium")
	harness.Need(t, "Debian's chromium", err)
	launch := launcher.New().Bin(program).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1").Set("no-proxy-server").Set("disable-gpu")
	address, err := launch.Launch()
	require.NoError(t, err)
	t.Cleanup(func() {
		launch.Kill()
		launch.Cleanup()
	})
	browser := rod.New().ControlURL(address).Timeout(2 * harness.Patience).WithPanic(func(failure any) { t.Fatal(failure) })
	return browser.MustConnect().MustPage()
}

func TestTheConsoleInChromium(t *testing.T) {
	const markup = `"><img src=x onerror="document.title='ran'"><script>document.title='ran'</script>`
	r := newRig(t)
	tab := openChromium(t)
	var complaints sync.Map
	go tab.EachEvent(func(e *proto.RuntimeExceptionThrown) {
		complaints.Store(e.ExceptionDetails.Exception.Description, true)
	},
		func(e *proto.LogEntryAdded) {
			if e.Entry.Source == proto.LogLogEntrySourceSecurity {
				complaints.Store(e.Entry.Text, true)
			}
		})()
	holds := func(js string, args ...any) {
		t.Helper()
		r.Await(js, func() bool {
			result, err := tab.Eval(js, args...) // fails while the tab is between pages
			return err == nil && result.Value.Bool()
		})
	}
	shows := func(selector, text string) {
		t.Helper()
		holds(`(s, text) => document.readyState == "complete" && document.querySelector(s)?.textContent.includes(text)`, selector, text)
	}
	press := func(keys ...input.Key) { require.NoError(t, tab.Keyboard.Type(keys...)) }
	inert := func() {
		t.Helper()
		assert.False(t, tab.MustEval(`() => document.title == "ran" || !!document.querySelector("main img, main script")`).Bool())
	}

	r.script("slow", "", "", `echo "$3"; until [ -e `+r.root.Path("go")+` ]; do sleep 0.1; done; seq 200; echo "$3" >&2; exit 1`)
	r.root.Start()
	v := r.stranger("")
	tab.MustNavigate(v.url)
	shows("main", "tcdispatch console")
	tab.MustNavigate(strings.TrimSpace(r.root.Must("console")))
	shows("h1", "Overview")
	assert.Len(t, tab.MustElements("figure svg"), 4)

	background := func(scheme string) string {
		require.NoError(t, proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}.Call(tab))
		return tab.MustEval(`() => getComputedStyle(document.body).backgroundColor`).Str()
	}
	assert.NotEqual(t, background("dark"), background("light"))

	// A request's page follows it to its end with no reload, and its text stays text.
	_, source := r.TC.AddSource("Text", "part.txt", "text")
	named := r.TC.AddDataset(source.Primary, tcmock.Dataset{Name: markup, Files: []tcmock.File{{Name: "other.txt", Content: "text"}}})
	job := r.ask(tcmock.Request{Service: "slow", Primary: []string{named.UID}, Args: map[string]string{"extra": markup, markup: "key"}})
	tab.MustNavigate(v.url + "/requests/" + job.TaskID)
	shows("#log", markup)
	tab.MustEval(`() => { window.unreloaded = true }`)
	r.root.Write("go", "")
	shows("#why", "exited with code 1")
	shows("#log", "msg=TERMINAL")
	assert.True(t, tab.MustEval(`() => window.unreloaded && log.scrollTop > 0 && log.scrollHeight - log.scrollTop - log.clientHeight < 30`).Bool())
	inert()

	// By keyboard alone: search, tick a row, keep tick and focus through an update, preview and confirm.
	first := r.ask(tcmock.Request{Service: markup})
	v = r.logIn("")
	v.page("/requests/" + first.TaskID)
	press(input.Slash)
	holds(`() => document.readyState == "complete" && document.activeElement.id == "search"`)
	inert()
	tab.MustInsertText("test/ onerror")
	press(input.Enter)
	holds(`() => document.readyState == "complete" && location.search.includes("onerror")`)
	shows("#count", "of 2")
	press(input.KeyJ, input.KeyX)
	v.page("/requests/" + r.ask(tcmock.Request{Service: markup}).TaskID)
	shows("#count", "of 3")
	require.Equal(t, first.TaskID, tab.MustEval(`() => document.activeElement.closest("a")?.textContent`).Str())
	require.NoError(t, tab.Keyboard.Press(input.ShiftLeft))
	for tab.MustEval(`() => document.activeElement.value`).Str() != "cancel" {
		press(input.Tab)
	}
	require.NoError(t, tab.Keyboard.Release(input.ShiftLeft))
	press(input.Enter)
	shows("h1", "Cancel 1 request?")
	inert()
	for tab.MustEval(`() => document.activeElement.id`).Str() != "confirm" {
		press(input.Tab)
	}
	press(input.Enter)
	shows("h1", "1 request cancelled")
	assert.Equal(t, map[string]int{"TERMINAL": 1, "CANCELLED": 1, "INITIAL": 1}, r.TC.States())

	tab.MustNavigate(v.url)
	shows("#waits", markup)
	inert()
	tab.MustElement("header form button").MustClick()
	shows("h1", "Log in")
	complaints.Range(func(text, _ any) bool { return assert.Fail(t, "the browser complained", text) })
}
