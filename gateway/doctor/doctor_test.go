package doctor

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/site"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

var bundled = []string{"meshpreview", "pdfsplit", "pdfstamp", "texttopdf", "thumbnail", "tozipfile"}

// ports keeps the tests' roots apart.
var ports atomic.Int32

type root struct {
	*testing.T
	dir string
}

// newRoot is what init writes.
func newRoot(t *testing.T, url string) root {
	r := root{t, t.TempDir()}
	r.add("password", "dcproxy")
	_, err := site.Init(r.dir, site.Options{URL: url, PasswordFile: filepath.Join(r.dir, "password"), Port: r.freePort(), ConsoleListen: "off"})
	require.NoError(t, err)
	return r
}

// freePort stays below the ephemeral range, and clear of the integration tests' ports.
func (r root) freePort() int {
	for port := 19000 + 8*int(ports.Add(1)); ; port += 800 {
		if tryListen(fmt.Sprint("127.0.0.1:", port)) == nil && tryListen(fmt.Sprint("127.0.0.1:", port+2)) == nil {
			return port
		}
	}
}

// add appends lines to a file, and gives the number of the first.
func (r root) add(name string, lines ...string) int {
	path := filepath.Join(r.dir, name)
	old, _ := os.ReadFile(path)
	require.NoError(r, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(r, os.WriteFile(path, []byte(string(old)+strings.Join(lines, "\n")+"\n"), 0o755))
	return strings.Count(string(old), "\n") + 1
}

func (r root) examine(offline bool) Report {
	return Examine(r.Context(), r.dir, Options{Offline: offline, Bundled: bundled})
}

// expect wants exactly these problems, each a pattern for "severity file:line: message".
func (r root) expect(report Report, patterns ...string) {
	r.Helper()
	var text string
	for _, p := range report.Problems {
		text += string(p.Severity) + " " + p.Error() + "\n"
	}
	assert.Len(r, report.Problems, len(patterns), text)
	for _, pattern := range patterns {
		assert.Regexp(r, "(?m)^"+pattern, text)
	}
}

func TestANewRootIsHealthy(t *testing.T) {
	t.Parallel()
	r := newRoot(t, tcmock.Start(t, tcmock.Options{}).URL)
	before, _ := os.ReadDir(r.dir)
	report := r.examine(false)
	r.expect(report)
	assert.Len(t, report.Claimed, len(bundled))
	assert.Empty(t, report.Left)
	assert.Len(t, report.Passed, 4)
	assert.Contains(t, report.Translators, Translator{request.Service{Provider: "TCDISPATCH", Name: "pdfsplit"}, Direct, ""})
	after, _ := os.ReadDir(r.dir)
	assert.Len(t, after, len(before), "doctor leaves nothing behind")
}

func TestWhatIsInheritedFromDispatcher(t *testing.T) {
	t.Parallel()
	tc := tcmock.Start(t, tcmock.Options{})
	r := newRoot(t, tc.URL)
	line := r.add(config.ClientFile, "Service.PollingInterval=60", "Translator.SIEMENS.tozipfil.Duplicate=false",
		"Service.Filters=TranslatorFilter", "Service.TranslatorFilter.Provider=SIEMENS", "Service.TranslatorFilter.Translator=a,b")
	r.add("Stage/DC/U1/input.prt", "theirs")
	r.add("Stage/DC/U2/.tcdispatch", "ours")
	require.NoError(t, os.WriteFile(filepath.Join(r.dir, "Module/bin/runmodule.sh"), []byte("java -jar Module.jar"), 0o755))
	settings, err := config.LoadScheduler(r.dir)
	require.NoError(t, err)
	theirs, err := net.Listen("tcp", settings.SchedulerAddrs[0])
	require.NoError(t, err)
	defer theirs.Close()

	report := r.examine(true)
	r.expect(report,
		fmt.Sprintf(`warning .*Service.properties:%d: .*slow poll`, line),
		fmt.Sprintf(`error .*Service.properties:%d: .*unequal length`, line+4),
		`warning .*no translator is named SIEMENS/tozipfil; the nearest is SIEMENS/tozipfile`,
		`warning .*holds 1 task folders of Siemens' Dispatcher, such as U1`,
		`warning .*runmodule.sh: this launcher does not start tcdispatch`,
		`warning .*transscheduler.properties:\d+: the port .* is in use`)
	assert.Empty(t, report.Claimed)
	assert.Empty(t, tc.Stats().Calls, "offline, Teamcenter is not asked")
	assert.Equal(t, 2, r.examine(false).Errors(), "online, the port is an error too")
}

func TestWhatWouldFailOnlyWhenRun(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("skipped: the translators here are shell scripts")
	}
	r := newRoot(t, "http://127.0.0.1:1/tc")
	r.add("crlf.sh", "#!/bin/sh\r")
	r.add("ksh.sh", "#!/no/ksh")
	r.add("good.sh", "#!/bin/sh")
	entry := func(name, attributes, children string) string {
		return fmt.Sprintf(`<T provider="ACME" service=%q isactive="true" OutputNeeded="false" %s>%s</T>`, name, attributes, children)
	}
	r.add(config.DropInDir+"/a.xml", "<Translators>",
		entry("crlf", "", `<TransExecutable name="crlf.sh"/>`),
		entry("ksh", "", `<TransExecutable name="ksh.sh"/>`),
		entry("typo", `plugin="tozip"`, ""),
		entry("pinned", `plugin="good.sh" sha256="`+strings.Repeat("0", 64)+`"`, ""),
		entry("licensed", `plugin="good.sh" licence="nx"`, ""),
		entry("uncovered", `plugin="good.sh"`, `<OutputExtension extension=".JT"/><OutputExtension extension=".pdf"/>`),
		"</Translators>")
	r.add(config.ClientFile, "Translator.ACME.uncovered.Load=basic", "Translator.ACME.uncovered.Result.jt=DirectModel,JTPART,IMAN_Rendering",
		"Translator.ACME.typo.Prepare=plugin:nosuch", "Translator.ACME.licenced.Duplicate=false")
	report := r.examine(true)
	r.expect(report, `error .*a.xml:2: .*Windows line ends`, `error .*a.xml:3: .*needs /no/ksh`, `error .*a.xml:4: .*neither bundled`,
		`error .*a.xml:5: .*not the pinned one`, `error .*a.xml:6: .*set Licence.nx in`, `error .*Service.properties:\d+: .*nosuch is neither bundled`,
		`warning .*add Translator.ACME.uncovered.Result.pdf`, `warning .*named ACME/licenced; the nearest is ACME/licensed`)
	assert.Len(t, report.Claimed, len(bundled)+1)
}

