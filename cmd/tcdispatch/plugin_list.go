package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/host"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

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
