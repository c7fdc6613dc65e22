package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

func (a *app) requestCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "request", Short: "Create, look at and change requests in Teamcenter"}
	cmd.AddCommand(
		a.requestCreateCommand(),
		a.requestListCommand(),
		a.requestShowCommand(),
		a.requestExplainCommand(),
		a.requestLogsCommand(),
		a.requestWaitCommand(),
		a.requestActionCommand(request.Cancel, "End requests, and stop their translators"),
		a.requestActionCommand(request.Resubmit, "Start final requests again"),
		a.requestActionCommand(request.Remove, "Mark live requests DELETE, and remove final ones from Teamcenter"),
	)
	return cmd
}

// selection is the requests that a command line picks: by task id, by filters, or by both.
type selection struct {
	states        []string
	service, user string
	// all lets a command line that picks nothing mean every request.
	all bool
}

const selectionUsage = " [TASKID...] [--state S] [--service P/s] [--user U]"

// withRequests gives cmd the flags that pick requests, and has it call run with those picked, oldest first.
func (a *app) withRequests(cmd *cobra.Command, s selection, run func(*gateway.Session, []request.Request) error) *cobra.Command {
	cmd.Use += selectionUsage
	cmd.Flags().StringSliceVar(&s.states, "state", nil, "only requests in this `state`; may be repeated")
	cmd.Flags().StringVar(&s.service, "service", "", "only requests for `PROVIDER/service`")
	cmd.Flags().StringVar(&s.user, "user", "", "only requests of this `user`")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		query, err := s.query(ids)
		if err != nil {
			return usageError{err}
		}
		session, err := gateway.Login(a.root)
		if err != nil {
			return err
		}
		defer session.Close()
		requests, err := session.List(cmd.Context(), query)
		if err != nil {
			return err
		}
		found := map[string]bool{}
		requests = slices.DeleteFunc(requests, func(r request.Request) bool {
			found[r.TaskID] = true
			return s.user != "" && !strings.EqualFold(r.Requester(session.Settings.User), s.user)
		})
		if i := slices.IndexFunc(ids, func(id string) bool { return !found[id] }); i >= 0 && s.service == "" && s.states == nil {
			return fmt.Errorf("there is no request with the task id %q", ids[i])
		}
		return run(session, requests)
	}
	return cmd
}

func (s selection) query(ids []string) (request.Query, error) {
	query := request.Query{TaskIDs: ids}
	for _, text := range s.states {
		state, err := request.ParseState(text)
		if err != nil {
			return query, err
		}
		query.States = append(query.States, state)
	}
	switch {
	case s.service != "":
		service, err := request.ParseService(s.service)
		return query.Of(service), err
	case len(ids) > 0 || query.States != nil:
	case s.user == "" && !s.all:
		return query, errors.New("name a task id, or pick requests with --state, --service or --user")
	default:
		query.States = request.States()
	}
	return query, nil
}
