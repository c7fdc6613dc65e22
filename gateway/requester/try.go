package requester

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/host"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

// Trial is a run of one of a root's translators on copies of local files, with no Teamcenter.
type Trial struct {
	Root    string
	Service request.Service
	Files   []string
	Args    map[string]string
	// Out is the folder for the results. Without one they stay in a temporary folder.
	Out string
	// Log gets the task's log, and DaemonLog that of the translator's Daemon.
	Log, DaemonLog io.Writer
}

// Verdict is how a trial ended.
type Verdict struct {
	Service request.Service `json:"service"`
	outcome.Outcome
	// State is what a request would end as, once any Load had stored the results.
	State   request.State `json:"state,omitempty"`
	Tries   int           `json:"tries"`
	Seconds float64       `json:"seconds"`
	Results []string      `json:"results"`
	// Kept is the folder in which a run that did not succeed has left its files.
	Kept string `json:"kept,omitempty"`
}

// Run runs the translator as a module would. A translator that fails is no error.
func (t Trial) Run(ctx context.Context) (v Verdict, err error) {
	module, err := config.LoadModule(t.Root)
	if err != nil {
		return v, err
	}
	spec, err := module.Translator(t.Service)
	if err != nil {
		return v, err
	}
	dir, err := os.MkdirTemp("", "tcdispatch-run-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return v, err
	}
	job, err := host.NewLocalJob(spec, dir, t.Files, t.Args)
	if err != nil {
		return v, errors.Join(err, os.RemoveAll(dir))
	}
	if job.Log = t.Log; spec.Plugin != "" {
		fmt.Fprintf(job.Log, "Plugin: %s\n", strings.Join(host.CommandLine(spec.Plugin), " "))
	}

	runner := host.NewRunner(host.Options{Root: module.Root})
	defer runner.Close()
	runner.StartDaemon(ctx, spec, t.DaemonLog)
	started := time.Now()
	report := runner.Run(ctx, job.Job)
	v = Verdict{Service: t.Service, Outcome: report.Outcome, State: report.Outcome.Kind.State(), Tries: report.Tries, Seconds: time.Since(started).Seconds()}
	switch v.Results, err = job.CopyResults(report, t.Out); {
	case err != nil:
		return v, fmt.Errorf("the translator succeeded, but its results are still in %s: %w", job.ResultDir, err)
	case v.State.Phase() != request.Success:
		v.Kept = dir
		return v, nil
	case t.Out == "" && len(v.Results) > 0:
		return v, os.RemoveAll(job.Dir)
	default:
		return v, os.RemoveAll(dir)
	}
}
