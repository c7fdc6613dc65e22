package plugins

import (
	"errors"
	"time"

	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

// Successor is a request that takes over part of the work. Its Provider, Service, Priority, Primary,
// Secondary and Args are its parent's where they are blank, but a new Primary drops the parent's Secondary.
type Successor = outcome.Successor

// Nothing says that nothing needs translating. The request ends as NO_TRANS, which is a success.
func Nothing(reason string) error {
	return outcome.Outcome{Kind: outcome.Nothing, Reason: reason}.Err()
}

// Split replaces the request by others. It ends as SUPERSEDED, which is a success.
func Split(successors ...Successor) error {
	if len(successors) == 0 {
		return errors.New("the request was split into no successors")
	}
	return outcome.Outcome{Kind: outcome.Split, Reason: "split into other requests", Successors: successors}.Err()
}

// Later has the step run again after a wait, which spends no try.
func Later(after time.Duration, reason string) error {
	return outcome.Outcome{Kind: outcome.Later, Reason: reason, After: after}.Err()
}
