package staging

import (
	"errors"
	"os"
	"slices"
)

var (
	// ErrLost means that files are gone or damaged: the task must be staged again.
	ErrLost = errors.New("the staged files are lost")
	// ErrAway means that no scheduler node would move the files: wait, and try again.
	ErrAway = errors.New("the scheduler's file server is away")

	errNodeFull = errors.New("the scheduler's staging disk is full")
)

// Full reports whether err comes from a full disk, here or on the scheduler: wait, and try again.
func Full(err error) bool {
	return errors.Is(err, errNodeFull) || slices.ContainsFunc(fullErrors, func(full error) bool { return errors.Is(err, full) })
}

// Room gives an error that is Full if the staging disk has next to no space left.
// It explains the failure of a program or a plugin, whose own errors are only text.
func (a *Area) Room() error {
	probe, err := os.CreateTemp(a.dir, MarkerName+"-probe")
	if err == nil {
		defer os.Remove(probe.Name())
		_, err = probe.Write(make([]byte, 256<<10))
		err = errors.Join(err, probe.Close())
	}
	if Full(err) {
		return err
	}
	return nil
}
