package request

import "errors"

// Fault is a kind of end that has a remedy of its own. It goes with the error, and then onto the request,
// so that nothing has to recognise an end by its words. Most ends have none.
type Fault string

// The faults.
const (
	WrongType          Fault = "wrong-dataset-type"
	MissingReference   Fault = "missing-reference"
	ErrorString        Fault = "error-string"
	Watchdog           Fault = "watchdog"
	NoResult           Fault = "no-result"
	UnmappedResult     Fault = "unmapped-result"
	DestinationRefused Fault = "destination-refused"
)

// Mark gives err, with its text unchanged, as an error of this kind.
func (f Fault) Mark(err error) error { return marked{err, f} }

// FaultOf gives the kind that err was marked with, if any.
func FaultOf(err error) Fault {
	m, _ := errors.AsType[marked](err)
	return m.fault
}

type marked struct {
	error
	fault Fault
}

func (m marked) Unwrap() error { return m.error }
