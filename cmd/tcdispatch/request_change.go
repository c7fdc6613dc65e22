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
		// A filter means those that the action applies to; a task id means that very one.
		if cmd.Flags().NArg() == 0 || *dryRun {
			requests = slices.DeleteFunc(requests, func(r request.Request) bool { return action.Refusal(r.State) != nil })
		}
		if *dryRun {
			return printRequests(cmd, *asJSON, requests)
		}
		if len(requests) == 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "no request that matches can take a %s\n", action)
		}
		results := session.DoAll(cmd.Context(), action, requests)
		var failures []error
		err := output(cmd, *asJSON, results, func(t *table) {
			for _, result := range results {
				if result.Removed {
					t.row(result.TaskID, "removed")
				} else if result.Error == "" {
					t.row(result.TaskID, result.State)
				}
			}
		})
		for _, result := range results {
			if result.Error != "" {
				failures = append(failures, fmt.Errorf("cannot %s %s: %s", action, result.TaskID, result.Error))
			}
		}
		return errors.Join(append(failures, err)...)
	})
}
