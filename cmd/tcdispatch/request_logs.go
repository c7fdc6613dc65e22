package main

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

func (a *app) requestLogsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "logs", Short: "Print a request's log, which joins the client's, the module's and the translator's words"}
	follow := cmd.Flags().BoolP("follow", "f", false, "go on printing until the request ends; with --json, one object a line")
	asJSON := jsonFlag(cmd)
	a.withRequests(cmd, selection{}, func(session *gateway.Session, requests []request.Request) error {
		ctx := cmd.Root().Context()
		if !*follow {
			return printLogs(cmd, *asJSON, requests, func(r request.Request) (gateway.TaskLog, error) { return session.Log(ctx, r) })
		}
		if len(requests) != 1 {
			return usageError{fmt.Errorf("--follow takes one request, and %d are picked", len(requests))}
		}
		return session.FollowLog(ctx, requests[0], func(log gateway.TaskLog) error {
			if *asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(log)
			}
			return printLines(cmd, log)
		})
	})
	orWithoutTeamcenter(cmd, func(ids []string, why error) error {
		fmt.Fprintf(cmd.ErrOrStderr(), "showing only what this root has now, because %v\n", why)
		return printLogs(cmd, *asJSON, ids, func(id string) (gateway.TaskLog, error) { return gateway.LocalLog(a.root, id) })
	})
	return cmd
}

// printLogs prints the logs that can be read, and fails for the others.
func printLogs[T any](cmd *cobra.Command, asJSON bool, tasks []T, read func(T) (gateway.TaskLog, error)) error {
	var errs []error
	all := []gateway.TaskLog{}
	for _, task := range tasks {
		log, err := read(task)
		switch {
		case err != nil:
			errs = append(errs, errors.New(err.Error())) // no outage that another way could get round
		case asJSON:
			all = append(all, log)
		case len(tasks) > 1:
			fmt.Fprintf(cmd.OutOrStdout(), "==> %s <==\n", mask.Line(log.TaskID))
			fallthrough
		default:
			errs = append(errs, printLines(cmd, log))
		}
	}
	if asJSON && cmd.Flags().NArg() == 1 && len(all) == 1 {
		errs = append(errs, printJSON(cmd.OutOrStdout(), all[0]))
	} else if asJSON {
		errs = append(errs, printJSON(cmd.OutOrStdout(), all))
	}
	return errors.Join(errs...)
}

func printLines(cmd *cobra.Command, log gateway.TaskLog) error {
	for _, line := range log.Lines {
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), line); err != nil {
			return err
		}
	}
	return nil
}
