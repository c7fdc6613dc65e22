package plugins

import "github.com/tcdispatch/tcdispatch/plugins/outcome"

// These have moved to package outcome, and go once their callers have followed.
type (
	Kind    = outcome.Kind
	Outcome = outcome.Outcome
)

const (
	Done              = outcome.Done
	KindNothing       = outcome.Nothing
	KindSplit         = outcome.Split
	KindLater         = outcome.Later
	KindFailed        = outcome.Failed
	KindAway          = outcome.Away
	KindCheckedOut    = outcome.CheckedOut
	KindSourceChanged = outcome.SourceChanged
	KindNotOurs       = outcome.NotOurs
	KindInterrupted   = outcome.Interrupted
)

var OutcomeOf = outcome.Of
