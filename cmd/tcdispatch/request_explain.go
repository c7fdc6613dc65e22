package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// orWithoutTeamcenter has a command that was given task ids call instead if Teamcenter is away, or silent for long.
// The limit is on the context of cmd; what follows the reading of the requests takes that of its root.
func orWithoutTeamcenter(cmd *cobra.Command, instead func(ids []string, why error) error) {
	const patience = 10 * time.Second
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		if len(ids) == 0 {
			return run(cmd, ids)
		}
		whole := cmd.Context()
		ctx, cancel := context.WithTimeout(whole, patience)
		defer cancel()
		cmd.SetContext(ctx)
		err := run(cmd, ids)
		if cmd.SetContext(whole); errors.Is(err, context.DeadlineExceeded) && !soa.Transient(err) {
			err = fmt.Errorf("%w: it did not answer within %s", soa.ErrAway, patience)
		}
		if soa.Transient(err) {
			return instead(ids, err)
		}
		return err
	}
}

func (a *app) requestExplainCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "explain", Short: "Say why a request is where it is, and what to do about it"}
	asJSON := jsonFlag(cmd)
	show := func(explanations []explain.Explanation) error {
		if *asJSON && cmd.Flags().NArg() == 1 && len(explanations) == 1 {
			return printJSON(cmd.OutOrStdout(), explanations[0])
		}
		return output(cmd, *asJSON, explanations, func(t *table) {
			for i, e := range explanations {
				if i > 0 {
					t.row()
				}
				printExplanation(t, e)
			}
		})
	}
	a.withRequests(cmd, selection{}, func(session *gateway.Session, requests []request.Request) error {
		if len(requests) == 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), "no request matches")
		}
		return show(session.Explain(cmd.Root().Context(), requests))
	})
	orWithoutTeamcenter(cmd, func(ids []string, why error) error {
		return show(gateway.ExplainUnread(cmd.Context(), a.root, ids, why))
	})
	return cmd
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
			fmt.Fprintf(cmd.OutOrStdout(), "==> %s <==\n", log.TaskID)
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
