package staging

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// Work is one attempt's view of a task's files.
type Work struct {
	// Dir holds the inputs. ResultDir is inside it, and empty at first.
	Dir, ResultDir string

	area    *Area
	results Bundle
	private string // the folder of a copy, if one was made
}

// Fetch gives a module the task's inputs, checked. Attempts count from 1.
func (a *Area) Fetch(ctx context.Context, inputs Bundle, attempt int) (*Work, error) {
	w := &Work{area: a, results: Bundle{Task: inputs.Task, Claim: inputs.Claim, Secret: inputs.Secret, Results: "result"}}
	if attempt > 1 {
		w.results.Results = fmt.Sprint("result-", attempt)
	}
	err := w.fetch(ctx, inputs)
	if err == nil {
		w.ResultDir = filepath.Join(w.Dir, w.results.Results)
		err = a.madeFolder(emptyFolder(w.ResultDir))
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Work) fetch(ctx context.Context, inputs Bundle) (err error) {
	var here bool
	if w.Dir, here = w.area.shared(inputs); here {
		return verify(ctx, w.Dir, inputs.Files)
	}
	if w.private, err = w.area.scratch.folder(); err == nil {
		w.Dir = filepath.Join(w.private, folderName(inputs.Task))
		err = os.MkdirAll(w.Dir, 0o777)
	}
	if err := w.area.madeFolder(err); err != nil {
		return err
	}
	return w.area.nodes.download(ctx, w.Dir, inputs)
}

// Return makes what ResultDir holds reachable by the client. It may be called again after an error.
func (w *Work) Return(ctx context.Context) (_ Bundle, err error) {
	b := w.results
	if b.Files, err = list(ctx, w.ResultDir); err != nil {
		return Bundle{}, err
	}
	if b.Sent = w.private != "" && b.size() > 0; b.Sent {
		err = w.area.nodes.upload(ctx, w.ResultDir, b)
	}
	return b, err
}

// Lost reports whether the inputs' folder has gone since Fetch, which would explain a failure.
func (w *Work) Lost() bool {
	if w.private == "" {
		_, here := w.area.shared(w.results)
		return !here
	}
	_, err := os.Stat(w.Dir)
	return err != nil
}

// Close deletes the module's own copy, if it has one.
func (w *Work) Close() {
	if w.private != "" {
		_ = os.RemoveAll(w.private) // else it goes with the scratch folder
	}
}

const lockSuffix = ".tcdispatch-lock"

// scratch is the folder of one process's copies. The process holds a lock beside it,
// so the next one to start can tell what a crash has left.
type scratch struct {
	mu   sync.Mutex
	dir  string
	lock *flock.Flock
}

func (s *scratch) open(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), lockSuffix); ok && name != "" {
			left := scratch{dir: filepath.Join(parent, name), lock: flock.New(filepath.Join(parent, entry.Name()))}
			_, _ = left.lock.TryLock()
			left.close()
		}
	}
	s.dir = filepath.Join(parent, rand.Text()[:8])
	s.lock = flock.New(s.dir + lockSuffix)
}

// folder names a new folder for one copy.
func (s *scratch) folder() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.lock.Locked() {
		if err := os.MkdirAll(filepath.Dir(s.dir), 0o777); err != nil {
			return "", err
		}
		if err := s.lock.Lock(); err != nil {
			return "", err
		}
	}
	return filepath.Join(s.dir, rand.Text()[:8]), nil
}

func (s *scratch) close() {
	if !s.lock.Locked() {
		return
	}
	err := os.RemoveAll(s.dir)
	_ = s.lock.Unlock()
	if err == nil {
		_ = os.Remove(s.lock.Path())
	}
}
