package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/requester"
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
	cmd.Flags().Bool("json", util.JSON, "")
	missing := requester.Missing(util.Query.TaskIDs, requests)
	if util.Action == "" {
		return errors.Join(missing, printRequests(cmd, requests))
	}
	if util.Query.TaskIDs == nil {
		requests = applicable(util.Action, requests)
	}
	verb := func(done request.Done) string {
		if done.Removed {
			return "deleted"
		} else if util.Action == request.Remove {
			return "marked DELETE"
		}
		return "resubmitted"
	}
	results := store.DoAll(cmd.Context(), util.Action, requests)
	return errors.Join(missing, printDone(cmd, util.Action, results, verb))
}
