package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/requester"
	"github.com/tcdispatch/tcdispatch/plugins/host"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
	"github.com/tcdispatch/tcdispatch/plugins/scaffold"
)

func pluginNewCommand() *cobra.Command {
	var o scaffold.Options
	cmd := &cobra.Command{
		Use:   "new NAME --kind script|indirect|direct",
		Short: "Start a translator in ./NAME, with a test and its settings",
		Long: `Start a translator in ./NAME, with a test and its settings. The folder is also a root to try it in.

  script    a shell script; the client fetches and stores its files
  indirect  the same in Go
  direct    Go that logs in to Teamcenter, and fetches and stores by itself`,
		Example: "  tcdispatch plugin new upper --kind indirect --sdk ~/src/tcdispatch",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error {
			o.Name = args[0]
			return o.Check()
		}),
	}
	cmd.Flags().StringVar(&o.Kind, "kind", "", "the `kind`: script, indirect or direct")
	cmd.Flags().StringVar(&o.Provider, "provider", "ACME", "the provider's `name` in requests")
	cmd.Flags().StringVar(&o.SDK, "sdk", "", "the `folder` of a clone of tcdispatch, for the kinds in Go (default: the one around this program, or around here)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		files, err := scaffold.Write(".", o)
		if err != nil {
			return err
		}
		service := o.Provider + "/" + o.Name
		if wantsJSON(cmd) {
			return printJSON(cmd, struct {
				Dir     string   `json:"dir"`
				Service string   `json:"service"`
				Files   []string `json:"files"`
			}{o.Name, service, files})
		}
		fmt.Fprintf(cmd.OutOrStdout(), `Wrote the translator %[1]s in ./%[2]s. Test it, then translate a file through the mock Teamcenter:

  make -C %[2]s
  tcmock &
  tcdispatch --root %[2]s run &
  tcdispatch --root %[2]s request create %[1]s --file %[2]s/sample.txt --wait --out results
`, service, o.Name)
		return nil
	}
	return cmd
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
	trial := requester.Trial{Args: pairsFlag(cmd, "arg", "a request's argument, as `KEY=VALUE`")}
	cmd.Flags().StringVar(&trial.Out, "out", "", "the `folder` for the results (default: a temporary one, which is kept)")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if trial.Service, err = request.ParseService(args[0]); err != nil {
			return usageError{err}
		}
		var log strings.Builder
		trial.Root, trial.Files, trial.Log, trial.DaemonLog = a.root, args[1:], cmd.OutOrStdout(), cmd.ErrOrStderr()
		if wantsJSON(cmd) {
			trial.Log = &log
		}
		v, err := trial.Run(cmd.Context())
		if err != nil {
			return err
		} else if v.Kept != "" {
			err = fmt.Errorf("%v did not succeed; its files are kept in %s", v.Service, v.Kept)
		}
		return errors.Join(err, output(cmd, struct {
			requester.Verdict
			Output string `json:"output"`
		}{v, log.String()}, func(t *table) { printVerdict(t, v) }))
	}
	return cmd
}

func printVerdict(t *table, v requester.Verdict) {
	text := string(v.Kind)
	if v.State != "" {
		text = fmt.Sprintf("%s (%s)", v.State, v.Kind)
	}
	if text += fmt.Sprintf(" in %.2f s", v.Seconds); v.Tries > 1 {
		text += fmt.Sprint(", on try ", v.Tries)
	}
	if v.Reason != "" {
		text += ": " + v.Reason
	}
	t.row("Verdict: " + text)
	for _, path := range v.Results {
		t.row("Result: " + path)
	}
}

// listedTranslator is a row of "plugin list".
type listedTranslator struct {
	Provider string   `json:"provider"`
	Service  string   `json:"service"`
	Status   string   `json:"status"`
	Type     string   `json:"type,omitempty"`
	Program  string   `json:"program,omitempty"`
	MaxLimit int      `json:"maxlimit,omitempty"`
	Timeout  string   `json:"timeout,omitempty"`
	Licence  string   `json:"licence,omitempty"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Problems []string `json:"problems,omitempty"`
}

func listTranslator(entry *config.Entry) listedTranslator {
	row := listedTranslator{Provider: entry.Service.Provider, Service: entry.Service.Name, Status: "active", File: entry.File, Line: entry.Line}
	switch {
	case !entry.Active:
		row.Status = "inactive"
	case entry.Spec == nil:
		row.Status = "broken"
		for _, fault := range entry.Faults {
			row.Problems = append(row.Problems, mask.Line(fault.Error()))
		}
	}
	if spec := entry.Spec; spec != nil {
		row.Type, row.Program = "plugin", cmp.Or(spec.Plugin, spec.Script.Program, spec.Script.Interpreter)
		row.MaxLimit, row.Timeout, row.Licence = spec.MaxLimit, spec.Timeout.String(), spec.Licence
		if spec.Plugin == "" {
			row.Type = "script"
		} else if host.Bundled(spec.Plugin) {
			row.Type = "bundled"
			if _, err := bundledPlugin(spec.Plugin); err != nil && entry.Active {
				row.Status, row.Problems = "broken", []string{err.Error()}
			}
		}
	}
	return row
}

func (a *app) pluginListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the translators in this root's settings", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		module, err := config.LoadModule(a.root)
		if err != nil {
			return err
		}
		rows := []listedTranslator{}
		for _, entry := range module.Entries {
			rows = append(rows, listTranslator(entry))
		}
		// These include a file that could not be read, whose translators are in no row.
		for _, problem := range module.Problems {
			if problem.Severity == config.Error {
				note(cmd, "%v", problem)
			}
		}
		if len(rows) == 0 {
			note(cmd, "%s has no translators. 'tcdispatch init' sets up the bundled ones, and --root names another folder.", module.Root)
		}
		return output(cmd, rows, func(t *table) {
			t.row("SERVICE", "STATUS", "TYPE", "LIMIT", "TIMEOUT", "PROGRAM")
			for _, row := range rows {
				service := request.Service{Provider: row.Provider, Name: row.Service}
				if row.Type == "" {
					t.row(service, row.Status, "-", "-", "-", "-")
				} else {
					t.row(service, row.Status, row.Type, row.MaxLimit, row.Timeout, row.Program)
				}
			}
		})
	}
	return cmd
}
