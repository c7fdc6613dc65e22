package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/history"
	"github.com/tcdispatch/tcdispatch/gateway/logs"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/stats"
)

func (a *app) statsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "stats", Short: "Sum up the history logs, Dispatcher's own included", Args: cobra.NoArgs,
		Long: "Sum up the requests that ended, from Logs/Dispatcher/History_DispatcherClient*.log.\n" +
			"Dispatcher's logs are read like ours, so --by day or --until shows before and after a move.",
	}
	groupings := strings.Join(slices.Sorted(maps.Keys(stats.Groupings)), ", ")
	var since, until moment
	cmd.Flags().Var(&since, "since", "count from this time on: a date, a date and time, or an age such as 90m or 7d")
	cmd.Flags().Var(&until, "until", "count only before this time")
	by := cmd.Flags().String("by", "service", "one row for each `group`: "+groupings)
	only := cmd.Flags().String("service", "", "count only `PROVIDER/service`")
	logDir := cmd.Flags().String("logs", "", "read another log `folder`, such as Dispatcher's own Logs (default: the root's)")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		group, known := stats.Groupings[*by]
		if !known {
			return usageError{fmt.Errorf("--by must be one of %s", groupings)}
		}
		service, err := request.ParseService(*only)
		if err != nil && *only != "" {
			return usageError{err}
		}
		if *logDir == "" {
			settings, _ := config.LoadClient(a.root) // only the log folder matters
			*logDir = settings.LogDir
		} else if _, err := os.Stat(logs.Dir(*logDir)); err != nil {
			return fmt.Errorf("--logs must name the folder that holds Dispatcher/History_DispatcherClient.log: %w", err)
		}
		report, err := stats.Sum(history.Read(*logDir, since.Time), func(e history.Entry) bool {
			return (until.IsZero() || e.Time.Before(until.Time)) && (*only == "" || e.Service == service)
		}, group)
		if err != nil {
			return err
		}
		if report.Total.Requests == 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "no history line in %s shows such a request ending\n", logs.Dir(*logDir))
		}
		return output(cmd, *asJSON, report, func(t *table) { printStats(t, strings.ToUpper(*by), report) })
	}
	return cmd
}

func printStats(t *table, heading string, report stats.Report) {
	span := func(seconds float64) time.Duration {
		return time.Duration(seconds * float64(time.Second)).Round(100 * time.Millisecond)
	}
	rows := append(report.Groups, report.Total)
	t.row(heading, "REQUESTS", "SUCCEEDED", "FAILED", "OTHER", "FAILURE RATE", "MEDIAN", "P95")
	for _, r := range rows {
		t.row(r.Group, r.Requests, r.Succeeded, r.Failed, r.Other, fmt.Sprintf("%.1f%%", 100*r.FailureRate), span(r.Median), span(r.P95))
	}
	cells := []any{"MEAN TIME IN"}
	for _, state := range stats.Stages {
		cells = append(cells, state)
	}
	t.section(cells...)
	for _, r := range rows {
		cells = append(cells[:0], r.Group)
		for _, state := range stats.Stages {
			cells = append(cells, span(r.Mean[state]))
		}
		t.row(cells...)
	}
}

// moment is a flag that takes a time or an age.
type moment struct{ time.Time }

func (m *moment) Type() string   { return "time" }
func (m *moment) String() string { return "" }

func (m *moment) Set(text string) (err error) {
	m.Time, err = stats.ParseMoment(text, time.Now())
	return err
}
