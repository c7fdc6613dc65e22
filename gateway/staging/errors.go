package staging

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"
)

var (
	// ErrLost means that files are gone or damaged: the task must be staged again.
	ErrLost = errors.New("the staged files are lost")
	// ErrAway means that no scheduler node would move the files: wait, and try again.
	ErrAway = errors.New("the scheduler's file server is away")

	errNoFolder     = errors.New("no folder can be made in Staging.Dir")
	errNoRoom       = errors.New("nothing can be written in Staging.Dir")
	errNodeUnusable = errors.New("the scheduler cannot store files")
)

// Unusable reports whether err is the fault of a staging disk, here or on the scheduler, and not of
// a task: it is full, or its share is gone or cannot be written to. Wait, and try again.
func Unusable(err error) bool {
	is := func(target error) bool { return errors.Is(err, target) }
	return is(errNoFolder) || is(errNodeUnusable) || !is(ErrLost) && slices.ContainsFunc(diskErrors, is)
}

// Probe gives an error that is Unusable if the staging disk takes next to nothing.
// It explains the failure of a program or a plugin, whose own errors are only text.
func (a *Area) Probe() error {
	probe, err := os.CreateTemp(a.dir, MarkerName+"-probe")
	if err == nil {
		defer os.Remove(probe.Name())
		_, err = probe.Write(make([]byte, 256<<10))
		err = errors.Join(err, probe.Close())
	}
	if Unusable(err) {
		return a.blame(errNoRoom, err)
	}
	return nil
}

// problemLasts is longer than a task that waits for the disk takes to try again.
const problemLasts = 5 * time.Second

type problem struct {
	err error
	at  time.Time
}

// Problem says why the staging disk has just failed a task, or is nil.
func (a *Area) Problem() error {
	if p := a.problem.Load(); p != nil && time.Since(p.at) < problemLasts {
		return p.err
	}
	return nil
}

// madeFolder takes the outcome of making a folder whose name is ours, which no task can be blamed for.
func (a *Area) madeFolder(err error) error {
	if err == nil || errors.Is(err, ErrLost) {
		return err
	}
	return a.blame(errNoFolder, err)
}

// blame makes cause the area's Problem, in words that are the same for every task.
func (a *Area) blame(kind, cause error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathErr.Err
	}
	err := fmt.Errorf("%w (%s): %w", kind, a.dir, cause)
	a.problem.Store(&problem{err, time.Now()})
	return err
}
