// Package plugintest takes one request through a plugin, as a gateway would: Prepare, the translator,
// Load and Finish, over gRPC in processes of their own, against a mock Teamcenter.
//
// The test binary itself is the plugin, so nothing needs building first:
//
//	func TestMain(m *testing.M) { plugintest.Main(m, main) }
package plugintest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

// Dataset and File describe what Teamcenter holds.
type (
	Dataset = tcmock.Dataset
	File    = tcmock.File
)

// Case is one request and its service's settings.
type Case struct {
	// Sources are added under a new item revision, and are the request's primary objects.
	Sources []Dataset
	Args    map[string]string
	// Settings are the service's Translator.P.s keys without that prefix, such as SourceTypes and Result.txt,
	// and shared keys by their full names. Prepare and Load are "basic", "plugin" or "none"; they default to basic.
	Settings map[string]string
	// Direct gives the translator a login, needs no output of it, and makes Prepare and Load default to none.
	Direct bool
	// TranslatorSettings stand for the file that the translator's settings attribute names.
	TranslatorSettings map[string]string

	// Teamcenter, if set, is used in place of a new mock: for a second request, or one that needs more arranging.
	Teamcenter *tcmock.Server
	// Request, if set, gives the rest: provider, service, data files, and objects that are in Teamcenter already.
	Request tcmock.Request
}

// Source makes a dataset with one file, and names it after that.
func Source(datasetType, fileName, content string) Dataset {
	return Dataset{Type: datasetType, Files: []File{{Name: fileName, Content: content}}}
}

// Ending is how a request ended.
type Ending struct {
	// State is the final state. It is empty if a gateway would have waited and tried again.
	State request.State
	// Outcome has the kind, the reason and any successors.
	outcome.Outcome
	// Log is the task's log.
	Log string
	// Results are the datasets that this service has stored, and any others that are new, oldest first.
	Results []Dataset
	// Teamcenter and Request serve to look further, or to run the same request again.
	Teamcenter *tcmock.Server
	Request    tcmock.Request
}

// Files gives the content of every result file, by its name.
func (e Ending) Files() map[string]string {
	files := map[string]string{}
	for _, d := range e.Results {
		for _, f := range d.Files {
			files[f.Name] = f.Content
		}
	}
	return files
}

func (e Ending) String() string {
	return fmt.Sprintf("%s (%s) %s\n%s", e.State, e.Kind, e.Reason, e.Log)
}

var hasMain bool

// Main runs the tests or, in the copy of the test binary that [Run] starts, the plugin's main.
func Main(m *testing.M, main func()) {
	if plugins.Hosted() {
		main()
		return
	}
	hasMain = true
	m.Run()
}

// Run runs the case. It fails the test only if the case cannot be set up: a failed request is an Ending like any other.
func Run(t testing.TB, c Case) Ending {
	t.Helper()
	if c.Teamcenter == nil {
		c.Teamcenter = tcmock.Start(t, tcmock.Options{})
	}
	ending, err := c.Run(t.Context())
	if err != nil {
		t.Fatalf("plugintest: %v", err)
	}
	return ending
}

// Run is [Run] for an example, which has no test to end with: a mock that it starts is closed when it returns.
func (c Case) Run(ctx context.Context) (ending Ending, err error) {
	if !hasMain {
		return ending, errors.New("the tests need: func TestMain(m *testing.M) { plugintest.Main(m, main) }")
	}
	if c.Teamcenter == nil {
		if c.Teamcenter, err = tcmock.New(tcmock.Options{}); err != nil {
			return ending, err
		}
		defer c.Teamcenter.Close()
		if err := c.Teamcenter.Listen("127.0.0.1:0"); err != nil {
			return ending, err
		}
	}
	dir, err := os.MkdirTemp("", "plugintest-")
	if err != nil {
		return ending, err
	}
	defer os.RemoveAll(dir)

	mock := c.Teamcenter
	ending = Ending{Teamcenter: mock, Request: mock.CreateRequest(c.request())}
	known := map[string]bool{}
	for _, d := range mock.Datasets() {
		known[d.UID] = true
	}
	ending.Outcome, ending.Log, err = c.live(ctx, ending.Request, dir)
	ending.State = ending.Kind.State()
	service := request.Service{Provider: ending.Request.Provider, Name: ending.Request.Service}
	for _, d := range mock.Datasets() {
		if origin, _ := (datasets.Dataset{Description: d.Description}).Origin(); !known[d.UID] || origin.Service == service {
			ending.Results = append(ending.Results, d)
		}
	}
	return ending, err
}

func (c Case) request() tcmock.Request {
	r := c.Request
	r.Provider, r.Service = cmp.Or(r.Provider, "TEST"), cmp.Or(r.Service, "plugin")
	if c.Args != nil {
		r.Args = c.Args
	}
	if len(c.Sources) > 0 {
		revision := c.Teamcenter.AddItem("").Revision
		r.Primary = slices.Clip(r.Primary)
		for _, d := range c.Sources {
			r.Primary = append(r.Primary, c.Teamcenter.AddDataset(revision.UID, d).UID)
		}
	}
	return r
}
