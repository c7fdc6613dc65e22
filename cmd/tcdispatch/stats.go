package main

import (
	"bufio"
	"encoding/json"
	"errors"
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

const sinceUsage = "go back to this `time`: a date, a date and time, or an age such as 90m or 7d"

func (a *app) logDir() (string, error) {
	settings, _ := config.LoadClient(a.root) // no other setting matters
	if _, err := os.Stat(settings.LogDir); err != nil {
		return settings.LogDir, config.CheckRoot(a.root)
	}
	return settings.LogDir, nil
}

func (a *app) statsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "stats", Short: "Sum up the history logs, Dispatcher's own included", Args: cobra.NoArgs,
		Long: "Sum up the requests that ended, from Logs/Dispatcher/History_DispatcherClient*.log.\n" +
			"Dispatcher's logs are read like ours, so --by day or --until shows before and after a move.",
	}
	groupings := strings.Join(slices.Sorted(maps.Keys(stats.Groupings)), ", ")
	var (
		since, until time.Time
		service      request.Service
	)
	valueFlag(cmd, &since, "since", sinceUsage, parseMoment)
	valueFlag(cmd, &until, "until", "count only before this `time`", parseMoment)
	valueFlag(cmd, &service, "service", "count only `PROVIDER/service`", request.ParseService)
	by := cmd.Flags().String("by", "service", "one row for each `group`: "+groupings)
	logDir := cmd.Flags().String("logs", "", "read another log `folder`, such as Dispatcher's own Logs (default: the root's)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		group, known := stats.Groupings[*by]
		if !known {
			return usageError{fmt.Errorf("--by must be one of %s", groupings)}
		}
		if *logDir == "" {
			*logDir, err = a.logDir()
		} else if _, err = os.Stat(logs.Dir(*logDir)); err != nil {
			err = fmt.Errorf("--logs must name the folder that holds Dispatcher/History_DispatcherClient.log: %w", err)
		}
		if err != nil {
			return err
		}
		report, err := stats.Sum(history.Read(*logDir, since), func(e history.Entry) bool {
			return (until.IsZero() || e.Time.Before(until)) && (service == request.Service{} || e.Service == service)
		}, group)
		if err != nil {
			return err
		}
		if report.Total.Requests == 0 {
			note(cmd, "no history line in %s shows such a request ending", logs.Dir(*logDir))
		}
		return output(cmd, report, func(t *table) { printStats(t, strings.ToUpper(*by), report) })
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

func (a *app) historyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "history", Short: "Print the history log: a line, or a JSON object, for every state change", Args: cobra.NoArgs}
	since := time.Now().AddDate(0, 0, -1)
	valueFlag(cmd, &since, "since", sinceUsage+" (default 1d)", parseMoment)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		logDir, err := a.logDir()
		if err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		objects := json.NewEncoder(out)
		var failures error
		for entry, err := range history.Read(logDir, since) {
			switch {
			case err != nil:
				failures = errors.Join(failures, err)
			case wantsJSON(cmd):
				_ = objects.Encode(entry) // Flush gives the error
			default:
				fmt.Fprintln(out, entry)
			}
		}
		return errors.Join(failures, out.Flush())
	}
	return cmd
}
