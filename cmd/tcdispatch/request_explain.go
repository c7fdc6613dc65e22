package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/requester"
)

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "explain", Short: "Say why a request is where it is, and what to do about it"}
	return a.picking(cmd, picker{
		run: func(user requester.Requester, requests []request.Request) error {
			return outputEach(cmd, user.Explain(cmd.Context(), requests), printExplanation)
		},
		instead: func(ids []string, why error) error {
			return outputEach(cmd, gateway.ExplainUnread(cmd.Context(), a.root, ids, why), printExplanation)
		},
	})
}

func printExplanation(t *table, e explain.Explanation) {
	state, owner := "unknown", string(e.Owner)
	if phase := e.State.Phase(); phase == request.Success || phase == request.Failure {
		state = fmt.Sprintf("%s (%s)", e.State, phase)
	} else if e.State != "" {
		state = string(e.State)
	}
	if e.Name != "" {
		owner += " (" + e.Name + ")"
	}
	t.row("Task", e.TaskID)
	t.row("State", state)
	t.row("Owned by", owner)
	t.row("Cause", e.Cause.Title())
	t.row("", e.Reason)
	t.row("Remedy", e.Remedy)
}

func (a *app) logsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "logs", Short: "Print a request's log, which joins the client's, the module's and the translator's words"}
	follow := cmd.Flags().BoolP("follow", "f", false, "go on printing until the request ends; with --json, one object a line")
	return a.picking(cmd, picker{
		run: func(user requester.Requester, requests []request.Request) error {
			if !*follow {
				return printLogs(cmd, requests, func(r request.Request) (gateway.TaskLog, error) { return user.Log(cmd.Context(), r) })
			}
			if len(requests) != 1 {
				return usageError{fmt.Errorf("--follow takes one request, and %d are picked", len(requests))}
			}
			return user.FollowLog(cmd.Context(), requests[0], func(log gateway.TaskLog) error {
				if wantsJSON(cmd) {
					return json.NewEncoder(cmd.OutOrStdout()).Encode(log)
				}
				return printLines(cmd, log)
			})
		},
		instead: func(ids []string, why error) error {
			note(cmd, "showing only what this root has now, because %v", why)
			return printLogs(cmd, ids, func(id string) (gateway.TaskLog, error) {
				log, err := gateway.LocalLog(a.root, id)
				if errors.Is(err, fs.ErrNotExist) {
					err = fmt.Errorf("%s has no log in this root", id)
				}
				return log, err
			})
		},
	})
}

// printLogs prints the logs that can be read, and fails for the others. Only JSON holds them all in memory.
func printLogs[T any](cmd *cobra.Command, tasks []T, read func(T) (gateway.TaskLog, error)) error {
	var errs []error
	all := []gateway.TaskLog{}
	for _, task := range tasks {
		log, err := read(task)
		if err == nil && wantsJSON(cmd) {
			all = append(all, log)
		} else if err == nil {
			if len(tasks) > 1 {
				fmt.Fprintf(cmd.OutOrStdout(), "==> %s <==\n", log.TaskID)
			}
			err = printLines(cmd, log)
		}
		errs = append(errs, err)
	}
	return errors.Join(append(errs, outputEach(cmd, all, nil))...)
}

func printLines(cmd *cobra.Command, log gateway.TaskLog) error {
	for _, line := range log.Lines {
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), line); err != nil {
			return err
		}
	}
	return nil
}
