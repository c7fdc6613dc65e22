package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/site"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

const slowPoll = 5 * time.Second

func (e *exam) checkClient() {
	c := e.client
	if c.PollingInterval >= slowPoll {
		e.add(c.Where("Service.PollingInterval").Warnf("Service.PollingInterval is a slow poll, which lets each request wait up to %g s before it starts: "+
			"remove the line to poll each second, at the cost of one small query", c.PollingInterval.Seconds()))
	}
	if _, err := c.Password(); err != nil {
		// The service may have the variable, though this shell does not.
		e.addAs(e.Offline && c.PasswordFile == "", c.Where("Service.Tc.PasswordFile").Errorf("%v", err))
	}
	if c.CAFile != "" && c.URL != "" && c.User != "" {
		if pool, err := soa.NewPool(c.Teamcenter()); err != nil {
			e.add(c.Where("Service.Tc.CAFile").Errorf("Service.Tc.CAFile: %v", err))
		} else {
			_ = pool.Close() // it never logged in
		}
	}
	if foreign := foreignTasks(c.StagingDir); len(foreign) > 0 {
		e.add(c.Where("Staging.Dir").Warnf("the staging folder %s holds %d task folders of Siemens' Dispatcher, such as %s. They are never touched, "+
			"but its clean-up may delete ours: set Staging.Dir to a folder of our own, or delete them if this is a copy", c.StagingDir, len(foreign), foreign[0]))
	}
}

// checkFolders tries each folder once, however many parts share it.
func (e *exam) checkFolders() {
	tried := map[string]bool{}
	try := func(part *config.Part, key, dir string) {
		if tried[dir] {
			return
		}
		for tried[dir] = true; !exists(dir) && dir != filepath.Dir(dir); {
			dir = filepath.Dir(dir)
		}
		probe, err := os.MkdirTemp(dir, ".doctor")
		if err == nil {
			err = os.WriteFile(filepath.Join(probe, "probe"), make([]byte, 64<<10), 0o600) // a full disk still makes folders
			_ = os.RemoveAll(probe)
		}
		if err != nil {
			e.add(part.Where(key).Errorf("%s: this user cannot write in %s (%v): put that right, or set another", key, dir, errors.Unwrap(err)))
		}
	}
	for _, part := range e.parts() {
		try(part, "LogVolumeLocation", part.LogDir)
		try(part, "Staging.Dir", part.StagingDir)
	}
}

func (e *exam) checkIdentity() {
	at := config.Place{File: e.module.Root}
	if id, err := trust.Find(at.File); err == nil && id.Notice != "" {
		e.add(at.Warnf("%s", id.Notice))
	} else if err != nil && !errors.Is(err, trust.ErrNone) {
		e.add(at.Errorf("%v", err))
	}
}

func (e *exam) checkLaunchers() {
	for _, path := range site.ForeignLaunchers(e.module.Root) {
		e.add(config.Place{File: path}.Warnf("this launcher does not start tcdispatch: move it aside, and tcdispatch init writes one that does"))
	}
}

// foreignTasks gives the task folders in a staging folder that are not ours.
func foreignTasks(stagingDir string) (names []string) {
	dir := filepath.Join(stagingDir, "DC")
	ours := func(name string) bool {
		return exists(filepath.Join(dir, name, staging.MarkerName)) || !exists(filepath.Join(dir, name))
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() && !ours(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	if names != nil {
		time.Sleep(100 * time.Millisecond) // one of ours has no marker for an instant, as it is made or removed
	}
	return slices.DeleteFunc(names, ours)
}
