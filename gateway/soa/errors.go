package soa

import (
	"errors"
	"fmt"
	"slices"
)

// Kind classifies an [Error]. Test for one with errors.Is.
type Kind string

func (k Kind) Error() string { return string(k) }

const (
	// ErrAway means that Teamcenter or FMS could not be reached or could not serve. A SOA write did not take effect.
	ErrAway Kind = "Teamcenter is away"
	// ErrLoginRefused means that the user, password or group was refused. The pool does not try that password again.
	ErrLoginRefused Kind = "Teamcenter refused the login"
	// ErrOutcomeUnknown means that a write may or may not have taken effect. It is returned only once the write is
	// no longer running, so any read now shows what happened.
	ErrOutcomeUnknown Kind = "the outcome of a write is unknown"
	// ErrNotFound means that an object does not exist, or no longer does.
	ErrNotFound Kind = "no such object in Teamcenter"
	// ErrTooLarge means that a reply passed 128 MiB, or Teamcenter's own limit.
	ErrTooLarge Kind = "the reply is too large"
)

// Transient reports whether err is no fault of the work at hand: wait, and run the step again.
func Transient(err error) bool {
	return errors.Is(err, ErrAway) || errors.Is(err, ErrLoginRefused) || errors.Is(err, ErrOutcomeUnknown)
}

// Teamcenter's error numbers are real; which operation returns which is inferred.
const (
	// CodeAccessDenied is the error number of a write that the user may not make.
	CodeAccessDenied  = 515001
	codeStateMismatch = 213008
)

// notFoundCodes: invalid tag, invalid object, not a request, and item, revision and dataset not found.
var notFoundCodes = []int{515024, 214110, 213006, 214190, 214192, 214194}

// Error is a failed call or input. It holds no password or ticket, and survives JSON.
type Error struct {
	Kind    Kind   `json:"kind,omitempty"`  // blank if Teamcenter simply refused
	Codes   []int  `json:"codes,omitempty"` // Teamcenter's error numbers, root cause first
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Is matches the error's Kind.
func (e *Error) Is(target error) bool { return e.Kind != "" && target == e.Kind }

func (e *Error) has(codes ...int) bool {
	return slices.ContainsFunc(e.Codes, func(code int) bool { return slices.Contains(codes, code) })
}

func errorf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// AsError flattens a non-nil error, keeping its kind and codes, so that it can be sent to another process.
func AsError(err error) *Error {
	flat := &Error{Message: err.Error()}
	if e, ok := errors.AsType[*Error](err); ok {
		flat.Kind, flat.Codes = e.Kind, e.Codes
	} else if kind, ok := errors.AsType[Kind](err); ok {
		flat.Kind = kind
	}
	return flat
}

// HasCode reports whether Teamcenter gave one of these error numbers. Its texts are localised: never match on them.
func HasCode(err error, codes ...int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.has(codes...)
}
