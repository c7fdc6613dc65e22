package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/requester"
)

func (a *app) actionCommand(action request.Action, short string) *cobra.Command {
	cmd := &cobra.Command{Use: string(action), Short: short}
	var force bool
	if action == request.Resubmit {
		cmd.Flags().BoolVar(&force, "force", false, "also restart requests that are in progress")
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "only list the requests that would be changed")
	return a.picking(cmd, picker{run: func(user requester.Requester, requests []request.Request) error {
		if force {
			action = request.ForceResubmit
		}
		picked := len(requests)
		if cmd.Flags().NArg() == 0 || *dryRun {
			requests = applicable(action, requests)
		}
		if *dryRun {
			note(cmd, "Nothing is changed. Without --dry-run, these would be: %d", len(requests))
			return printRequests(cmd, requests)
		}
		if len(requests) == 0 && picked > 0 {
			note(cmd, "no request that matches can take a %s", action)
		}
		return printDone(cmd, action, user.DoAll(cmd.Context(), action, requests), func(done request.Done) string {
			if done.Removed {
				return "removed"
			}
			return string(done.State)
		})
	}})
}

// applicable is what a filter means: those that the action applies to. A task id means that very one.
func applicable(action request.Action, requests []request.Request) []request.Request {
	return slices.DeleteFunc(requests, func(r request.Request) bool { return action.Refusal(r.State) != nil })
}

// printDone lists the requests that an action changed, each with its word, and fails for the others.
func printDone(cmd *cobra.Command, action request.Action, results []request.Done, word func(request.Done) string) error {
	var failures []error
	for _, done := range results {
		if done.Error != "" {
			failures = append(failures, fmt.Errorf("cannot %s %s: %s", action, done.TaskID, done.Error))
		}
	}
	return errors.Join(append(failures, output(cmd, results, func(t *table) {
		for _, done := range results {
			if done.Error == "" {
				t.row(done.TaskID, word(done))
			}
		}
	}))...)
}
