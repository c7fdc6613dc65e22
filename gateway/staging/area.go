package staging

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"time"
)

// The folders of an area.
const (
	clientFolder = "DC"       // Dispatcher's name, so Siemens' client may have folders here too
	nodeFolder   = "Transfer" // a node's copies
	moduleFolder = "Work"     // modules' copies
)

// Area is one part's staging folder.
type Area struct {
	dir, installation string
	nodes             *nodes
	// sharedAt is when a node last showed that it sees the client's folders.
	sharedAt atomic.Pointer[time.Time]
	problem  atomic.Pointer[problem]
	scratch  scratch
}

// Open gives the area in dir. addrs is the scheduler's nodes as host:port, and config the part's credential.
func Open(dir, installation string, config *tls.Config, addrs []string) (*Area, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("make the staging folder (Staging.Dir): %w", err)
	}
	nodes, err := newNodes(config, addrs)
	if err != nil {
		return nil, err
	}
	a := &Area{dir: filepath.Clean(dir), installation: installation, nodes: nodes}
	a.scratch.open(filepath.Join(dir, moduleFolder))
	return a, nil
}

// Close removes a module's own copies, and drops the connections.
func (a *Area) Close() {
	a.scratch.close()
	a.nodes.http.CloseIdleConnections()
}

// Create makes an empty folder for a task, in place of any that the claim already has.
// Its name is the task id, with a suffix if that is taken.
func (a *Area) Create(taskID, claimID string) (string, error) {
	first := filepath.Join(a.dir, clientFolder, folderName(taskID))
	for dir, n := first, 2; ; dir, n = fmt.Sprint(first, "-", n), n+1 {
		err := a.mark(dir, claimID, rand.Text())
		if errors.Is(err, fs.ErrExist) {
			if m, ours := a.marker(dir); ours && m.Claim == claimID && remove(dir) == nil {
				err = a.mark(dir, claimID, rand.Text())
			}
		}
		switch {
		case err == nil:
			return dir, nil
		case !errors.Is(err, fs.ErrExist):
			return "", a.madeFolder(err)
		case n > 1000:
			return "", fmt.Errorf("make the task's folder: %w", err)
		}
	}
}

// Offer makes what dir holds reachable by any module.
func (a *Area) Offer(ctx context.Context, dir string) (Bundle, error) {
	m, ours := a.marker(dir)
	if !ours {
		return Bundle{}, fmt.Errorf("%w: %s is gone", ErrLost, dir)
	}
	files, err := list(ctx, dir)
	if err != nil {
		return Bundle{}, err
	}
	b := Bundle{Task: filepath.Base(dir), Claim: m.Claim, Secret: m.Secret, Files: files}
	if b.size() == 0 || a.nodeShares(ctx, b) {
		return b, nil
	}
	b.Sent = true
	return b, a.nodes.upload(ctx, dir, b)
}

// nodeShares reports whether a live node can serve b from the client's folder.
// A yes stands for a second, so that few tasks pay for the question.
func (a *Area) nodeShares(ctx context.Context, b Bundle) bool {
	if at := a.sharedAt.Load(); at != nil && time.Since(*at) < time.Second {
		return true
	}
	if a.nodes.shares(ctx, b) != nil {
		return false
	}
	a.sharedAt.Store(new(time.Now()))
	return true
}

var resultsName = regexp.MustCompile(`^result(-\d{1,9})?$`)

// Collect gives a folder with the task's inputs, and one with an attempt's results, checked.
// Any client of the installation may call it, and again after an error. dir is to be discarded even then.
func (a *Area) Collect(ctx context.Context, inputs, results Bundle) (dir, resultDir string, err error) {
	if !resultsName.MatchString(results.Results) || results.Secret != inputs.Secret {
		return "", "", fmt.Errorf("%w: the module's report lists the files of another task", ErrLost)
	}
	dir, here := a.shared(inputs)
	if !here {
		if dir, err = a.Create(inputs.Task, inputs.Claim); err != nil {
			return "", "", err
		}
		if err := a.nodes.download(ctx, dir, inputs); err != nil {
			return dir, "", err
		}
	}
	resultDir = filepath.Join(dir, results.Results)
	if here && results.size() > 0 {
		if err := verify(ctx, resultDir, results.Files); !errors.Is(err, ErrLost) || !results.Sent {
			return dir, resultDir, err
		}
	}
	if err := a.madeFolder(emptyFolder(resultDir)); err != nil {
		return dir, "", err
	}
	return dir, resultDir, a.nodes.download(ctx, resultDir, results)
}

// emptyFolder makes dir inside a task's folder, in place of whatever has that name.
func emptyFolder(dir string) error {
	err := os.Mkdir(dir, 0o777)
	if errors.Is(err, fs.ErrExist) {
		if err = os.RemoveAll(dir); err == nil {
			err = os.Mkdir(dir, 0o777)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", ErrLost, err)
	}
	return err
}

// Discard deletes a task's files: dir, which may be "", and what was offered as
// inputs, which may be zero. What it cannot delete is left to the sweeps.
func (a *Area) Discard(ctx context.Context, dir string, inputs Bundle) {
	if dir == "" {
		dir, _ = a.shared(inputs)
	}
	if m, ours := a.marker(dir); ours && (inputs.Claim == "" || inputs.Claim == m.Claim) {
		_ = remove(dir)
	}
	if inputs.Sent {
		a.nodes.discard(ctx, inputs)
	}
}

// Sweep deletes the task folders that this installation made for claims that are no longer live.
// Other clients may share the area, so live must know their claims too.
func (a *Area) Sweep(live func(claimID string) bool) {
	a.sweep(clientFolder, 0, live)
}

func (a *Area) sweep(folder string, minAge time.Duration, live func(claimID string) bool) {
	entries, _ := os.ReadDir(filepath.Join(a.dir, folder))
	for _, entry := range entries {
		dir := filepath.Join(a.dir, folder, entry.Name())
		if info, err := entry.Info(); err != nil || !info.IsDir() || time.Since(info.ModTime()).Abs() < minAge {
			continue
		}
		if m, ours := a.marker(dir); ours && !live(m.Claim) {
			_ = remove(dir)
		}
	}
}
