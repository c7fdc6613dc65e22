package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/requester"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// teamcenterWait is how long a command waits for Teamcenter if it can do without.
const teamcenterWait = 10 * time.Second

// picker is a command that works on the requests that its command line picks: by task id, by filters, or by both.
type picker struct {
	// all lets a command line that picks nothing mean every request.
	all bool
	// run gets the requests oldest first.
	run func(requester.Requester, []request.Request) error
	// instead, if set, gets the task ids when Teamcenter is away.
	instead func(taskIDs []string, why error) error
}

func (a *app) picking(cmd *cobra.Command, p picker) *cobra.Command {
	var s requester.Selection
	cmd.Use += " [TASKID...] [--state S] [--service P/s] [--user U]"
	// No filter may be empty: an unset variable in a script must not widen a delete.
	valueFlag(cmd, &s.Service, "service", "only requests for `PROVIDER/service`", request.ParseService)
	valueFlag(cmd, &s.User, "user", "only requests of this `user`", func(name string) (string, error) {
		if name == "" {
			return "", errors.New("name a user")
		}
		return name, nil
	})
	cmd.Flags().Func("state", "only requests in this `state`; may be repeated, or a list with commas", func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			state, err := request.ParseState(strings.TrimSpace(text))
			if err != nil {
				return err
			}
			s.States = append(s.States, state)
		}
		return nil
	})
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		if s.TaskIDs = ids; s.IsZero() && !p.all {
			return usageError{errors.New("name a task id, or pick requests with --state, --service or --user")}
		}
		user, err := requester.Login(a.root)
		if err != nil {
			return err
		}
		defer user.Close()
		ctx, optional := cmd.Context(), p.instead != nil && len(ids) > 0
		if optional {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, teamcenterWait)
			defer cancel()
		}
		requests, err := user.Pick(ctx, s)
		if err == nil && len(requests) == 0 && !s.IsZero() {
			note(cmd, "no request matches")
		}
		switch {
		case err == nil:
			return p.run(user, requests)
		case optional && soa.Transient(err):
			return p.instead(ids, err)
		case optional && errors.Is(err, context.DeadlineExceeded):
			return p.instead(ids, fmt.Errorf("%w: it did not answer within %s", soa.ErrAway, teamcenterWait))
		}
		return err
	}
	return cmd
}
