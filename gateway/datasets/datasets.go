// Package datasets finds, fetches and stores the files that Teamcenter keeps in datasets.
//
// Teamcenter cannot guard a write to a dataset, so a store looks at its [Basis] before it
// commits and again after, and takes back what it should not have written.
package datasets

import (
	"errors"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

var (
	// ErrSourceChanged means that the input files are no longer those that the run read.
	ErrSourceChanged = errors.New("the source changed while it was being translated")
	// ErrCheckedOut means that a result's dataset is checked out. The store may be tried again later.
	ErrCheckedOut = errors.New("checked out")
	// ErrUndone comes with ErrSourceChanged when a store took back what it had
	// written. That may have displaced a newer result, so the translation must run again.
	ErrUndone = errors.New("what was stored has been taken back")
)

// File is one file of a dataset. Teamcenter gives it a new uid whenever it is replaced.
type File struct {
	soa.Ref
	// Name is the original file name. Any user can choose it: it is not safe as a path.
	Name string
	// Reference is the named reference that holds the file, such as PDF_Reference.
	Reference string
	Size      int64
}

// Dataset is a dataset with the files of its latest version.
type Dataset struct {
	soa.Ref
	Name        string
	Description string
	CheckedOut  bool
	Files       []File
}

// Source is a dataset that a request asks to have translated.
type Source struct {
	Dataset
	// Index is the position of the primary object that named it.
	Index int
	// Revision is that primary object if it is an item revision, and otherwise zero.
	Revision soa.Ref
	// Fingerprint stands for all its files as they were read, so a step may narrow or rename Files.
	Fingerprint string
}

// Query says which sources a request has.
type Query struct {
	Service request.Service
	Primary []soa.Ref
	// Types are the dataset types that count. With none, all do.
	Types []string
}

// Basis is what a run stands on: its claim, and the files that it read.
type Basis struct {
	// Claim is not checked if it is zero.
	Claim       request.Claim
	Query       Query
	Fingerprint string
}
