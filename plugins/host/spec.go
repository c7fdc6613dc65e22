// Package host runs plugins. Its [Runner] is the one place that knows tries, the watchdog, output
// checks and Postprocess, so a translator behaves the same in a module, in "plugin run" and in a test.
package host

import (
	"io"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
	"github.com/tcdispatch/tcdispatch/plugins/script"
)

// Spec is one entry of translator.xml, with its paths made absolute and its defaults applied.
type Spec struct {
	Service request.Service

	// Plugin is the plugin attribute: a binary's absolute path, or a bundled name. If it is empty, Script runs.
	Plugin string
	// Checksum is the sha256 attribute, in hexadecimal. A Plugin with another content is refused.
	Checksum string
	Script   script.Command

	// SettingsFile is the settings attribute, and Settings its content, which only this plugin sees.
	SettingsFile string
	Settings     map[string]string `json:"-"`

	// Timeout limits each try of each run; zero is no limit.
	Timeout time.Duration
	// Tries is NoOfTries, the attempts in all.
	Tries              int
	WaitTimeForReTries time.Duration
	WaitTimeBetTrans   time.Duration

	// MaxLimit and Licence are the module's to enforce.
	MaxLimit int
	Licence  string

	OutputNeeded bool
	// The extensions include their dots.
	InputExtensions  []string
	OutputExtensions []string

	// Postprocess runs on the results. The chain must end.
	Postprocess *Spec
	Daemon      *Daemon
}

// Daemon is a program that a translator needs running beside it.
type Daemon struct {
	Exec string
	Args []string
}

// Bundled reports whether a plugin is given by a bundled name and not by a path.
func Bundled(plugin string) bool { return !strings.ContainsAny(plugin, `/\`) }

// Job is one request's translation.
type Job struct {
	Spec    *Spec
	Request plugins.Request
	Plan    plugins.Plan
	Basis   datasets.Basis

	// Dir is the task's folder, and ResultDir this attempt's alone. Both are absolute.
	Dir, ResultDir string
	// OriginDir is the client's name for Dir, which is replaced in the options.
	OriginDir string

	// Log, if set, gets whole lines, masked, free of control characters and about 512 KiB at most.
	// Those that came from the translator start with "| ".
	Log io.Writer
	// Progress, if set, hears how far the whole job is, from 0 to 1.
	Progress func(fraction float64, note string)
	// Watchdog, if set, hears when the watchdog will strike. Each try, run and Postprocess sets it anew.
	Watchdog func(deadline time.Time)
	// Confirmed, if set, must deliver at least every 35 s. Otherwise the plugin's own process
	// kills the task, even if this one is frozen, and the outcome is outcome.Interrupted.
	Confirmed <-chan struct{}
}

// Report is how a job ended.
type Report struct {
	Outcome outcome.Outcome  `json:"outcome"`
	Results []plugins.Result `json:"results,omitempty"`
	// Tries is the most that any one run took.
	Tries int `json:"tries,omitempty"`
}
