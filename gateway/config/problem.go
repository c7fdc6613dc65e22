package config

import (
	"fmt"
	"log/slog"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Severity says whether a problem keeps something from working.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Problem is a fault in the settings, with its remedy.
type Problem struct {
	Severity Severity
	File     string
	Line     int
	Message  string
}

// Place gives where the problem stands.
func (p Problem) Place() Place { return Place{p.File, p.Line} }

func (p Problem) Error() string { return p.Place().String() + ": " + p.Message }

// Log writes the problem at the level of its severity.
func (p Problem) Log(log *slog.Logger) {
	write := log.Warn
	if p.Severity == Error {
		write = log.Error
	}
	write(p.Message, "settings", p.Place().String())
}

// Place is where a setting stands. Line 0 means the whole file.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf describes an error at this place.
func (p Place) Errorf(format string, args ...any) Problem {
	return Problem{Error, p.File, p.Line, fmt.Sprintf(format, args...)}
}

// Warnf describes a warning at this place.
func (p Place) Warnf(format string, args ...any) Problem {
	return Problem{Warning, p.File, p.Line, fmt.Sprintf(format, args...)}
}

const (
	// maxName bounds the cost of comparing two names, and their length in a message.
	maxName = 120
	// maxCompared bounds the number of names that are compared with each other.
	maxCompared = 200
)

// nearest gives the known name that takes the fewest edits to reach, and their number.
func nearest(name string, known []string) (best string, edits int) {
	name = strings.ToLower(clip(name))
	edits = 2 * maxName
	for _, candidate := range known {
		if n := levenshtein.ComputeDistance(name, strings.ToLower(clip(candidate))); n < edits {
			best, edits = candidate, n
		}
	}
	return best, edits
}

// misspelt gives the known name that name is most likely a slip for, if any.
func misspelt(name string, known []string) (string, bool) {
	best, edits := nearest(name, known)
	return best, best != "" && best != name && edits <= min(2, len(best)/4)
}

func clip(text string) string {
	if len(text) <= maxName {
		return text
	}
	return strings.ToValidUTF8(text[:maxName], "") + "..."
}
