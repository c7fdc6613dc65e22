package explain

import (
	"cmp"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// failures is the causes of TERMINAL that a request can name. Any other is Failed.
var failures = []Cause{MissingReference, ErrorString, Watchdog, NoResult, UnmappedResult, DestinationRefused}

// ended explains a final state.
func ended(s Subject) Explanation {
	r, said, fault := s.Request, s.Reason, Cause(s.Request.Args[request.FaultKey])
	switch r.State {
	case request.Complete:
		return because(Nobody, Complete, "It was translated successfully.")
	case request.Superseded:
		return because(Nobody, Superseded, "%s", sentence(cmp.Or(said, "it was replaced by successors")))
	case request.NoTrans:
		if fault == WrongType && said != "" {
			return because(Nobody, WrongType, "%s", sentence(said))
		}
		return because(Nobody, NothingToDo, "%s", sentence(cmp.Or(said, "nothing needed translating")))
	case request.Duplicate:
		return because(Nobody, Duplicate, "%s", sentence(cmp.Or(said, "another request does the same work")))
	case request.Cancelled:
		return because(Nobody, Cancelled, "A user or another program cancelled it.")
	case request.Delete:
		return because(Nobody, Cancelled, "A user or another program marked it for deletion.")
	}
	if s.Token.ID == "" {
		return because(Elsewhere, Failed, "It failed under another dispatcher, which leaves no cause on the request.").
			curedBy("Read that dispatcher's logs, or resubmit it.")
	}
	owner, cause := Client, Failed
	if n := len(r.History); n > 1 && r.History[n-2].State == request.Translating {
		owner = Module
	}
	if slices.Contains(failures, fault) {
		cause = fault
	}
	return because(owner, cause, "%s", cmp.Or(said, "Another program set it to TERMINAL."))
}
