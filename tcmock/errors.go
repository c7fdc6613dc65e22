package tcmock

import (
	"errors"
	"fmt"
)

// Teamcenter's error numbers. They are real, but which operation returns which is mostly inferred.
const (
	codeNoSession          = 1000
	codeNoReferenceName    = 9037
	codeReferenceExists    = 9036
	codeRelationExists     = 35010
	codeNoProperty         = 38015
	codeDuplicateID        = 48043
	codeBadParameter       = 213001
	codeNotRequest         = 213006
	codeDuplicateKey       = 213007
	codeNoFileForKey       = 213005
	codeStateMismatch      = 213008
	codeNoOperation        = 214013
	codeReassigned         = 214016
	codeBadEnvelope        = 214020
	codeBadBody            = 214022
	codeNoService          = 214081
	codeBadEnum            = 214084
	codeInvalidObject      = 214110
	codeSetFailed          = 214114
	codeUnknownRelation    = 214116
	codeUnknownDatasetType = 214135
	codeNoItem             = 214190
	codeNoRevision         = 214192
	codeAccessDenied       = 515001
	codeInvalidTag         = 515024
	codeTooLong            = 515035
	codeInUse              = 515109
	codeReferenced         = 515110
	codeBadGroup           = 515142
	codeBadLogin           = 515143
)

// Invented numbers, for failures whose real ones are unknown.
const (
	codeNoServer  = 999001
	codeBadTicket = 999002
	codeStorage   = 999003
)

// refusal is an error with Teamcenter's number for it.
type refusal struct {
	code    int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(code int, format string, args ...any) error {
	return &refusal{code, fmt.Sprintf(format, args...)}
}

// codeOf returns the number of err. Any error that is no refusal comes from the mock's own disk.
func codeOf(err error) int {
	if known, ok := errors.AsType[*refusal](err); ok {
		return known.code
	}
	return codeStorage
}

func (w *writer) errorValue(err error) {
	w.text("message", "mock: "+err.Error())
	w.number("code", codeOf(err))
	w.number("level", 3)
}
