package tcmock

import (
	"bytes"
	"slices"
	"sync"
)

// Hold describes a call to stop in its tracks, so that a test can act at that exact point. A held SOA call keeps its
// tcserver busy, and goes on when released even if its caller has gone.
type Hold struct {
	// Operation is a name such as "commitDatasetFiles", or Upload or Download.
	Operation string
	// User, if set, holds only this user's calls.
	User string
	// Contains, if set, holds only SOA calls whose body has this text, or transfers whose file name has.
	Contains string
	// After holds the reply, once the call has taken effect. Otherwise the call is held before it does anything.
	After bool
	// All holds every matching call until the release. Otherwise only the first is held.
	All bool
}

// Held is a Hold in force.
type Held struct {
	hold              Hold
	set               *holds
	caught            bool
	reached, released chan struct{}
}

// Hold puts h in force until it is released or the server closes.
func (s *Server) Hold(h Hold) *Held {
	s.must(checkOperation(h.Operation))
	held := &Held{hold: h, set: &s.holds, reached: make(chan struct{}), released: make(chan struct{})}
	s.holds.mu.Lock()
	defer s.holds.mu.Unlock()
	s.holds.active = append(s.holds.active, held)
	return held
}

// Reached is closed when a call is being held.
func (h *Held) Reached() <-chan struct{} { return h.reached }

// Release lets the held calls go on, and ends the hold. It may be called more than once.
func (h *Held) Release() {
	h.set.mu.Lock()
	defer h.set.mu.Unlock()
	if i := slices.Index(h.set.active, h); i >= 0 {
		h.set.active = slices.Delete(h.set.active, i, i+1)
		close(h.released)
	}
}

type holds struct {
	mu     sync.Mutex
	active []*Held
}

func (set *holds) catch(operation, user string, text []byte, after bool) *Held {
	set.mu.Lock()
	defer set.mu.Unlock()
	for _, held := range set.active {
		h := held.hold
		if h.Operation != operation || h.After != after || h.User != "" && h.User != user ||
			held.caught && !h.All || !bytes.Contains(text, []byte(h.Contains)) {
			continue
		}
		if !held.caught {
			held.caught = true
			close(held.reached)
		}
		return held
	}
	return nil
}

// pass returns when no hold stands in a call's way.
func (s *Server) pass(operation, user string, text []byte, after bool) {
	if held := s.holds.catch(operation, user, text, after); held != nil {
		select {
		case <-held.released:
		case <-s.closing:
		}
	}
}
