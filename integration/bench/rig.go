package main

import (
	"fmt"
	"log"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

const (
	provider = "BENCH"
	service  = "copy"
	slots    = 32
	sessions = 4 // the default
)

var (
	local  = tcmock.Options{}
	remote = tcmock.Options{CallLatency: 20 * time.Millisecond, ObjectLatency: time.Millisecond}
)

// rig is one run: a new mock, and whatever is started against it. It is the testing.TB that the harness asks for.
type rig struct {
	testing.TB
	*harness.Site
	jobs     []job
	cleanups []func()
	failed   bool
}

// withRig calls use, then ends all that it started. It reports whether every check passed.
func withRig(mock tcmock.Options, use func(*rig)) bool {
	debug.FreeOSMemory() // an earlier run's garbage is not this one's cost
	r, done := new(rig), make(chan struct{})
	go func() {
		defer close(done)
		r.Site = harness.New(r, harness.Options{Mock: mock})
		use(r)
	}()
	<-done
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	failed = failed || r.failed
	return !r.failed
}

func (r *rig) Helper()                           {}
func (r *rig) Name() string                      { return "bench" }
func (r *rig) Cleanup(f func())                  { r.cleanups = append(r.cleanups, f) }
func (r *rig) Failed() bool                      { return r.failed }
func (r *rig) FailNow()                          { r.failed = true; runtime.Goexit() }
func (r *rig) Logf(format string, args ...any)   { log.Printf(format, args...) }
func (r *rig) Errorf(format string, args ...any) { r.failed = true; log.Printf(format, args...) }
func (r *rig) Fatalf(format string, args ...any) { r.Errorf(format, args...); r.FailNow() }

func (r *rig) must(err error) {
	if err != nil {
		r.Fatalf("%v", err)
	}
}

// found makes a root as `init` writes it, which also offers the copier.
func (r *rig) found() *harness.Root { return r.offer(r.Found("main"), slots, service) }

// offer has a root run the copier under each service's name, in that many slots.
func (r *rig) offer(root *harness.Root, slots int, services ...string) *harness.Root {
	var keys []string
	entries := ""
	for _, name := range services {
		key := "Translator." + provider + "." + name
		keys = append(keys, key+".Prepare=basic", key+".Load=basic", key+".Result.out=Text,Text,"+relation)
		entries += fmt.Sprintf(`<Copier provider=%q service=%q isactive="true" maxlimit="%d" plugin=%q settings="Module/conf/copier.properties"/>`,
			provider, name, slots, tool("copier"))
	}
	root.Set(config.ClientFile, keys...)
	root.Set(config.ModuleFile, fmt.Sprint("MaximumTasks=", slots))
	root.Write("Module/conf/copier.properties", "journal="+r.journal())
	root.Write(filepath.Join(config.DropInDir, "copier.xml"), "<Translators>"+entries+"</Translators>")
	return root
}

// journal is where the copier notes when it held a slot.
func (r *rig) journal() string { return filepath.Join(r.Dir, "journal") }
