package main

import (
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/requester"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// shownRequest is a request as the commands print it.
type shownRequest struct {
	request.Request
	Phase  request.Phase `json:"phase"`
	Reason string        `json:"reason,omitempty"`
}

func showRequests(requests []request.Request) []shownRequest {
	shown := make([]shownRequest, len(requests))
	for i, r := range requests {
		shown[i] = shownRequest{r, r.State.Phase(), r.Reason()}
		shown[i].Args = r.UserArgs()
		for key, value := range shown[i].Args {
			if shown[i].Args[key] = mask.String(value); mask.SecretKey(key) {
				shown[i].Args[key] = mask.Hidden
			}
		}
	}
	return shown
}

func printRequests(cmd *cobra.Command, requests []request.Request) error {
	return output(cmd, showRequests(requests), func(t *table) {
		t.row("TASK", "STATE", "SERVICE", "PRIORITY", "OWNER", "CREATED", "OBJECT")
		for _, r := range requests {
			object := ""
			if len(r.PrimaryNames) > 0 {
				object = r.PrimaryNames[0]
			}
			if len(r.PrimaryNames) > 1 {
				object += ", ..."
			}
			t.row(r.TaskID, r.State, r.Service, r.Priority, r.Owner, r.Created, object)
		}
	})
}

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List requests, oldest first"}
	return a.picking(cmd, picker{all: true, run: func(_ requester.Requester, requests []request.Request) error { return printRequests(cmd, requests) }})
}

func (a *app) showCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show", Short: "Show all that Teamcenter has on a request"}
	return a.picking(cmd, picker{run: func(_ requester.Requester, requests []request.Request) error {
		return outputEach(cmd, showRequests(requests), printRequest)
	}})
}

func printRequest(t *table, r shownRequest) {
	t.row("Task", r.TaskID+" (uid "+r.UID+")")
	t.row("Service", r.Service)
	t.row("State", string(r.State)+" ("+string(r.Phase)+")")
	if r.Reason != "" {
		t.row("Reason", r.Reason)
	}
	t.row("Priority", r.Priority)
	t.row("Owner", r.Owner+" ("+r.Group+")")
	if due := r.Due(); !due.IsZero() {
		t.row("Starts", due)
	}
	if r.Interval > 0 {
		t.row("Repeats", "every "+(time.Duration(r.Interval)*time.Second).String())
	}
	for i, ref := range r.Primary {
		t.row("Primary", r.PrimaryNames[i]+" ("+ref.Type+" "+ref.UID+")")
	}
	for i, ref := range r.Secondary {
		t.row("Secondary", r.SecondaryNames[i]+" ("+ref.Type+" "+ref.UID+")")
	}
	for _, key := range slices.Sorted(maps.Keys(r.Args)) {
		t.row("Argument", key+"="+r.Args[key])
	}
	for _, key := range slices.Sorted(maps.Keys(r.DataFiles)) {
		t.row("Data file", key)
	}
	for _, change := range r.History {
		t.row(change.State, change.Time)
	}
}
