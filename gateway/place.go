package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

// A running part has files in runFolder: a lock that it holds, its status, and perhaps a request to stop.
// They work on every system and with the scheduler away, and need no port.
const (
	runFolder  = "Run"
	lockFile   = ".lock"
	statusFile = ".json"
	stopFile   = ".stop"

	statusEvery = 500 * time.Millisecond
	// hurriedEvery is for when someone is waiting for a start or a stop.
	hurriedEvery = 10 * time.Millisecond
)

// place is a part's name in a root.
type place struct {
	root string
	kind queue.Part
	name string
	// suffix tells the part's files from those of its kind. The first has none.
	suffix string
	base   string
	lock   *flock.Flock
}

func (p *place) label() string { return strings.TrimSuffix(string(p.kind)+"-"+p.suffix, "-") }

// takePlace takes the given name or, with none, the first free one: the machine's, then with -2, -3 and so on.
func takePlace(root string, kind queue.Part, name string, identity *trust.Identity) (*place, error) {
	if err := trust.CheckName(name); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(root, runFolder), 0o750); err != nil {
		return nil, err
	}
	machine, _ := os.Hostname()
	if machine = cmp.Or(machine, string(kind)); identity.Joined || kind == queue.Scheduler {
		machine = identity.Name
	}
	for n := 1; ; n++ {
		p := &place{root: root, kind: kind, name: machine}
		if kind != queue.Scheduler {
			p.name, p.suffix = cmp.Or(name, machine), name
		}
		if n > 1 {
			p.name, p.suffix = fmt.Sprint(machine, "-", n), fmt.Sprint(n)
		}
		p.base = filepath.Join(root, runFolder, p.label())
		p.lock = flock.New(p.base + lockFile)
		taken, err := p.lock.TryLock()
		for try := 0; !taken && err == nil && try < 20; try++ {
			time.Sleep(2 * time.Millisecond) // a ping holds a free lock for a moment
			taken, err = p.lock.TryLock()
		}
		switch {
		case taken:
			p.forget()
			return p, nil
		case err != nil:
			return nil, fmt.Errorf("lock %s: %w", p.lock.Path(), err)
		case kind == queue.Scheduler:
			return nil, fmt.Errorf("a scheduler already runs in this root: name the other parts, as in `tcdispatch run %s`", queue.Module)
		case name != "":
			return nil, fmt.Errorf("a %s named %s already runs in this root: choose another --name", kind, name)
		}
	}
}

// attend keeps the status file fresh and calls stop when asked to, until the function that it gives is called.
func (p *place) attend(status func() queue.Status, stop func()) (end func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var attendant sync.WaitGroup
	attendant.Go(func() {
		var shown []byte
		for began, pause, stopped := time.Now(), time.Duration(0), false; pace.Sleep(ctx, pause) == nil; {
			s, asked := status(), !stopped && askedToStop(p.base)
			s.Started = began
			shown = p.show(s, shown)
			if pause = statusEvery; asked || s.Problem != "" && time.Since(began) < 2*time.Second {
				pause = hurriedEvery
			}
			if asked && !needed(p.root, p.kind) {
				stopped = true
				stop()
			}
		}
	})
	return func() {
		cancel()
		attendant.Wait()
	}
}

// show writes a status or, if the file holds it already, only renews its time. A stale one fails the ping.
func (p *place) show(s queue.Status, shown []byte) []byte {
	text, _ := json.Marshal(queue.Status{Part: s.Part, Name: s.Name, Started: s.Started, Problem: s.Problem, Warning: s.Warning})
	if bytes.Equal(text, shown) && os.Chtimes(p.base+statusFile, time.Time{}, time.Now()) == nil {
		return text
	}
	if os.WriteFile(p.base+".new", text, 0o640) != nil || os.Rename(p.base+".new", p.base+statusFile) != nil {
		return nil
	}
	return text
}

func (p *place) forget() {
	_ = os.Remove(p.base + statusFile)
	_ = os.Remove(p.base + stopFile)
}

func (p *place) leave() {
	p.forget()
	_ = p.lock.Close()
}

// localPart is a part that runs from a root, as another process sees it.
type localPart struct {
	queue.Status
	base string
}

func localParts(root string, kind queue.Part) []localPart {
	entries, _ := os.ReadDir(filepath.Join(root, runFolder)) // a root that has never run has none
	var parts []localPart
	for _, entry := range entries {
		label, isLock := strings.CutSuffix(entry.Name(), lockFile)
		p := localPart{base: filepath.Join(root, runFolder, label)}
		if !isLock || !strings.HasPrefix(label, string(kind)) || !p.running() {
			continue
		}
		text, _ := os.ReadFile(p.base + statusFile)
		if info, err := os.Stat(p.base + statusFile); err != nil || json.Unmarshal(text, &p.Status) != nil {
			p.Status = queue.Status{Part: kind, Name: label, Started: time.Now(), Problem: "it is starting"}
		} else if silent := time.Since(info.ModTime()); silent > 10*statusEvery {
			p.Problem = fmt.Sprintf("its process has shown no sign of life for %s", silent.Round(time.Second))
		}
		parts = append(parts, p)
	}
	return parts
}

func (p localPart) running() bool {
	lock := flock.New(p.base+lockFile, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// diedHere reports whether a part of this kind died in the root: one that stops in order leaves no status.
func diedHere(root string, kind queue.Part) bool {
	entries, _ := os.ReadDir(filepath.Join(root, runFolder))
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return strings.HasPrefix(entry.Name(), string(kind)) && strings.HasSuffix(entry.Name(), statusFile)
	})
}
