package request

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// ownPrefix marks our arguments and data files. They are hidden from translators,
// ignored in comparisons, and never copied to a successor.
const ownPrefix = "tcdispatch."

// What we say on a request. The first four are blanked at the next claim.
const (
	// ErrorKey is the cause of TERMINAL.
	ErrorKey = ownPrefix + "error"
	// NoteKey is the reason for another final state.
	NoteKey = ownPrefix + "note"
	// FaultKey is the Fault of either, if it has one.
	FaultKey = ownPrefix + "fault"
	// SurvivorKey is the task id of the request that does a duplicate's work.
	SurvivorKey = ownPrefix + "survivor"
	// RepeatedKey is set once the next repeat exists, so that a resubmit makes no second one.
	RepeatedKey = ownPrefix + "repeated"
	// LogKey is the data file that holds the task's log.
	LogKey = ownPrefix + "log"
)

// Request is a DispatcherRequest. Any Teamcenter user can set its text.
// Copies share their slices and maps, which are replaced and never changed.
type Request struct {
	UID      string  `json:"uid"`
	TaskID   string  `json:"taskId"`
	Service  Service `json:"service"`
	Type     string  `json:"type"`
	State    State   `json:"state"`
	Priority int     `json:"priority"`
	// Owner is a user id, and Group a group's name.
	Owner string `json:"owner"`
	Group string `json:"group"`

	Primary   []soa.Ref `json:"primary"`
	Secondary []soa.Ref `json:"secondary"`
	// PrimaryNames and SecondaryNames are the objects as users see them.
	PrimaryNames   []string `json:"primaryNames"`
	SecondaryNames []string `json:"secondaryNames"`

	Args      map[string]string  `json:"args"`
	DataFiles map[string]soa.Ref `json:"dataFiles"`
	// History ends with the current state.
	History []Change `json:"history"`

	Created  time.Time `json:"created"`
	Modified time.Time `json:"modified"`
	Start    time.Time `json:"start,omitzero"`
	End      time.Time `json:"end,omitzero"`
	// Interval is the seconds between repeats (inferred), if above 0.
	Interval int `json:"interval,omitempty"`

	spelling string // of the state, which the swap must match
	token    Token
}

// Brief is what tells a request from the others in a list.
type Brief struct {
	UID      string  `json:"uid"`
	TaskID   string  `json:"taskId"`
	Service  Service `json:"service"`
	State    State   `json:"state"`
	Priority int     `json:"priority"`
	Owner    string  `json:"owner"`
}

// Brief gives those fields of r.
func (r Request) Brief() Brief {
	return Brief{r.UID, r.TaskID, r.Service, r.State, r.Priority, r.Owner}
}

// Change is when a request entered a state.
type Change struct {
	State State     `json:"state"`
	Time  time.Time `json:"time"`
}

// IsOwnKey reports whether an argument or data file of this name is the gateway's.
func IsOwnKey(key string) bool { return strings.HasPrefix(key, ownPrefix) }

// UserArgs gives a copy of the arguments, without ours.
func (r Request) UserArgs() map[string]string { return withoutOwn(r.Args) }

// UserFiles gives a copy of the data files, without ours.
func (r Request) UserFiles() map[string]soa.Ref { return withoutOwn(r.DataFiles) }

func withoutOwn[V any](all map[string]V) map[string]V {
	kept := map[string]V{}
	for key, value := range maps.All(all) {
		if !IsOwnKey(key) {
			kept[key] = value
		}
	}
	return kept
}

// Reason is what we said of the request's end, if it has ended.
func (r Request) Reason() string {
	if _, ours := r.Token(); !ours || !r.State.Final() {
		return ""
	}
	return cmp.Or(r.Args[ErrorKey], r.Args[NoteKey])
}

// Due is when the request may start. It is zero for one that has no start time.
func (r Request) Due() time.Time {
	if due, err := time.Parse(time.RFC3339, r.Args[dueKey]); err == nil {
		return due
	}
	return r.Start
}

// At gives r as it stood at an entry of its history, but for its arguments.
func (r Request) At(i int) Request {
	r.State, r.History = r.History[i].State, r.History[:i+1]
	return r
}
