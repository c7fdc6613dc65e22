package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

func (a *app) requestActionCommand(action request.Action, short string) *cobra.Command {
	cmd := &cobra.Command{Use: string(action), Short: short}
	var force bool
	if action == request.Resubmit {
		cmd.Flags().BoolVar(&force, "force", false, "also restart requests that are in progress")
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "only list the requests that would be changed")
	asJSON := jsonFlag(cmd)
	return a.withRequests(cmd, selection{}, func(session *gateway.Session, requests []request.Request) error {
		if force {
			action = request.ForceResubmit
		}
		if cmd.Flags().NArg() == 0 || *dryRun {
			requests = applicable(action, requests)
		}
		if *dryRun {
			return printRequests(cmd, *asJSON, requests)
		}
		if len(requests) == 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "no request that matches can take a %s\n", action)
		}
		return printDone(cmd, *asJSON, action, session.DoAll(cmd.Context(), action, requests), func(done request.Done) string {
			if done.Removed {
				return "removed"
			}
			return string(done.State)
		})
	})
}

// applicable is what a filter means: those that the action applies to. A task id means that very one.
func applicable(action request.Action, requests []request.Request) []request.Request {
	return slices.DeleteFunc(requests, func(r request.Request) bool { return action.Refusal(r.State) != nil })
}

// printDone lists the requests that an action changed, each with its word, and fails for the others.
func printDone(cmd *cobra.Command, asJSON bool, action request.Action, results []request.Done, word func(request.Done) string) error {
	var failures []error
	for _, done := range results {
		if done.Error != "" {
			failures = append(failures, fmt.Errorf("cannot %s %s: %s", action, done.TaskID, done.Error))
		}
	}
	return errors.Join(append(failures, output(cmd, asJSON, results, func(t *table) {
		for _, done := range results {
			if done.Error == "" {
				t.row(done.TaskID, word(done))
			}
		}
	}))...)
}
