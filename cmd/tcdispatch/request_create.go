package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/requester"
)

const defaultPriority = 2

func (a *app) createCommand() *cobra.Command {
	var o requester.Order
	cmd := &cobra.Command{
		Use:     "create PROVIDER/service [--object UID | --item ID/REV | --file FILE]",
		Short:   "Ask for a translation, and print its task id",
		Example: "  tcdispatch request create SIEMENS/tozipfile --file notes.txt --wait --out results",
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&o.Objects, "object", nil, "a primary object's `uid`; may be repeated")
	flags.StringArrayVar(&o.Items, "item", nil, "an item revision as a primary object, `ID/REV`; may be repeated")
	pathFlag(cmd, &o.File, "file", "a local `file`, which is uploaded to a new item")
	flags.StringVar(&o.DatasetType, "dataset-type", "", "the `type` of --file's dataset (default: by SourceTypes and extension)")
	flags.StringArrayVar(&o.Secondaries, "secondary", nil, "a secondary object's `uid`; may be repeated")
	o.Args, o.Attachments = pairsFlag(cmd, "arg", "an argument, `KEY=VALUE`"), pairsFlag(cmd, "data-file", "a data file, `KEY=FILE`")
	flags.IntVar(&o.Priority, "priority", defaultPriority, "from 0 to 3, the highest")
	valueFlag(cmd, &o.Start, "start", "not before this local `time`, such as '2027-01-05 22:00'; or RFC 3339", parseTime)
	valueFlag(cmd, &o.End, "until", "do not repeat after this `time`", parseTime)
	every := flags.Duration("every", 0, "repeat at this `interval`, such as 24h")
	pathFlag(cmd, &o.Out, "out", "wait, and download the results into this `folder`")
	wait, limit := flags.Bool("wait", false, "wait for the end, and exit 0 on success"), timeoutFlag(cmd)
	cmd.Args = cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) (err error) {
		switch {
		case o.Priority < 0 || o.Priority > 3:
			return fmt.Errorf("--priority must be from 0 to 3, not %d", o.Priority)
		case *every < 0 || *every%time.Second != 0:
			return errors.New("--every must be a whole number of seconds")
		case *every == 0 && !o.End.IsZero():
			return errors.New("--until needs --every")
		case !o.End.IsZero() && (o.End.Before(o.Start) || o.End.Before(time.Now())):
			return errors.New("--until must be in the future, and not before --start")
		case o.DatasetType != "" && o.File == "":
			return errors.New("--dataset-type needs --file")
		}
		o.Interval = int(*every / time.Second)
		o.Service, err = request.ParseService(args[0])
		return err
	})
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.create(cmd, o, *wait || o.Out != "" || *limit > 0, *limit)
	}
	return cmd
}

func (a *app) create(cmd *cobra.Command, o requester.Order, wait bool, limit time.Duration) error {
	user, err := requester.Login(a.root)
	if err != nil {
		return err
	}
	defer user.Close()
	show := newProgress(cmd)
	placed, err := user.Place(fms.WithProgress(cmd.Context(), show.transfer), o)
	if show.clear(); err != nil {
		return err
	}
	if !wantsJSON(cmd) {
		fmt.Fprintln(cmd.OutOrStdout(), placed.TaskID)
	}
	var results []string
	if wait {
		_, err = waitFor(cmd, user, []request.Request{placed.Request}, limit, func(now request.Request) {
			if now.UID == placed.UID {
				placed.Request = now
			}
		})
	}
	if err == nil && o.Out != "" {
		if results, err = user.Download(cmd.Context(), placed); err == nil {
			show.results(results)
		}
	}
	return errors.Join(err, output(cmd, struct {
		shownRequest
		Results []string `json:"results,omitempty"`
	}{showRequests([]request.Request{placed.Request})[0], results}, func(*table) {}))
}

func timeoutFlag(cmd *cobra.Command) *time.Duration {
	limit := new(time.Duration)
	valueFlag(cmd, limit, "timeout", "wait no longer than this `time`, such as 10m; the request goes on", func(text string) (time.Duration, error) {
		if limit, err := time.ParseDuration(text); err == nil && limit >= 0 {
			return limit, nil
		}
		return 0, errors.New("write a time such as 90s or 10m")
	})
	return limit
}

func (a *app) waitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "wait", Short: "Wait for requests to end, and exit 0 if they succeed",
		Long: "Wait for requests to end, following their successors and the survivors of duplicates. Exit 0 if all the work succeeded.",
	}
	limit := timeoutFlag(cmd)
	return a.picking(cmd, picker{run: func(user requester.Requester, requests []request.Request) error {
		ended, err := waitFor(cmd, user, requests, *limit, func(request.Request) {})
		if ended == nil && err != nil {
			return err
		}
		return errors.Join(err, printRequests(cmd, ended))
	}})
}

// waitFor shows each state as it comes, and gives the requests that did the work. The error says why it is not done.
func waitFor(cmd *cobra.Command, user requester.Requester, requests []request.Request, limit time.Duration, seen func(request.Request)) ([]request.Request, error) {
	ctx, show := cmd.Context(), newProgress(cmd)
	defer show.clear()
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("gave up after %s", limit))
		defer cancel()
	}
	listener := requester.Listener{
		State: func(r request.Request) { show.state(r); seen(r) },
		Stall: func(e explain.Explanation) { show.line("%s waits: %s %s", e.TaskID, e.Reason, e.Remedy) },
	}
	if show.terminal {
		listener.Progress = show.bar
	}
	ended, err := user.Wait(ctx, requests, listener)
	if err != nil {
		return nil, err
	}
	return ended, requester.Failure(ended)
}
