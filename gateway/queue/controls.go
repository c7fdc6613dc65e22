package queue

import (
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

const controlsSubject = "controls"

// Controls is what the operator has switched off. It lasts as long as the scheduler's store.
type Controls struct {
	AllPaused bool              `json:"allPaused"`
	Paused    []request.Service `json:"paused"`
	// Drained names the modules that take no new tasks.
	Drained []string `json:"drained"`
}

// IsPaused reports whether requests for service are neither claimed nor started.
func (c Controls) IsPaused(service request.Service) bool {
	return c.AllPaused || slices.Contains(c.Paused, service)
}

// Controls gives what a connection that has called Announce last heard. Until
// it has heard anything, known is false and no new work may start.
func (c *Conn) Controls() (controls Controls, known bool) {
	if last := c.controls.Load(); last != nil {
		return *last, true
	}
	return Controls{}, false
}

// Unready says why a connection that has called Announce cannot start work, or is nil.
func (c *Conn) Unready() error {
	if _, known := c.Controls(); !known {
		return c.away(errors.New("its store is not ready yet"))
	}
	return c.Away()
}

// ReadControls asks the scheduler.
func (c *Conn) ReadControls(ctx context.Context) (Controls, error) {
	controls, _, err := getRecord[Controls](ctx, c, controlsSubject)
	return controls, err
}

// Pause pauses or resumes one service or, with the zero Service, all of them.
func (c *Conn) Pause(ctx context.Context, service request.Service, paused bool) error {
	return c.editControls(ctx, func(controls *Controls) error {
		switch {
		case service == request.Service{} && paused:
			controls.AllPaused = true
		case service == request.Service{}:
			controls.AllPaused, controls.Paused = false, nil
		case controls.AllPaused && !paused:
			return errors.New("all services are paused: resume without naming one")
		default:
			controls.Paused = include(controls.Paused, service, paused)
		}
		return nil
	})
}

// Drain stops a module from taking new tasks, or lets it take them again.
func (c *Conn) Drain(ctx context.Context, module string, drained bool) error {
	return c.editControls(ctx, func(controls *Controls) error {
		controls.Drained = include(controls.Drained, module, drained)
		return nil
	})
}

func include[T comparable](list []T, item T, wanted bool) []T {
	list = slices.DeleteFunc(list, func(other T) bool { return other == item })
	if wanted {
		list = append(list, item)
	}
	return list
}

func (c *Conn) editControls(ctx context.Context, edit func(*Controls) error) error {
	for {
		controls, revision, err := getRecord[Controls](ctx, c, controlsSubject)
		if err != nil {
			return err
		}
		if err := edit(&controls); err != nil {
			return err
		}
		_, err = put(ctx, c, controlsSubject, controls, jetstream.WithExpectLastSequencePerSubject(revision))
		if !errors.Is(err, errConflict) {
			return err
		}
	}
}
