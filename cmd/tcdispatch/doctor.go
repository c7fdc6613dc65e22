package main

import (
	"fmt"
	"strings"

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
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		report := doctor.Examine(cmd.Context(), a.root, doctor.Options{Offline: *offline, Bundled: bundledNames()})
		err := output(cmd, showDiagnosis(report), func(t *table) { printDiagnosis(t, report) })
		if err != nil || report.Errors() == 0 {
			return err
		}
		return fmt.Errorf("doctor found errors: %d", report.Errors())
	}
	return cmd
}

// diagnosis is what "doctor --json" prints.
type diagnosis struct {
	Problems    []shownProblem    `json:"problems"`
	Translators []shownTranslator `json:"translators"`
}

type shownProblem struct {
	Severity config.Severity `json:"severity"`
	File     string          `json:"file"`
	Message  string          `json:"message"`
}

type shownTranslator struct {
	Provider string      `json:"provider"`
	Service  string      `json:"service"`
	Kind     doctor.Kind `json:"kind"`
}

func showDiagnosis(report doctor.Report) diagnosis {
	d := diagnosis{[]shownProblem{}, []shownTranslator{}}
	for _, p := range report.Problems {
		if p.Line > 0 {
			p.Message = fmt.Sprintf("line %d: %s", p.Line, p.Message)
		}
		d.Problems = append(d.Problems, shownProblem{p.Severity, p.File, mask.String(p.Message)})
	}
	for _, t := range report.Translators {
		d.Translators = append(d.Translators, shownTranslator{t.Service.Provider, t.Service.Name, t.Kind})
	}
	return d
}

func printDiagnosis(t *table, report doctor.Report) {
	const indent = "    "
	for _, p := range report.Problems {
		t.line("%s: %s", p.Severity, p.Place())
		t.row(indent + p.Message)
	}
	for _, check := range report.Passed {
		t.row("ok: " + check)
	}
	t.line("Errors: %d. Warnings: %d.", report.Errors(), len(report.Problems)-report.Errors())
	if len(report.Translators) > 0 {
		t.section("TRANSLATOR", "KIND", "RUNS HERE")
	}
	for _, translator := range report.Translators {
		verdict := "yes"
		if translator.Obstacle != "" {
			verdict = "no: " + translator.Obstacle
		}
		if !report.HasClient && translator.Kind == doctor.Unknown {
			translator.Kind = "-" // the client's settings say
		}
		t.row(translator.Service, translator.Kind, verdict)
	}
	switch {
	case !report.HasClient:
	case len(report.Claimed) == 0:
		t.section("This client would claim nothing, until a module offers a service that it can take.")
	case len(report.Left) == 0:
		t.section("This client would claim: " + strings.Trim(fmt.Sprint(report.Claimed), "[]"))
	default:
		t.section("This client would claim:")
		for _, service := range report.Claimed {
			t.row(indent + service.String())
		}
		t.section("If Siemens' client is to serve the rest, put this in its Service.properties, keeping any other name in its Service.Filters:")
		for _, line := range doctor.FilterLines(report.Left) {
			t.row(indent + line)
		}
	}
}
