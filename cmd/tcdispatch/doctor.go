package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/doctor"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, Teamcenter, FMS and the scheduler",
		Long: "Say which translators run here, name each fault with its file, line and remedy, and print the filter\n" +
			"that leaves the rest to Siemens' client. The status is 1 if there is any error.",
		Args: cobra.NoArgs,
	}
	offline := cmd.Flags().Bool("offline", false, "check only the settings and this machine")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		report := doctor.Examine(cmd.Context(), a.root, doctor.Options{Offline: *offline, Bundled: slices.Sorted(maps.Keys(bundled))})
		show := printDiagnosis
		if *asJSON {
			show = printDiagnosisJSON
		}
		if err := show(cmd.OutOrStdout(), report); err != nil || report.Errors() == 0 {
			return err
		}
		return fmt.Errorf("doctor found errors: %d", report.Errors())
	}
	return cmd
}

func printDiagnosisJSON(w io.Writer, report doctor.Report) error {
	type problem struct {
		Severity config.Severity `json:"severity"`
		File     string          `json:"file"`
		Message  string          `json:"message"`
	}
	type translator struct {
		Provider string      `json:"provider"`
		Service  string      `json:"service"`
		Kind     doctor.Kind `json:"kind"`
	}
	out := struct {
		Problems    []problem    `json:"problems"`
		Translators []translator `json:"translators"`
	}{[]problem{}, []translator{}}
	for _, p := range report.Problems {
		if p.Line > 0 {
			p.Message = fmt.Sprintf("line %d: %s", p.Line, p.Message)
		}
		out.Problems = append(out.Problems, problem{p.Severity, p.File, mask.String(p.Message)})
	}
	for _, t := range report.Translators {
		out.Translators = append(out.Translators, translator{t.Service.Provider, t.Service.Name, t.Kind})
	}
	return printJSON(w, out)
}

func printDiagnosis(out io.Writer, report doctor.Report) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	say := func(format string, args ...any) { fmt.Fprintln(w, mask.Line(fmt.Sprintf(format, args...))) }
	for _, p := range report.Problems {
		say("%s: %s", p.Severity, p.Place())
		say("    %s", p.Message)
	}
	for _, check := range report.Passed {
		say("ok: %s", check)
	}
	say("Errors: %d. Warnings: %d.", report.Errors(), len(report.Problems)-report.Errors())
	if len(report.Translators) > 0 {
		fmt.Fprintln(w, "\nTRANSLATOR\tKIND\tRUNS HERE")
	}
	for _, t := range report.Translators {
		verdict := "yes"
		if t.Obstacle != "" {
			verdict = "no: " + t.Obstacle
		}
		say("%s\t%s\t%s", t.Service, t.Kind, verdict)
	}
	switch {
	case !report.HasClient:
	case len(report.Claimed) == 0:
		fmt.Fprintln(w, "\nThis client would claim nothing, until a module offers a service that it can take.")
	default:
		fmt.Fprintln(w, "\nThis client would claim:")
		for _, service := range report.Claimed {
			say("    %s", service)
		}
		if len(report.Left) == 0 {
			fmt.Fprintln(w, "\nThese settings name no other service, so they leave nothing for Siemens' client.")
			break
		}
		fmt.Fprintln(w, "\nTo leave the rest to Siemens' client, put this in its Service.properties, keeping any other name in its Service.Filters:")
		for _, line := range doctor.FilterLines(report.Left) {
			say("    %s", line)
		}
	}
	return w.Flush()
}
