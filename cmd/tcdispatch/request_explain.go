package main

import (
	"context"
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
