package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/requester"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// order is the command line of request create.
type order struct {
	request.Draft
	objects, items, secondary, args, dataFiles []string
	file, datasetType, out                     string
	every                                      time.Duration
	wait                                       bool
}

func (a *app) requestCreateCommand() *cobra.Command {
	var o order
	cmd := &cobra.Command{
		Use:     "create PROVIDER/service [--object UID | --item ID/REV | --file FILE]",
		Short:   "Ask for a translation, and print its task id",
		Example: "  tcdispatch request create SIEMENS/tozipfile --file notes.txt --wait --out results",
		Args:    cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error { return o.check(args[0]) }),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&o.objects, "object", nil, "a primary object's `uid`; may be repeated")
	flags.StringArrayVar(&o.items, "item", nil, "an item revision as a primary object, `ID/REV`; may be repeated")
	flags.StringVar(&o.file, "file", "", "a local `file`, which is uploaded to a new item")
	flags.StringVar(&o.datasetType, "dataset-type", "", "the `type` of --file's dataset (default: by SourceTypes and extension)")
	flags.StringArrayVar(&o.secondary, "secondary", nil, "a secondary object's `uid`; may be repeated")
	flags.StringArrayVar(&o.args, "arg", nil, "an argument, `KEY=VALUE`; may be repeated")
	flags.StringArrayVar(&o.dataFiles, "data-file", nil, "a data file, `KEY=FILE`; may be repeated")
	flags.IntVar(&o.Priority, "priority", 2, "from 0 to 3, the highest")
	flags.Func("start", "not before this local `time`, such as '2027-01-05 22:00'; or RFC 3339", setTime(&o.Start))
	flags.DurationVar(&o.every, "every", 0, "repeat at this `interval`, such as 24h")
	flags.Func("until", "do not repeat after this `time`", setTime(&o.End))
	flags.BoolVar(&o.wait, "wait", false, "wait for the end, and exit 0 on success")
	flags.StringVar(&o.out, "out", "", "wait, and download the results into this `folder`")
	limit, asJSON := timeoutFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		session, err := gateway.Login(a.root)
		if err != nil {
			return err
		}
		defer session.Close()
		user, show := requester.Requester{Store: session.Store, Files: session.Files}, newProgress(cmd.ErrOrStderr())
		defer show.clear()
		if err := o.resolve(fms.WithProgress(cmd.Context(), show.transfer), user, session.Settings.Route(o.Service).SourceTypes); err != nil {
			return err
		}
		var before requester.Snapshot
		if o.out != "" {
			if before, err = user.Snapshot(cmd.Context(), slices.Concat(o.Primary, o.Secondary)); err != nil {
				return err
			}
		}
		r, err := user.Ask(cmd.Context(), o.Draft)
		if show.clear(); err != nil {
			return err
		}
		created := struct {
			shownRequest
			Results []string `json:"results,omitempty"`
		}{shownRequest: showRequests([]request.Request{r})[0]}
		if !*asJSON {
			fmt.Fprintln(cmd.OutOrStdout(), r.TaskID)
		}
		if o.wait || o.out != "" {
			_, err = a.waitFor(cmd, session, []request.Request{r}, *limit, func(now request.Request) {
				if now.UID == r.UID {
					created.shownRequest = showRequests([]request.Request{now})[0]
				}
			})
		}
		if err == nil && o.out != "" {
			created.Results, err = user.Download(cmd.Context(), before, o.out, o.file)
			show.results(created.Results, err)
		}
		if *asJSON {
			return errors.Join(err, printJSON(cmd.OutOrStdout(), created))
		}
		return err
	}
	return cmd
}

func setTime(to *time.Time) func(string) error {
	return func(text string) (err error) {
		for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly} {
			if *to, err = time.ParseInLocation(layout, text, time.Local); err == nil {
				return nil
			}
		}
		return errors.New("write a time as '2027-01-05 22:00', or as 2027-01-05T22:00:00+01:00")
	}
}

func (o *order) check(service string) (err error) {
	if o.Priority < 0 || o.Priority > 3 {
		return fmt.Errorf("--priority must be from 0 to 3, not %d", o.Priority)
	}
	if o.every < 0 || o.every%time.Second != 0 {
		return errors.New("--every must be a whole number of seconds")
	}
	o.Type, o.Interval = "OnDemand", int(o.every/time.Second)
	if o.Args, err = parsePairs(o.args); err != nil {
		return err
	}
	if _, err = parsePairs(o.dataFiles); err != nil {
		return err
	}
	o.Service, err = request.ParseService(service)
	return err
}

// resolve finds the objects that the command line names, and uploads its files.
func (o *order) resolve(ctx context.Context, user requester.Requester, sourceTypes []string) (err error) {
	if o.Primary, err = user.Objects(ctx, o.objects); err != nil {
		return err
	}
	if o.Secondary, err = user.Objects(ctx, o.secondary); err != nil {
		return err
	}
	for _, item := range o.items {
		revision, err := user.Revision(ctx, item)
		if err != nil {
			return err
		}
		o.Primary = append(o.Primary, revision)
	}
	o.DataFiles = map[string]soa.Ref{}
	for _, pair := range o.dataFiles {
		key, path, _ := strings.Cut(pair, "=")
		if o.DataFiles[key], err = user.Upload(ctx, user.Files, path); err != nil {
			return err
		}
	}
	if o.file == "" {
		return nil
	}
	if o.datasetType != "" {
		sourceTypes = []string{o.datasetType}
	}
	dataset, err := user.NewDataset(ctx, o.file, sourceTypes)
	o.Primary = append(o.Primary, dataset)
	return err
}

// parsePairs reads a request's arguments or data files, as flags give them.
func parsePairs(pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, fmt.Errorf("%q is not of the form KEY=VALUE", pair)
		} else if request.IsOwnKey(key) {
			return nil, fmt.Errorf("the key %q is the gateway's own", key)
		}
		values[key] = value
	}
	return values, nil
}
