package tcmock

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Options sets up a Server. The zero value is an empty Teamcenter with no latency, kept in a temporary folder.
type Options struct {
	// Data is a folder that keeps objects and files across restarts, even after a kill.
	Data string
	// Sample adds sample items, and Seed the set that it describes. Both are skipped if Data already holds state.
	Sample bool
	Seed   *Seed

	// CallLatency is charged for each SOA call, and ObjectLatency for each of its inputs, on the session's tcserver.
	CallLatency, ObjectLatency time.Duration

	// TLS makes Listen serve HTTPS, with a certificate that Server.CAFile vouches for. It is valid for loopback
	// and for TLSHosts.
	TLS      bool
	TLSHosts []string

	Switches Switches
}

// Validate reports a value that is out of range. New calls it too.
func (o Options) Validate() error {
	if o.CallLatency < 0 || o.ObjectLatency < 0 {
		return errors.New("a latency cannot be negative")
	}
	if len(o.TLSHosts) > 0 && !o.TLS {
		return errors.New("hosts for a certificate are given, but TLS is off")
	}
	return o.Switches.validate()
}

// Switches chooses among behaviours that differ between sites, or that public sources leave open.
// A client should pass with every setting.
type Switches struct {
	// ExceptionStatus is the HTTP status of an exception: 200 (the default), 401 or 500.
	ExceptionStatus int `json:"exceptionStatus,omitzero"`
	// ExceptionBody is "json" (the default), "xml", or "html" for a single sign-on proxy's page.
	ExceptionBody string `json:"exceptionBody,omitzero"`
	// LostClaim is how updateDispatcherRequests reports a state that did not match:
	// "false" (the default), "partialError", "missingOutput" or "exception".
	LostClaim string `json:"lostClaim,omitzero"`
	// LoserWritesArguments merges an update's arguments even when its state did not match.
	LoserWritesArguments bool `json:"loserWritesArguments,omitzero"`
	// FailWholeCall turns the first bad input into a ServiceException. The inputs before it have taken effect.
	FailWholeCall bool `json:"failWholeCall,omitzero"`
	// SvcData names the ServiceData member "svcData" on the Dispatcher operations.
	SvcData bool `json:"svcData,omitzero"`
	// OmitEmptyArrays leaves empty arrays out of every reply.
	OmitEmptyArrays bool `json:"omitEmptyArrays,omitzero"`
	// ShuffleQueries returns queried requests in random order, not oldest first.
	ShuffleQueries bool `json:"shuffleQueries,omitzero"`
	// HideFutureRequests keeps requests out of queries until their start time.
	HideFutureRequests bool `json:"hideFutureRequests,omitzero"`
	// StaleCache makes each tcserver show an object as it first saw it, until it is unloaded or refreshed.
	StaleCache bool `json:"staleCache,omitzero"`
	// StringLimits refuses names over 128 bytes, descriptions over 240 and request arguments over 255.
	StringLimits bool `json:"stringLimits,omitzero"`
	// IgnoreHeaderVolume ignores "volume" in a call's header. No public source confirms that Teamcenter reads it.
	IgnoreHeaderVolume bool `json:"ignoreHeaderVolume,omitzero"`
	// DollarUIDs puts a "$" in every new uid. Real ones often have one.
	DollarUIDs bool `json:"dollarUIDs,omitzero"`
	// NoInternalServices withholds the unpublished services, as a later release might.
	NoInternalServices bool `json:"noInternalServices,omitzero"`
	// Gateway puts Active Workspace's gateway in front: XSRF tokens, files under /fms/, and no way to the FSC.
	Gateway bool `json:"gateway,omitzero"`
	// UploadLimit is the most bytes that the gateway takes in one upload. The default is 128 MiB.
	UploadLimit int64 `json:"uploadLimit,omitzero"`
	// PoolSize is the most tcservers that may have a session. The default is no limit.
	PoolSize int `json:"poolSize,omitzero"`
	// TicketLifetime is how long a new FMS ticket lasts. The default is an hour.
	TicketLifetime Duration `json:"ticketLifetime,omitzero"`
}

// The values of Switches.LostClaim.
const (
	LostAsFalse         = "false"
	LostAsPartialError  = "partialError"
	LostAsMissingOutput = "missingOutput"
	LostAsException     = "exception"
)

func (w Switches) validate() error {
	if w.UploadLimit < 0 || w.PoolSize < 0 || w.TicketLifetime < 0 {
		return errors.New("uploadLimit, poolSize and ticketLifetime cannot be negative")
	}
	return errors.Join(
		oneOf("exceptionStatus", w.ExceptionStatus, 200, 401, 500),
		oneOf("exceptionBody", w.ExceptionBody, "json", "xml", "html"),
		oneOf("lostClaim", w.LostClaim, LostAsFalse, LostAsPartialError, LostAsMissingOutput, LostAsException),
	)
}

func oneOf[T comparable](name string, value T, allowed ...T) error {
	var unset T
	if value == unset || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %v: use one of %v", name, value, allowed)
}

// Duration is a time.Duration that JSON spells like "1.5s".
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// SetSwitches replaces the switches.
func (s *Server) SetSwitches(w Switches) { s.must(s.setSwitches(w)) }

func (s *Server) setSwitches(w Switches) error {
	err := w.validate()
	if err == nil {
		s.switches.Store(&w)
	}
	return err
}
