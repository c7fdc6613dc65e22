// Package site_test moves a made-up site of twelve translators over from Dispatcher, with the real programs.
package site_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

// verdicts is what doctor must say of each: its kind, and whether it runs here.
var verdicts = map[string]string{
	"SIEMENS/tozipfile":     "indirect +yes",
	"ACME/upper":            "indirect +yes",
	"ACME/wordcount":        "indirect +yes",
	"ACME/checksum":         "indirect +yes",
	"ACME/report":           "indirect +yes",
	"ACME/flaky":            "indirect +yes",
	"SIEMENS/asyncservice":  "direct +yes",
	"ACME/notify":           "direct +yes",
	"SIEMENS/nxtransdirect": "direct +no: .*Java class com.teamcenter.ets.translator.ugs.nxtransdirect.TaskPrep",
	"SIEMENS/catiav5tojt":   "indirect +no: .*Java class com.example.wrappers.EaiWrapper",
	"ACME/plot":             "indirect +no: .*plot.sh is missing",
	"ACME/legacydxf":        "unknown +no: Load is not set",
}

// copySite does what an administrator does: copies the folder, and gives it a password, and ports of its own.
func copySite(t *testing.T) (*harness.Site, *harness.Root) {
	site := harness.New(t, harness.Options{})
	for name, value := range map[string]string{
		"ets_ds_types": "Text", "Text_ets_nr_types": "Text",
		"Text_ets_dst_ds_type": "Text", "Text_ets_dst_nr_type": "Text", "Text_ets_dst_relation_type": "IMAN_Rendering",
	} {
		site.TC.SetPreference("ACME_checksum_"+name, value)
	}
	root := site.NewRoot("a copy")
	require.NoError(t, os.CopyFS(root.Dir, os.DirFS("testdata/root")))
	root.Write("password", "dcproxy\n")
	root.Set("DispatcherClient/conf/DispatcherClient.properties", "Tc.URL="+site.TC.URL, "Service.Tc.PasswordFile=password", "Console.Listen=off")
	root.Set("Scheduler/conf/transcheduler.properties", fmt.Sprint("Port=", root.Port))
	return site, root
}

func submit(site *harness.Site, service string, r tcmock.Request) (tcmock.Request, tcmock.Item) {
	item, source := site.TC.AddSource("Text", "my notes.txt", "one two three\n")
	if r.Provider, r.Service, _ = strings.Cut(service, "/"); r.DataFiles == nil {
		r.Primary, r.Secondary = []string{source.UID}, []string{item.Revision.UID}
	}
	return site.TC.CreateRequest(r), item
}

func complete(t *testing.T, site *harness.Site, r tcmock.Request) {
	t.Helper()
	r = site.AwaitState(r.UID, "COMPLETE", "TERMINAL", "NO_TRANS", "DUPLICATE")
	require.Equal(t, "COMPLETE", r.State, "%s: %v", r.Service, r.Args)
}

// result gives the content of the one result dataset, its files joined by a line "and".
func result(t *testing.T, site *harness.Site, r tcmock.Request, item tcmock.Item) string {
	t.Helper()
	complete(t, site, r)
	datasets := site.TC.Related(item.Revision.UID, "IMAN_Rendering")
	require.Len(t, datasets, 1)
	var contents []string
	for _, file := range datasets[0].Files {
		contents = append(contents, file.Content)
	}
	slices.Sort(contents)
	return strings.Join(contents, "and\n")
}

func read(root *harness.Root, name string) string {
	text, _ := os.ReadFile(root.Path(name))
	return string(text)
}

