// Package lifecycle follows requests through every state, on the real programs, as Teamcenter sees them.
package lifecycle

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "12") // the tests mostly wait
	_ = flag.Set("rapid.checks", "8")
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

const whole = "INITIAL PREPARING SCHEDULED TRANSLATING LOADING COMPLETE"

// fixture is a site with one root, which offers TEST/upper and is not running yet.
type fixture struct {
	*harness.Site
	t    *testing.T
	root *harness.Root
}

func setUp(t *testing.T, settings ...string) fixture {
	t.Parallel()
	return newFixture(t, tcmock.Switches{}, settings...)
}

func newFixture(t *testing.T, switches tcmock.Switches, settings ...string) fixture {
	site := harness.New(t, harness.Options{Mock: tcmock.Options{Switches: switches}})
	f := fixture{site, t, site.Found("main")}
	f.root.Offer(harness.Service{Name: "upper", Attributes: `maxlimit="3"`})
	f.root.Set(config.ClientFile, append([]string{"Service.PollingInterval=0.1"}, settings...)...)
	return f
}

// script offers TEST/name: a shell script that gets the input and the result folder, with the basic pair around it.
func (f fixture) script(name, body string) {
	f.root.Write("Module/Translators/"+name+".sh", "#!/bin/sh\n"+body+"\n")
	f.root.Write(filepath.Join(config.DropInDir, name+".xml"), fmt.Sprintf(`<Translators>
		<Script provider="TEST" service="%s" isactive="true"><TransExecutable dir="Module/Translators" name="%[1]s.sh"/>
		<Options><Option name="inputpath" string=""/><Option name="outputdir" string=""/></Options></Script></Translators>`, name))
	key := "Translator.TEST." + name
	f.root.Set(config.ClientFile, key+".Prepare=basic", key+".Load=basic", key+".Result.out=Text,Text,IMAN_Rendering")
}

// source adds a revision with one Text dataset.
func (f fixture) source(file, content string) (revision, dataset string) {
	item, d := f.TC.AddSource("Text", file, content)
	return item.Revision.UID, d.UID
}

// ask creates a request, for TEST/upper unless it says otherwise.
func (f fixture) ask(r tcmock.Request, primary ...string) tcmock.Request {
	if r.Provider == "" {
		r.Provider = harness.Provider
	}
	if r.Service == "" {
		r.Service = "upper"
	}
	r.Primary = primary
	return f.TC.CreateRequest(r)
}

// ends waits for a request to end, and checks its whole history.
func (f fixture) ends(r tcmock.Request, history string) tcmock.Request {
	f.t.Helper()
	r = f.AwaitState(r.UID, "COMPLETE", "TERMINAL", "DUPLICATE", "NO_TRANS", "SUPERSEDED", "CANCELLED", "DELETE")
	require.Equal(f.t, history, strings.Join(r.History, " "), r.Args["tcdispatch.error"])
	return r
}

// result gives the content of the one file of a revision's one result.
func (f fixture) result(revision string) string {
	f.t.Helper()
	results := f.TC.Related(revision, "IMAN_Rendering")
	require.Len(f.t, results, 1)
	require.Len(f.t, results[0].Files, 1)
	return results[0].Files[0].Content
}

// awaitWaiting returns when a request has marked itself as standing back for another.
func (f fixture) awaitWaiting(r tcmock.Request) {
	f.t.Helper()
	f.Await("the request to stand back", func() bool { return strings.Contains(f.TC.Request(r.UID).Args["tcdispatch.status"], "waiting") })
}

// awaitPolls returns when the gateway has looked for requests several more times.
func (f fixture) awaitPolls() {
	polls := func() int { return f.TC.Stats().Calls["queryDispatcherRequests"] }
	until := polls() + 6
	f.Await("more polls", func() bool { return polls() >= until })
}

func (f fixture) awaitEmptyStaging() {
	f.t.Helper()
	f.Await("the staging folder to be empty", func() bool {
		left, _ := os.ReadDir(f.root.Path("Stage/DC"))
		return len(left) == 0
	})
}
