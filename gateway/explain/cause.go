package explain

import "github.com/tcdispatch/tcdispatch/gateway/request"

// Cause is a stable name for scripts and alerts. docs/runbook.md has an entry for each.
type Cause string

// Why a request that has not ended is where it is.
const (
	NoClient          Cause = "no-client"
	Filtered          Cause = "filtered"
	NotDue            Cause = "not-due"
	NoModule          Cause = "no-module"
	BadSettings       Cause = "bad-settings"
	SlotsBusy         Cause = "slots-busy"
	SeatsBusy         Cause = "seats-busy"
	Paused            Cause = "paused"
	OtherRequest      Cause = "other-request"
	TeamcenterAway    Cause = "teamcenter-away"
	LoginRefused      Cause = "login-refused"
	SchedulerAway     Cause = "scheduler-away"
	DiskFull          Cause = "disk-full"
	CheckedOut        Cause = "checked-out"
	TryLater          Cause = "try-later"
	ModuleSilent      Cause = "module-silent"
	Orphaned          Cause = "orphaned"
	OtherInstallation Cause = "other-installation"
	Foreign           Cause = "foreign"
	Starting          Cause = "starting"
	Working           Cause = "working"
	Running           Cause = "running"
)

// Why a request ended as it did.
const (
	Complete           Cause = "complete"
	Superseded         Cause = "superseded"
	NothingToDo        Cause = "nothing-to-do"
	WrongType                = Cause(request.WrongType)
	Duplicate          Cause = "duplicate"
	Cancelled          Cause = "cancelled"
	MissingReference         = Cause(request.MissingReference)
	ErrorString              = Cause(request.ErrorString)
	Watchdog                 = Cause(request.Watchdog)
	NoResult                 = Cause(request.NoResult)
	UnmappedResult           = Cause(request.UnmappedResult)
	DestinationRefused       = Cause(request.DestinationRefused)
	Failed             Cause = "failed"
)

const (
	noRemedy = "Nothing needs doing."
	goesOn   = " The request then goes on by itself, and has spent no try."
)

var causes = map[Cause]struct {
	title, remedy string
	stalls        bool
}{
	NoClient:          {"No client is running", "Start one with `tcdispatch run`, or start its service.", true},
	Filtered:          {"Filtered out", "Change Service.Filters in Service.properties, unless another dispatcher is meant to take it.", true},
	NotDue:            {"Not yet due", "Wait, or cancel it and create one with no start time.", false},
	NoModule:          {"No module offers the service", "Start a module whose translator.xml has this provider and service, active; `tcdispatch doctor` says why an entry is not offered.", true},
	BadSettings:       {"A setting is wrong", "Correct the setting; `tcdispatch doctor` checks it.", true},
	SlotsBusy:         {"All slots are busy", "Wait, add a module, or raise MaximumTasks or the translator's maxlimit.", true},
	SeatsBusy:         {"All licence seats are busy", "", true},
	Paused:            {"Paused", "Run `tcdispatch resume`.", true},
	OtherRequest:      {"Waiting for another request", "Wait for that request to end, or cancel it.", true},
	TeamcenterAway:    {"Teamcenter is away", "Bring back the web tier, pool manager or FMS; `tcdispatch doctor` tests each." + goesOn, true},
	LoginRefused:      {"Teamcenter refused the login", "Correct the password in Service.Tc.PasswordFile. A refused password is not tried again, so that the account is not locked; after unlocking one, delete the root's login-refused-*.json and restart the client.", true},
	SchedulerAway:     {"The scheduler cannot be reached", "Start it with `tcdispatch run scheduler`, or check Scheduler.URL and the network." + goesOn, true},
	DiskFull:          {"A staging folder is full or cannot be written to", "Free some space in Staging.Dir on the machine that is named, or bring it back and make it writable." + goesOn, true},
	CheckedOut:        {"The result is checked out", "Have the dataset checked in. The request fails if that takes longer than Service.LoadTimeout.", true},
	TryLater:          {"Asked to try later", "Wait, or cure what the translator is waiting for.", true},
	ModuleSilent:      {"Its module has gone silent", "Look at that machine. The task moves by itself within 15 s, or 45 s if it is licensed or direct.", true},
	Orphaned:          {"Its client is gone", "Wait: a running client takes it over within seconds.", true},
	OtherInstallation: {"Another installation has it", "Run `tcdispatch request explain` there. If that installation is dead, a client here resets the request after the lease.", false},
	Foreign:           {"Another dispatcher has it", "Look in that dispatcher's logs. If it is gone for good, run `tcdispatch request resubmit --force`.", false},
	Starting:          {"About to start", noRemedy, true},
	Working:           {"Being worked on", noRemedy, false},
	Running:           {"Translating", "Wait, or follow it with `tcdispatch request logs --follow`.", false},

	Complete:           {"Done", noRemedy, false},
	Superseded:         {"Split into successors", "Nothing needs doing; `tcdispatch request wait` follows the successors.", false},
	NothingToDo:        {"Nothing needed translating", noRemedy, false},
	WrongType:          {"No dataset of a type that the service takes", "If it should have been translated, make the request on a dataset of such a type, or add its type to the service's SourceTypes and resubmit.", false},
	Duplicate:          {"Another request does this work", noRemedy, false},
	Cancelled:          {"Cancelled", "To run it after all, resubmit it.", false},
	MissingReference:   {"The source has no file", "The dataset lacks the named reference that should hold its file: add the file, then resubmit.", false},
	ErrorString:        {"The translator printed an error string", "Cure what the line reports, then resubmit. If the line is harmless, add it to TransErrorExclStrings in translator.xml.", false},
	Watchdog:           {"The watchdog stopped the translator", "If it was working, raise the translator's timeout in translator.xml; if it hung, its log shows where. Then resubmit.", false},
	NoResult:           {"The translator left no result", "Read its log, and check its output options and OutputExtensions in translator.xml. Then resubmit.", false},
	UnmappedResult:     {"A result file has no destination", "Add a Result key for its extension in Service.properties, then resubmit.", false},
	DestinationRefused: {"Teamcenter refused the destination", "Correct the service's Result key (DatasetType,NamedReference,Relation), which `tcdispatch doctor` checks, or give the proxy user write access. Then resubmit.", false},
	Failed:             {"Failed", "Cure the cause, then resubmit. Its log (`tcdispatch request logs`) may say more.", false},
}

// Title is the cause in a few words.
func (c Cause) Title() string { return causes[c].title }

// Stalls reports whether a request that stays long in this cause needs someone's attention.
func (c Cause) Stalls() bool { return causes[c].stalls }
