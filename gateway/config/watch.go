package config

import (
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// checkEvery is how often a Watcher looks at the files. Polling works on network drives, where notifications do not.
	checkEvery = 500 * time.Millisecond
	// settleTime keeps a file that is still being saved from being read.
	settleTime = 100 * time.Millisecond
)

// Watcher keeps a part's last good settings. It has no goroutine, and needs no closing.
type Watcher[T any] struct {
	log     *slog.Logger
	load    func(previous *T) (*T, *Part, error)
	first   *Part
	current atomic.Pointer[T]

	mu      sync.Mutex
	checked time.Time
	stamps  stamps
	logged  []Problem
}

// WatchClient loads the client's settings and logs their problems. It fails if the client must not start on them.
func WatchClient(root string, log *slog.Logger) (*Watcher[Client], error) {
	return watch(log, func(previous *Client) (*Client, *Part, error) {
		c, err := loadClient(root, previous)
		return c, &c.Part, err
	})
}

// WatchModule does the same for the module. An entry or a file of entries that an edit breaks goes on as it last was.
func WatchModule(root string, log *slog.Logger) (*Watcher[Module], error) {
	return watch(log, func(previous *Module) (*Module, *Part, error) {
		m, err := loadModule(root, previous)
		return m, &m.Part, err
	})
}

func watch[T any](log *slog.Logger, load func(*T) (*T, *Part, error)) (*Watcher[T], error) {
	settings, part, err := load(new(T))
	if err != nil {
		return nil, err
	}
	w := &Watcher[T]{log: log, load: load, first: part, checked: time.Now()}
	w.current.Store(settings)
	w.note(part)
	return w, nil
}

// Current gives the last good settings, reloading them first if their files have changed.
// The pointer changes only with a reload. What it points to is shared, and must not be changed.
func (w *Watcher[T]) Current() *T {
	if w.mu.TryLock() {
		defer w.mu.Unlock()
		if time.Since(w.checked) >= checkEvery {
			w.checked = time.Now()
			if w.stamps.changed() {
				w.reload()
			}
		}
	}
	return w.current.Load()
}

func (w *Watcher[T]) reload() {
	settings, part, err := w.load(w.current.Load())
	w.note(part)
	if err != nil {
		w.log.Error("the edited settings are refused; the last good settings stay in force")
		return
	}
	w.current.Store(settings)
	w.log.Info("settings reloaded")
	for _, key := range readOnce {
		if part.keys.byKey[key].value != w.first.keys.byKey[key].value {
			part.Where(key).Warnf("the change to %s takes effect at the next restart", key).Log(w.log)
		}
	}
}

// readOnce is the keys that a part acts on only as it starts.
var readOnce = []string{
	"Staging.Dir", "LogVolumeLocation", "LogLevel", "Scheduler.URL", "Console.Listen",
	"Tc.URL", "Service.Tc.User", "Service.Tc.Group", "Service.Tc.CAFile", "Service.Tc.Proxy", "Service.Tc.Sessions",
}

// note logs the problems that the reading before did not have.
func (w *Watcher[T]) note(part *Part) {
	for _, p := range part.Problems {
		if !slices.Contains(w.logged, p) {
			p.Log(w.log)
		}
	}
	w.logged, w.stamps = part.Problems, part.keys.stamps
}

// stamps is the files that a reading looked at, as they were just before it did.
type stamps map[string]stamp

// stamp is zero for a missing file.
type stamp struct {
	size, modified int64
	mode           os.FileMode
}

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano(), info.Mode()}
}

func (s stamps) add(path string) { s[path] = stampOf(path) }

func (s stamps) changed() (changed bool) {
	for path, was := range s {
		if now := stampOf(path); now != was {
			if time.Since(time.Unix(0, now.modified)).Abs() < settleTime {
				return false
			}
			changed = true
		}
	}
	return changed
}
