// Package webhook posts events to a site's own receiver, at least once: each is a file in an outbox until it is taken.
package webhook

import (
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// Kind names what happened.
type Kind string

// The kinds of event.
const (
	Ended        Kind = "request.ended"
	Stalled      Kind = "request.stalled"
	LoginRefused Kind = "login.refused"
)

// Event is the body of a post.
type Event struct {
	// Format and Time are set by Send, and so is ID if it is empty. A post that is repeated has the same ID.
	Format int       `json:"format"`
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Kind   Kind      `json:"event"`
	// Text is the event in a sentence.
	Text         string          `json:"text"`
	Installation string          `json:"installation"`
	Client       string          `json:"client"`
	Service      request.Service `json:"service,omitzero"`
	User         string          `json:"user,omitempty"`
	Phase        request.Phase   `json:"phase,omitempty"`
	// Count is how many requests wait in a stall. The explanation is that of the oldest.
	Count int `json:"count,omitempty"`
	explain.Explanation
}