func TestDoctorSaysWhatRunsHere(t *testing.T) {
	t.Parallel()
	_, root := copySite(t)
	for _, args := range [][]string{{"doctor", "--offline"}, {"doctor"}} {
		out := root.Run(args...)
		assert.Equal(t, 1, out.Status)
		for service, verdict := range verdicts {
			assert.Regexp(t, "(?m)^"+service+" +"+verdict, out.Stdout)
			assert.Equal(t, strings.HasSuffix(verdict, "yes"), strings.Contains(out.Stdout, "\n    "+service+"\n"), "is %s claimed?", service)
		}
		assert.Contains(t, out.Stdout, "Errors: 4. Warnings: 1.")
		assert.Contains(t, out.Stdout, "Provider=ACME,ACME,SIEMENS,SIEMENS\n    Service.TranslatorFilter.Translator=legacydxf,plot,catiav5tojt,nxtransdirect\n")
	}

	var report struct {
		Problems    []struct{ Severity, File, Message string }
		Translators []struct{ Provider, Service, Kind string }
	}
	decoder := json.NewDecoder(strings.NewReader(root.Run("doctor", "--offline", "--json").Stdout))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&report))
	require.Len(t, report.Translators, 12)
	for _, translator := range report.Translators {
		assert.Equal(t, strings.Fields(verdicts[translator.Provider+"/"+translator.Service])[0], translator.Kind)
	}
	assert.Regexp(t, "{error "+regexp.QuoteMeta(root.Path(config.ClientFile))+" line 15: Translator.SIEMENS.nxtransdirect.Prepare", fmt.Sprint(report.Problems))
}

func TestThoseThatRunTranslateAndEditsNeedNoRestart(t *testing.T) {
	t.Parallel()
	site, root := copySite(t)
	root.Set(config.ClientFile, "Service.PollingInterval=0.1")
	requests, items := map[string]tcmock.Request{}, map[string]tcmock.Item{}
	for service := range verdicts {
		r := tcmock.Request{Args: map[string]string{"mode": "$(slow)", "to": "alice"}}
		if service == "SIEMENS/asyncservice" {
			r.DataFiles = map[string]tcmock.File{"request": {Name: "async.xml", Content: "<call/>"}}
		}
		requests[service], items[service] = submit(site, service, r)
	}
	process := root.Start()

	for service, want := range map[string]string{
		"SIEMENS/tozipfile": "(?s)^PK.*my notes.txt",
		"ACME/upper":        `^ONE TWO THREE\n-mode=\$\(slow\)\n$`,
		"ACME/wordcount":    "^3\n$",
		"ACME/checksum":     `^\d+ 14\n$`,
		"ACME/report":       "^== ACME ==\nONE TWO THREE\n-mode=report\nand\nONE TWO THREE\n-mode=report\n$",
		"ACME/flaky":        "^second\n$",
	} {
		assert.Regexp(t, want, result(t, site, requests[service], items[service]), service)
	}
	complete(t, site, requests["SIEMENS/asyncservice"])
	assert.Equal(t, "<call/>", read(root, "Module/async.out"))
	complete(t, site, requests["ACME/notify"])
	assert.Equal(t, "to alice\n", read(root, "Module/notify.out"))
	site.Await("the daemon", func() bool { return read(root, "Module/relay.out") == "mail relay\n" })

	// A bad edit changes nothing, and says so.
	good := read(root, config.TranslatorsFile)
	root.Write(config.TranslatorsFile, strings.Replace(good, "</Upper>", "</Uper>", 1))
	site.Await("the bad edit to be logged", func() bool { return strings.Contains(process.Log(), "last good settings stay in force") })
	r, item := submit(site, "ACME/upper", tcmock.Request{})
	assert.Equal(t, "ONE TWO THREE\n-mode=fast\n", result(t, site, r, item))

	// A good one, to either part's settings, brings in a service whose request has waited all along.
	for service, verdict := range verdicts {
		if !strings.HasSuffix(verdict, "yes") {
			assert.Equal(t, []string{"INITIAL"}, site.TC.Request(requests[service].UID).History, service)
		}
	}
	root.Write(config.TranslatorsFile, strings.Replace(good, `dir="&MODULEBASE;/Translators/plot" name="plot.sh"/>`,
		`dir="&TEXT;" name="banner.sh"/><Options><Option name="inputpath"/><Option name="outputdir"/></Options>`, 1))
	assert.Equal(t, "== ACME ==\none two three\n", result(t, site, requests["ACME/plot"], items["ACME/plot"]))
	root.Set(config.ClientFile, "Translator.SIEMENS.nxtransdirect.Prepare=basic")
	assert.Contains(t, fmt.Sprint(site.AwaitState(requests["SIEMENS/nxtransdirect"].UID, "TERMINAL").Args), "NX is not installed")

	out := root.Run("doctor").Stdout
	assert.Contains(t, out, "ok: the scheduler answers")
	assert.Contains(t, out, "Errors: 2. Warnings: 0.")
	assert.Zero(t, process.Stop())
}
