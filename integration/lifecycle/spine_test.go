package lifecycle

import (
	"archive/zip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestDemoLeavesResultsThatOpen(t *testing.T) {
	f := setUp(t)
	out := f.root.Must("demo", "--once")
	require.Contains(t, out, "LOADING COMPLETE")
	require.Contains(t, out, "TRANSLATING COMPLETE")
	require.Regexp(t, `TERMINAL\n  cause: .*cut-short\.stl`, out)

	magic := map[string]string{".zip": "PK", ".pdf": "%PDF-", ".glb": "glTF", ".png": "\x89PNG"}
	kinds := map[string]int{}
	for _, match := range regexp.MustCompile(`result: (.*)`).FindAllStringSubmatch(out, -1) {
		content, err := os.ReadFile(match[1])
		require.NoError(t, err)
		require.True(t, strings.HasPrefix(string(content), magic[filepath.Ext(match[1])]), match[1])
		kinds[filepath.Ext(match[1])]++
	}
	require.Equal(t, map[string]int{".zip": 1, ".pdf": 4, ".glb": 1, ".png": 1}, kinds)
}

func TestHandWrittenRootRunsTheTranslatorWithNoCode(t *testing.T) {
	f := setUp(t)
	root := f.NewRoot("bare")
	root.Write("password", "dcproxy\n")
	root.Write(config.SchedulerFile, fmt.Sprint("Port=", root.Port))
	root.Write(config.ClientFile, "Tc.URL="+f.TC.URL+`
Service.Tc.User=dcproxy
Service.Tc.PasswordFile=password
Console.Listen=`+root.Console+`
Translator.ACME.upper.Prepare=basic
Translator.ACME.upper.Load=basic
Translator.ACME.upper.SourceTypes=Text
Translator.ACME.upper.Result.txt=Text,Text,IMAN_Rendering
`)
	root.Write(config.TranslatorsFile, `<Translators>
  <Upper provider="ACME" service="upper" isactive="true" maxlimit="4">
    <TransExecutable dir="Module/Translators/upper" name="upper.sh"/>
    <Options>
      <Option name="inputpath" string=""/>
      <Option name="outputdir" string=""/>
      <Option name="clientoption" optionkey="mode" string="-mode=" value="fast"/>
    </Options>
  </Upper>
</Translators>`)
	root.Write("Module/Translators/upper/upper.sh", "#!/bin/sh\n{ tr a-z A-Z <\"$1\"; echo \" $3\"; ls *.xml; } >\"$2/$(basename \"$1\")\"\n")
	gateway := root.Start()

	revision, dataset := f.source("notes.txt", "hello")
	first := f.ends(f.ask(tcmock.Request{Provider: "ACME"}, dataset), whole)
	require.Equal(t, "HELLO -mode=fast\n"+first.TaskID+".xml\n", f.result(revision))
	second := f.ends(f.ask(tcmock.Request{Provider: "ACME", Args: map[string]string{"mode": "slow"}}, revision), whole)
	require.Equal(t, "HELLO -mode=slow\n"+second.TaskID+".xml\n", f.result(revision))

	require.Zero(t, gateway.Stop())
	log, err := os.ReadFile(root.Path("Logs/Dispatcher/History_DispatcherClient.log"))
	require.NoError(t, err)
	var states []string
	for _, match := range regexp.MustCompile(` - `+first.TaskID+`,(\w+),ACME,upper,2,alice,Engineering,dcproxy,`).FindAllSubmatch(log, -1) {
		states = append(states, string(match[1]))
	}
	require.Equal(t, strings.Fields(whole)[1:], states)
	left, _ := os.ReadDir(root.Path("Stage/DC"))
	require.Empty(t, left)
}

func TestIndirectTranslatorRunsApartWithNoCredential(t *testing.T) {
	f := setUp(t)
	const password = "canary-4f1c9a"
	f.TC.SetPassword("dcproxy", password)
	f.root.Write("password", password)
	f.script("spy", "")
	worker := fixture{f.Site, t, f.root.Admit("worker", "module")}
	worker.script("spy", `{ echo "parent $PPID"; env; cat /proc/$PPID/environ; cat *.xml; } >"$2/seen.out"`)
	require.NoError(t, os.Remove(worker.root.Path(config.ClientFile)))
	f.root.Start("client", "scheduler")
	worker.root.Start()

	revision, dataset := f.source("a.txt", "a")
	f.ends(f.ask(tcmock.Request{Service: "spy"}, dataset), whole)
	seen := f.result(revision)
	require.NotContains(t, seen, password)
	var parent int
	_, err := fmt.Sscanf(seen, "parent %d", &parent)
	require.NoError(t, err)
	require.Contains(t, worker.root.PIDs(), parent)
	command, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", parent))
	require.NoError(t, err)
	require.Contains(t, string(command), "serve\x00script", "a plugin process runs it, not the module")

	require.NoError(t, filepath.WalkDir(worker.root.Dir, func(path string, _ os.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		require.NotContains(t, string(content), password, path)
		require.NotContains(t, string(content), f.TC.URL, path)
		return nil
	}))
}