func TestSettingsThatMissEachOther(t *testing.T) {
	t.Parallel()
	r := newRoot(t, "http://127.0.0.1:1/tc")
	r.add("a.exe", "")
	r.add(config.DropInDir+"/a.xml",
		`<T provider="ACME" service="a" isactive="true" OutputNeeded="false"><TransExecutable name="a.exe"><Option name="inputpath"/></TransExecutable></T>`)
	r.add(config.ModuleFile, "Scheduler.URL=rmi://plm1:2001")
	r.add(config.SchedulerFile, "Peers=plm2:2001,plm3:2001")
	r.expect(r.examine(true), `warning .*a.xml:1: .*add Translator.ACME.a.Prepare=basic`,
		`warning .*transmodule.properties:\d+: Scheduler.URL does not reach`, `warning .*transscheduler.properties:\d+: .*set Host`)
}

func TestAFilteredJavaServiceIsLeftToSiemens(t *testing.T) {
	t.Parallel()
	r := newRoot(t, "http://127.0.0.1:1/tc")
	r.add(config.DropInDir+"/nx.xml", `<T provider="SIEMENS" service="nx" isactive="true" plugin="tozipfile" OutputNeeded="false"/>`)
	r.add(config.ClientFile, "Translator.SIEMENS.nx.Prepare=com.example.TaskPrep")
	report := r.examine(true)
	r.expect(report, `error .*Java class com.example.TaskPrep`)
	assert.Equal(t, []string{"Service.Filters=TranslatorFilter", "Service.TranslatorFilter.Provider=SIEMENS", "Service.TranslatorFilter.Translator=nx"},
		FilterLines(report.Left))

	r.add(config.ClientFile, FilterLines(report.Claimed)...)
	filtered := r.examine(true)
	r.expect(filtered, `warning .*Java class com.example.TaskPrep`)
	assert.Equal(t, report.Claimed, filtered.Claimed)
}

func TestNamesThatTeamcenterLacks(t *testing.T) {
	t.Parallel()
	tc := tcmock.Start(t, tcmock.Options{})
	tc.SetPreference(installedFlag)
	tc.SetPreference("ACME_p_ets_ds_types", "Text")
	tc.SetPreference("ACME_p_Text_ets_dst_ds_type", "PDF")
	tc.SetPreference("ACME_p_Text_ets_dst_nr_type", "PDF_Reference")
	r := newRoot(t, tc.URL)
	r.add(config.DropInDir+"/p.xml", `<T provider="ACME" service="p" isactive="true" plugin="texttopdf"/>`)
	line := r.add(config.ClientFile, "Translator.ACME.a.SourceTypes=Text,Txet", "Translator.ACME.a.Result.a=PFD,PDF_Reference,IMAN_Rendering",
		"Translator.ACME.a.Result.b=PDF,PDF_Ref,IMAN_Rendering", "Translator.ACME.a.Result.c=PDF,PDF_Reference,IMAN_Render", "Translator.ACME.p.Load=basic",
		"Translator.ACME.a.Load=basic")
	r.expect(r.examine(false),
		fmt.Sprintf(`error .*:%d: .*no dataset type Txet`, line),
		fmt.Sprintf(`error .*:%d: .*no dataset type PFD`, line+1),
		fmt.Sprintf(`error .*:%d: .*no named reference PDF_Ref: use one of .*PDF_Reference`, line+2),
		fmt.Sprintf(`error .*:%d: .*no relation type IMAN_Render:`, line+3),
		fmt.Sprintf(`error .*:%d: .*ACME_p_Text_ets_dst_relation_type is not set`, line+4),
		`error .*DISPATCHER_CLIENT_INSTALLED is not set`)
}

