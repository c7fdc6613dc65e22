package explain

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// failures sorts the text that a failed request carries, which is all that outlasts its client. The first
// match wins, and the translator's own words, which come last in a text, are told apart first.
// The tests provoke each on real parts, so a message cannot change unnoticed.
var failures = []struct {
	pattern *regexp.Regexp
	cause   Cause
}{
	{regexp.MustCompile(`printed the error string`), ErrorString},
	{regexp.MustCompile(`the translator (exited|was ended)`), Failed},
	{regexp.MustCompile(`the watchdog`), Watchdog},
	{regexp.MustCompile(`the translator (left|made) no`), NoResult},
	{regexp.MustCompile(`has no file to translate`), MissingReference},
	{regexp.MustCompile(`the result file .* has nowhere to go`), UnmappedResult},
	{regexp.MustCompile(`\(relation .*\)|by the relation`), DestinationRefused},
}

// ended explains a final state.
func ended(s Subject) Explanation {
	r, said := s.Request, s.Reason
	switch r.State {
	case request.Complete:
		return because(Nobody, Complete, "It was translated successfully.")
	case request.Superseded:
		return because(Nobody, Superseded, "%s", sentence(cmp.Or(said, "it was replaced by successors")))
	case request.NoTrans:
		if strings.Contains(said, "has no dataset of type") || strings.Contains(said, "nor hold a dataset") {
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
	for _, f := range failures {
		if f.pattern.MatchString(said) {
			cause = f.cause
			break
		}
	}
	return because(owner, cause, "%s", cmp.Or(said, "Another program set it to TERMINAL."))
}
