package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/history"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/site"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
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
			requests, err := util.Run(cmd.Context(), request.Store{TC: soa.New(pool)})
			if requests == nil {
				return err
			}
			return errors.Join(printUtil(cmd.OutOrStdout(), util, requests), err)
		},
	}
}

func printUtil(out io.Writer, util site.Util, requests []request.Request) error {
	type row struct {
		TaskID   string          `json:"taskId"`
		State    request.State   `json:"state"`
		Service  request.Service `json:"service"`
		Priority int             `json:"priority"`
		Owner    string          `json:"owner"`
		Created  time.Time       `json:"created"`
	}
	rows := make([]row, len(requests))
	for i, r := range requests {
		if util.Action == request.Remove {
			r.State = request.Delete
		}
		rows[i] = row{r.TaskID, r.State, r.Service, r.Priority, r.Owner, r.Created}
	}
	if util.JSON {
		return printJSON(out, rows)
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(rows) > 0 || util.Action == "" {
		fmt.Fprintln(w, "TASK\tSTATE\tSERVICE\tPRIORITY\tOWNER\tCREATED")
	}
	for _, r := range rows {
		fmt.Fprintln(w, mask.Line(fmt.Sprintf("%s\t%s\t%s\t%d\t%s\t%s", r.TaskID, r.State, r.Service, r.Priority, r.Owner, r.Created.Local().Format(time.DateTime))))
	}
	return w.Flush()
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
