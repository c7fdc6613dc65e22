// Package doctor says what of a root will run here, and names each fault with its file, line and remedy. It changes nothing.
package doctor

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

// Options says how far to look.
type Options struct {
	// Offline leaves out Teamcenter, FMS and other machines.
	Offline bool
	// Bundled is the plugins that are built into this binary.
	Bundled []string
}

// Report is what Examine found.
type Report struct {
	// Problems has the errors first, each severity in the order of the files.
	Problems []config.Problem
	// Translators is the active entries of this root's module.
	Translators []Translator
	// Passed names the online checks that succeeded.
	Passed []string
	// HasClient is false for a root that claims nothing itself, such as a second module's.
	HasClient bool
	// Claimed is the services that the client would claim. Left is the others that the settings name,
	// and those of which a filter admits only some requests.
	Claimed, Left []request.Service
}

// Kind says who stores a translator's results.
type Kind string

// The kinds. Unknown needs output yet has no Load, or has its Load in another root.
const (
	Direct   Kind = "direct"
	Indirect Kind = "indirect"
	Unknown  Kind = "unknown"
)

// Translator is the verdict on one entry.
type Translator struct {
	Service request.Service
	Kind    Kind
	// Obstacle says in a few words why it does not run here. It is empty if it does.
	Obstacle string
}

// Errors counts the problems that keep something from working.
func (r Report) Errors() (n int) {
	for _, p := range r.Problems {
		if p.Severity == config.Error {
			n++
		}
	}
	return n
}

// exam is one look at a root.
type exam struct {
	Options
	Report
	client    *config.Client
	scheduler *config.Scheduler
	module    *config.Module
	// The parts that run from this root, beside HasClient.
	hasScheduler, hasModule bool
	// roster is the live parts, or nil if the scheduler was not reached.
	roster *queue.Roster
	// turnedAway means that the client's login failed, and has been reported.
	turnedAway bool
	seen       map[config.Problem]bool
}

// Examine checks a root.
func Examine(ctx context.Context, root string, options Options) Report {
	e := &exam{Options: options, seen: map[config.Problem]bool{}}
	// Each error is among the part's Problems too.
	e.client, _ = config.LoadClient(root)
	e.scheduler, _ = config.LoadScheduler(root)
	e.module, _ = config.LoadModule(root)
	if !e.findParts() {
		return e.Report
	}
	for _, part := range e.parts() {
		e.add(part.Problems...)
	}
	e.checkFolders()
	if e.HasClient {
		e.checkClient()
	}
	e.checkIdentity()
	e.checkLaunchers()
	e.checkScheduler(ctx)
	e.checkConsole()
	e.checkTranslators()
	if e.HasClient {
		e.checkRoutes()
		e.divide()
	}
	if !e.Offline {
		e.checkTeamcenter(ctx)
		e.checkRunning()
	}
	slices.SortStableFunc(e.Problems, func(a, b config.Problem) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return e.Report
}

func (e *exam) add(problems ...config.Problem) {
	for _, p := range problems {
		if !e.seen[p] {
			e.seen[p], e.Problems = true, append(e.Problems, p)
		}
	}
}

func (e *exam) inRoot(name string) string {
	return filepath.Join(e.module.Root, filepath.FromSlash(name))
}

// findParts works out which parts run from this root, and is false if the folder is no root at all.
func (e *exam) findParts() bool {
	if joined := trust.Parts(e.module.Root); len(joined) > 0 {
		e.HasClient = slices.Contains(joined, queue.Client)
		e.hasScheduler = slices.Contains(joined, queue.Scheduler)
		e.hasModule = slices.Contains(joined, queue.Module)
		return true
	}
	e.HasClient, e.hasModule = e.client.Exists, true
	e.hasScheduler = !e.client.Sets("Scheduler.URL") && !e.module.Sets("Scheduler.URL") || exists(e.scheduler.Where("Port").File)
	file := config.Place{File: e.inRoot(config.ClientFile)}
	switch noRoot := config.CheckRoot(e.module.Root); {
	case e.HasClient:
	case noRoot != nil:
		e.add(file.Errorf("%v", noRoot))
		return false
	case e.hasScheduler:
		e.add(file.Warnf("the file is missing, so no client can run from this root: make it with tcdispatch init, unless the client runs elsewhere"))
	}
	return true
}

// parts gives the settings of the parts that run from this root.
func (e *exam) parts() (parts []*config.Part) {
	if e.HasClient {
		parts = append(parts, &e.client.Part)
	}
	if e.hasModule {
		parts = append(parts, &e.module.Part)
	}
	if e.hasScheduler {
		parts = append(parts, &e.scheduler.Part)
	}
	return parts
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