func TestLocalFileGoesThroughIndirectThenDirect(t *testing.T) {
	f := setUp(t)
	f.root.Start()
	f.root.Write("two pages.txt", "one\ftwo")
	f.root.Must("request", "create", "TCDISPATCH/texttopdf", "--file", "two pages.txt", "--out", "pdf")
	id := strings.TrimSpace(f.root.Must("request", "create", "TCDISPATCH/pdfsplit", "--file", "pdf/two pages.pdf", "--wait", "--out", "pages"))
	f.ends(f.TC.Request(id), "INITIAL PREPARING SCHEDULED TRANSLATING COMPLETE")
	pages, _ := filepath.Glob(f.root.Path("pages/*.pdf"))
	require.Len(t, pages, 2)

	f.root.Must("request", "create", "SIEMENS/tozipfile", "--file", "two pages.txt", "--out", ".")
	archive, err := zip.OpenReader(f.root.Path("two pages.zip"))
	require.NoError(t, err)
	defer archive.Close()
	file, err := archive.Open("two pages.txt")
	require.NoError(t, err)
	content, _ := io.ReadAll(file)
	require.Equal(t, "one\ftwo", string(content))
}

func TestLoginTroubleNamesItsCause(t *testing.T) {
	portal := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, "<html><body>Please sign in</body></html>")
	}))
	t.Cleanup(portal.Close)
	for name, c := range map[string]struct{ url, password, cause string }{
		"wrong password": {"", "wrong", `(?i)password`},
		"unreachable":    {fmt.Sprintf("http://127.0.0.1:%d/tc", harness.FreePorts(t)), "dcproxy", `(?i)refused`},
		"login page":     {portal.URL + "/tc", "dcproxy", `HTML`},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.root.Write("password", c.password)
			if c.url != "" {
				f.root.Set(config.ClientFile, "Tc.URL="+c.url)
			}
			list := f.root.Run("request", "list")
			require.Equal(t, 1, list.Status)
			require.Empty(t, list.Stdout)
			require.Regexp(t, c.cause, list.Stderr)

			gateway := f.root.Start()
			f.Await("ping to name the cause", func() bool { return regexp.MustCompile(c.cause).MatchString(f.root.Run("ping", "client").Stdout) })
			require.Equal(t, 1, f.root.Run("run", "client", "-ping").Status)
			require.Regexp(t, c.cause, gateway.Log())
			if c.url == "" {
				require.Equal(t, 2, f.TC.Stats().RefusedLogins, "one for the command, one for the gateway")
				f.root.Write("password", "dcproxy")
				f.root.AwaitReady()
			}
		})
	}
}

// What the sources leave unknown about Teamcenter must not matter.
func TestEveryReadingOfTheProtocolWorks(t *testing.T) {
	for name, switches := range map[string]tcmock.Switches{
		"web tier": {
			LostClaim: tcmock.LostAsPartialError, LoserWritesArguments: true, SvcData: true, OmitEmptyArrays: true,
			ShuffleQueries: true, StaleCache: true, StringLimits: true, DollarUIDs: true, ExceptionStatus: 500,
		},
		"gateway":   {Gateway: true, LostClaim: tcmock.LostAsException, FailWholeCall: true, HideFutureRequests: true, ExceptionStatus: 401},
		"no output": {LostClaim: tcmock.LostAsMissingOutput, LoserWritesArguments: true, ExceptionBody: "xml"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, switches)
			f.script("fail", "yes 'a long complaint' | head -n 200 | tr '\\n' ' ' >&2; exit 3")
			f.root.Start()
			f.root.Start("client", "--name", "second", "--console", "off")
			f.root.AwaitReady()
			f.Submit("upper", 40)
			failing := f.Submit("fail", 1)[0]
			failing.Want, failing.NoResult = "TERMINAL", true
			f.Check()
			require.Empty(t, f.Repeats())
			require.NotEmpty(t, f.TC.Request(failing.UID).Args["tcdispatch.error"])
		})
	}
}