func TestATeamcenterThatCannotServe(t *testing.T) {
	t.Parallel()
	t.Run("unpublished operations", func(t *testing.T) {
		t.Parallel()
		r := newRoot(t, tcmock.Start(t, tcmock.Options{Switches: tcmock.Switches{NoInternalServices: true}}).URL)
		r.expect(r.examine(false), `error .*does not offer .*queryDispatcherRequests`, `error .*does not offer .*commitRegularFiles`)
	})
	t.Run("a refused password is tried once", func(t *testing.T) {
		t.Parallel()
		tc := tcmock.Start(t, tcmock.Options{})
		tc.SetPassword("dcproxy", "changed")
		r := newRoot(t, tc.URL)
		r.expect(r.examine(false), `error .*Service.properties:\d+: .*refused.*plain text`)
		assert.EqualValues(t, 1, tc.Stats().Calls["login"])
	})
	t.Run("away", func(t *testing.T) {
		t.Parallel()
		tc := tcmock.Start(t, tcmock.Options{})
		tc.SetFaults(tcmock.Faults{PoolExhausted: true})
		r := newRoot(t, tc.URL)
		r.expect(r.examine(false), `error .*Teamcenter does not answer`)
	})
}

func TestACopyOfARootThatHasRun(t *testing.T) {
	t.Parallel()
	r, copied := newRoot(t, "http://127.0.0.1:1/tc"), root{t, t.TempDir()}
	_, err := trust.Open(r.dir, queue.Client)
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(copied.dir, os.DirFS(r.dir)))
	r.expect(r.examine(true))
	copied.expect(copied.examine(true), `warning .*a new installation`)
}

func TestRootsWithoutAClient(t *testing.T) {
	t.Parallel()
	r := root{t, t.TempDir()}
	r.add(config.ModuleFile, "Scheduler.URL=rmi://127.0.0.1:2001")
	r.add(config.TranslatorsFile, `<Translators><T provider="ACME" service="a" isactive="true" plugin="tozipfile" licence="nx"/></Translators>`)
	report := r.examine(true)
	r.expect(report)
	assert.Equal(t, []Translator{{request.Service{Provider: "ACME", Name: "a"}, Unknown, ""}}, report.Translators)
	r.expect(r.examine(false), `error .*transmodule.properties:1: .*tcdispatch join`)

	empty := root{t, t.TempDir()}
	empty.expect(empty.examine(true), `error .*holds no settings`)
	missing := root{t, filepath.Join(empty.dir, "missing")}
	missing.expect(missing.examine(true), `error .*holds no settings`)
}

func TestADirectTranslatorsLoginMustBeWhole(t *testing.T) {
	t.Parallel()
	r := newRoot(t, "http://127.0.0.1:1/tc")
	r.add("own.properties", "Tc.URL=http://127.0.0.1:1/tc", "Service.Tc.PasswordFile=password")
	r.add(config.DropInDir+"/own.xml", `<Translators><Own provider="ACME" service="own" isactive="true" OutputNeeded="false" plugin="pdfsplit" settings="own.properties"/></Translators>`)
	report := Examine(t.Context(), r.dir, Options{Offline: true, Bundled: bundled})
	assert.Contains(t, fmt.Sprint(report.Problems), "set Service.Tc.User")
}

func TestAFolderThatAllPartsShareIsOneFault(t *testing.T) {
	t.Parallel()
	r := newRoot(t, "http://127.0.0.1:1/tc")
	r.add("Stage", "a file is in the way")
	r.expect(r.examine(true), `error .*Staging.Dir: this user cannot write in .*Stage`)
}

func TestTheFilesPortMustBeOpenToo(t *testing.T) {
	t.Parallel()
	r := newRoot(t, "http://127.0.0.1:1/tc")
	settings, err := config.LoadScheduler(r.dir)
	require.NoError(t, err)
	check := func() Report {
		e := &exam{seen: map[config.Problem]bool{}}
		e.checkFilesPort(t.Context(), &settings.Part)
		return e.Report
	}
	r.expect(check(), `warning .*port for files cannot be reached`)
	files, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", settings.Port+2))
	require.NoError(t, err)
	defer files.Close()
	r.expect(check())
}
