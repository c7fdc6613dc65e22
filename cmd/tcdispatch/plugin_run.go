package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/host"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

// localRun is what "plugin run" prints.
type localRun struct {
	Service request.Service `json:"service"`
	outcome.Outcome
	// State is what a request would end as, once any Load had stored the results.
	State   request.State `json:"state,omitempty"`
	Tries   int           `json:"tries"`
	Seconds float64       `json:"seconds"`
	Results []string      `json:"results"`
	Output  string        `json:"output"`
}

func (a *app) pluginRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run PROVIDER/service FILE [MORE...]",
		Short: "Run a translator on a local file, with no Teamcenter",
		Long: `Run a translator on a copy of FILE as a module would, with its tries, watchdog, error strings and
Postprocess, and print its command line, its output and the verdict. FILE and any MORE stand for the files
of one dataset. Prepare and Load do not run.`,
		Example: "  tcdispatch plugin run TCDISPATCH/texttopdf notes.txt --out .",
		Args:    cobra.MinimumNArgs(2),
	}
	options := pairsFlag(cmd, "arg", "a request's argument, as `KEY=VALUE`")
	out := cmd.Flags().String("out", "", "the `folder` for the results (default: a temporary one, which is kept)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		service, err := request.ParseService(args[0])
		if err != nil {
			return usageError{err}
		}
		module, err := config.LoadModule(a.root)
		if err != nil {
			return err
		}
		spec, err := module.Translator(service)
		if err != nil {
			return err
		}
		dir, err := os.MkdirTemp("", "tcdispatch-run-")
		if err == nil {
			dir, err = filepath.Abs(dir)
		}
		if err != nil {
			return err
		}
		job, err := host.NewLocalJob(spec, dir, args[1:], options)
		if err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
		var log strings.Builder
		job.Log = cmd.OutOrStdout()
		if wantsJSON(cmd) {
			job.Log = &log
		}
		if spec.Plugin != "" {
			fmt.Fprintf(job.Log, "Plugin: %s\n", strings.Join(host.CommandLine(spec.Plugin), " "))
		}

		runner := host.NewRunner(host.Options{Root: module.Root})
		defer runner.Close()
		runner.StartDaemon(cmd.Context(), spec, cmd.ErrOrStderr())
		started := time.Now()
		report := runner.Run(cmd.Context(), job.Job)
		run := localRun{Service: service, Outcome: report.Outcome, State: report.Outcome.Kind.State(),
			Tries: report.Tries, Seconds: time.Since(started).Seconds(), Output: log.String()}
		if run.Results, err = job.CopyResults(report, *out); err != nil {
			return fmt.Errorf("the translator succeeded, but its results are still in %s: %w", job.ResultDir, err)
		}
		if wantsJSON(cmd) {
			err = printJSON(cmd, run)
		} else {
			run.print(cmd.OutOrStdout())
		}
		switch {
		case run.State.Phase() != request.Success:
			return fmt.Errorf("%v did not succeed; its files are kept in %s", service, dir)
		case *out == "" && len(run.Results) > 0:
			return errors.Join(err, os.RemoveAll(job.Dir))
		default:
			return errors.Join(err, os.RemoveAll(dir))
		}
	}
	return cmd
}

func (r localRun) print(w io.Writer) {
	verdict := string(r.Kind)
	if r.State != "" {
		verdict = fmt.Sprintf("%s (%s)", r.State, r.Kind)
	}
	fmt.Fprintf(w, "Verdict: %s in %.2f s", verdict, r.Seconds)
	if r.Tries > 1 {
		fmt.Fprintf(w, ", on try %d", r.Tries)
	}
	if r.Reason != "" {
		fmt.Fprintf(w, ": %s", r.Reason)
	}
	fmt.Fprintln(w)
	for _, path := range r.Results {
		fmt.Fprintf(w, "Result: %s\n", mask.Line(path))
	}
}
