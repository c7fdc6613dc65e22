// Package plugins is the contract between tcdispatch and a translator written in Go.
//
// A request passes through up to three steps. A [TaskPrep] stages its inputs, on the client;
// a [Translator] turns them into result files, on a module; a [DatabaseOperation] stores those,
// on the client again. A plugin is a program that hands any of them to [Serve].
//
// A step that returns nil has succeeded. [Nothing], [Split] and [Later] make the other
// outcomes, and any other error is a failure, whose text the user reads.
package plugins

import (
	"context"
	"io"
	"log/slog"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// Request is a DispatcherRequest as a plugin sees it. Any Teamcenter user can set its text.
type Request struct {
	UID       string             `json:"uid,omitempty"`
	TaskID    string             `json:"taskId,omitempty"`
	Provider  string             `json:"provider,omitempty"`
	Service   string             `json:"service,omitempty"`
	Type      string             `json:"type,omitempty"`
	Owner     string             `json:"owner,omitempty"`
	Group     string             `json:"group,omitempty"`
	Priority  int                `json:"priority,omitempty"`
	Primary   []soa.Ref          `json:"primary,omitempty"`
	Secondary []soa.Ref          `json:"secondary,omitempty"`
	Args      map[string]string  `json:"args,omitempty"` // without the gateway's own tcdispatch.* keys
	DataFiles map[string]soa.Ref `json:"dataFiles,omitempty"`
}

// Run is one run of the translator.
type Run struct {
	// Input is the main staged file, relative to the task's folder. It may be empty.
	Input string `json:"input,omitempty"`
	// Others are the rest of its source's files, relative likewise.
	Others []string `json:"others,omitempty"`
	// Options go to the translator. A path inside the task's folder is made right for the module.
	Options map[string]string `json:"options,omitempty"`
	// Values go from Prepare to Load.
	Values map[string]string `json:"values,omitempty"`
}

// Plan is what Prepare decides. With no Runs the translator runs once, with the request's arguments as its options.
type Plan struct {
	Runs []Run `json:"runs,omitempty"`
	// Values go from Prepare to Load.
	Values map[string]string `json:"values,omitempty"`
}

// Result is what one run made. A run that had [Nothing] to do has no Result.
type Result struct {
	// Run is an index of the plan's Runs.
	Run int `json:"run"`
	// Dir is absolute in Load. In a module's report it is relative to the attempt's result folder.
	Dir string `json:"dir"`
	// Files are regular files, relative to Dir, with forward slashes, in lexical order.
	Files []string `json:"files,omitempty"`
}

// Step is what Prepare, Load and Finish work with.
type Step struct {
	Request Request `json:"request"`
	// Dir is the task's folder.
	Dir string `json:"dir"`
	// Settings are the service's keys in Service.properties.
	Settings map[string]string `json:"settings,omitempty"`
	// Sources are the request's datasets, already read.
	Sources []datasets.Source `json:"sources,omitempty"`
	// Basis is the claim and the input files that the request stands on.
	Basis datasets.Basis `json:"basis"`

	// TC and Files reach Teamcenter on the client's sessions.
	TC    *soa.Client  `json:"-"`
	Files fms.Mover    `json:"-"`
	Log   *slog.Logger `json:"-"`
}

// Task is one run, as the translator sees it.
type Task struct {
	Request Request `json:"request"`
	// Dir holds the staged files, Input is the main one, if any, and ResultDir takes the results. All are absolute.
	Dir       string `json:"dir"`
	Input     string `json:"input,omitempty"`
	ResultDir string `json:"resultDir"`
	// Inputs are Input and then the other files of its source. If any has one of the translator's
	// InputExtensions, they are only those. [EachFile] goes through them.
	Inputs []string `json:"inputs,omitempty"`
	// Options come from Prepare or, without one, are the request's arguments.
	Options map[string]string `json:"options,omitempty"`
	// Settings come from the file that the translator's settings attribute names.
	// The plugin runs in the root, so a relative path among them starts there.
	Settings map[string]string `json:"settings,omitempty"`
	// Basis is what a direct translator checks before and after it stores.
	Basis datasets.Basis `json:"basis"`

	// Log and Output both lead to the task's log. Output is for what another program prints.
	Log    *slog.Logger `json:"-"`
	Output io.Writer    `json:"-"`

	progress func(fraction float64, note string)
}

// Progress tells users how far the run is, from 0 to 1. It is cheap enough to call often.
func (t *Task) Progress(fraction float64, note string) {
	if t.progress != nil {
		t.progress(fraction, note)
	}
}

// TaskPrep stages a request's inputs. It may be run again after any fault, so it must be idempotent.
type TaskPrep interface {
	Prepare(ctx context.Context, step *Step) (Plan, error)
}

// Translator makes the results of one run. Once ctx ends it has three seconds before its process is killed.
type Translator interface {
	Translate(ctx context.Context, task *Task) error
}

// DatabaseOperation stores the results. It may be run again after any fault, so it must be idempotent.
type DatabaseOperation interface {
	Load(ctx context.Context, step *Step, plan Plan, results []Result) error
}

// Finisher runs at the end of a request, whatever its outcome: the place to release what Prepare took.
type Finisher interface {
	Finish(ctx context.Context, step *Step, state request.State) error
}

// TranslateFunc makes a function a [Translator].
type TranslateFunc func(ctx context.Context, task *Task) error

// Translate calls f.
func (f TranslateFunc) Translate(ctx context.Context, task *Task) error { return f(ctx, task) }

// PrepareFunc makes a function a [TaskPrep].
type PrepareFunc func(ctx context.Context, step *Step) (Plan, error)

// Prepare calls f.
func (f PrepareFunc) Prepare(ctx context.Context, step *Step) (Plan, error) { return f(ctx, step) }

// LoadFunc makes a function a [DatabaseOperation].
type LoadFunc func(ctx context.Context, step *Step, plan Plan, results []Result) error

// Load calls f.
func (f LoadFunc) Load(ctx context.Context, step *Step, plan Plan, results []Result) error {
	return f(ctx, step, plan, results)
}

// FinishFunc makes a function a [Finisher].
type FinishFunc func(ctx context.Context, step *Step, state request.State) error

// Finish calls f.
func (f FinishFunc) Finish(ctx context.Context, step *Step, state request.State) error {
	return f(ctx, step, state)
}

// Plugin is what one program offers. Any field may be nil.
type Plugin struct {
	TaskPrep          TaskPrep
	Translator        Translator
	DatabaseOperation DatabaseOperation
	Finisher          Finisher
}
