package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/history"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/site"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

func (a *app) dispatcherUtilCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "dispatcher_util -a=list|resubmit|delete",
		Short: "List, resubmit or delete requests, with Dispatcher's flags",
		Long: `List, resubmit or delete requests, with Dispatcher's flags.

  -a=list|resubmit|delete
  -taskid= -provider= -service= -state= -priority=   which requests; all but -provider take lists with commas
  -force                                             resubmit even a request that has not ended
  -u= -g= -pf=FILE                                   another login than the client's
  -p=PASSWORD                                        only through the launcher, which takes it off the process list
  -json                                              print JSON`,
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			util, err := site.ParseUtil(args, os.Getenv)
			if err != nil {
				return usageError{err}
			} else if util.Help {
				return cmd.Help()
			}
			client, err := config.LoadClient(cmp.Or(util.Root, a.root))
			if err != nil {
				return err
			}
			login, err := util.Login(client)
			if err != nil {
				return err
			}
			pool, err := soa.NewPool(login)
			if err != nil {
				return err
			}
			defer pool.Close()
			return runUtil(cmd, util, request.Store{TC: soa.New(pool)})
		},
	}
}

func runUtil(cmd *cobra.Command, util site.Util, store request.Store) error {
	requests, err := store.List(cmd.Context(), util.Query)
	if err != nil {
		return err
	}
	failures := util.Unmatched(requests)
	if util.Action == "" {
		return errors.Join(append(failures, printRequests(cmd, util.JSON, requests))...)
	}
	if util.Query.TaskIDs == nil { // a filter means those that the action applies to
		requests = slices.DeleteFunc(requests, func(r request.Request) bool { return util.Action.Refusal(r.State) != nil })
	}
	results := store.DoAll(cmd.Context(), util.Action, requests)
	for _, result := range results {
		if result.Error != "" {
			failures = append(failures, fmt.Errorf("cannot %s %s: %s", util.Action, result.TaskID, result.Error))
		}
	}
	return errors.Join(append(failures, output(cmd, util.JSON, results, func(t *table) {
		for _, result := range results {
			if result.Error == "" {
				t.row(result.TaskID, map[bool]string{true: "deleted", false: "resubmitted"}[util.Action == request.Remove])
			}
		}
	}))...)
}

func (a *app) historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history",
		Short: "Print the history log: a line for every state change",
		Args:  cobra.NoArgs,
	}
	age := cmd.Flags().Duration("since", 24*time.Hour, "how far back to go")
	asJSON := cmd.Flags().Bool("json", false, "print JSON, one object a line")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := config.LoadClient(a.root)
		if err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		objects := json.NewEncoder(out)
		var failures error
		for entry, err := range history.Read(client.LogDir, time.Now().Add(-*age)) {
			switch {
			case err != nil:
				failures = errors.Join(failures, err)
			case *asJSON:
				_ = objects.Encode(entry) // Flush gives the error
			default:
				fmt.Fprintln(out, entry)
			}
		}
		return errors.Join(failures, out.Flush())
	}
	return cmd
}
