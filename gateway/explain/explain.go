// Package explain says why a request is where it is, and what to do about it.
// The command, the console, the metrics and the webhook all take their words from Request.
package explain

import (
	"errors"
	"fmt"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// Owner is who must act before a request moves, or where it went wrong.
type Owner string

// The owners.
const (
	Client     Owner = "client"
	Scheduler  Owner = "scheduler"
	Module     Owner = "module"
	Teamcenter Owner = "Teamcenter"
	Elsewhere  Owner = "another dispatcher"
	Nobody     Owner = "nobody"
)

// Explanation is the answer to "why?". Its text is masked, and free of control characters.
type Explanation struct {
	TaskID string        `json:"taskId"`
	State  request.State `json:"state"`
	Owner  Owner         `json:"owner"`
	// Name tells which client, module or installation that is, if it is known.
	Name   string `json:"name,omitempty"`
	Cause  Cause  `json:"cause"`
	Reason string `json:"reason"`
	Remedy string `json:"remedy"`
	// Place is the request's place in line for a slot or a seat, from 1.
	Place int `json:"place,omitempty"`
	// Deadline is when the watchdog stops the translator.
	Deadline time.Time `json:"deadline,omitzero"`
	// Progress, from 0 to 1, and Note are what a running translator last said of its work.
	Progress float64 `json:"progress,omitempty"`
	Note     string  `json:"note,omitempty"`
}

// Subject is a request with what its claim says of it, in a form that survives JSON.
type Subject struct {
	Request request.Request `json:"request"`
	// Token is zero unless tcdispatch claimed the request.
	Token request.Token `json:"token,omitzero"`
	// Reason is what the claim's holder said of its end.
	Reason string `json:"reason,omitempty"`
}

// Of gives the subject of a request that has been read from Teamcenter.
func Of(r request.Request) Subject {
	token, _ := r.Token()
	return Subject{r, token, r.Reason()}
}

// Request explains a request at the moment that in describes.
func Request(s Subject, in Installation) Explanation {
	var e Explanation
	r := s.Request
	switch held, isHeld := in.held(r.UID); {
	case r.State.Final():
		e = ended(s)
	case isHeld:
		e = in.claimed(held)
	case r.State == request.Initial:
		e = in.unclaimed(r)
	default:
		e = in.unheld(s)
	}
	e.TaskID, e.State = mask.Line(r.TaskID), request.State(mask.Line(string(r.State)))
	e.Name, e.Reason, e.Remedy, e.Note = mask.Line(e.Name), mask.Line(e.Reason), mask.Line(e.Remedy), mask.Line(e.Note)
	return e
}

// Unread explains a request that Teamcenter could not be asked about, from what a client or the history log last knew.
func Unread(last request.Request, why error, in Installation) Explanation {
	e := Request(Subject{Request: last}, in)
	if e.Cause == Running {
		e.Reason += " Its next state must wait, because Teamcenter does not answer."
		return e
	}
	away := teamcenterAway(why.Error(), errors.Is(why, soa.ErrLoginRefused))
	away.TaskID, away.State = e.TaskID, e.State
	if last.State != "" {
		away.Reason += " The state shown is the last that is known here."
	}
	return away
}

// because gives an explanation with the cause's usual remedy.
func because(owner Owner, cause Cause, format string, args ...any) Explanation {
	return Explanation{Owner: owner, Cause: cause, Reason: fmt.Sprintf(format, args...), Remedy: causes[cause].remedy}
}

func (e Explanation) named(name string) Explanation {
	e.Name = name
	return e
}

func (e Explanation) curedBy(format string, args ...any) Explanation {
	e.Remedy = fmt.Sprintf(format, args...)
	return e
}

func seconds(d time.Duration) time.Duration { return max(d, 0).Round(time.Second) }
