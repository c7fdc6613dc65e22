package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/requester"
)

func timeoutFlag(cmd *cobra.Command) *time.Duration {
	return cmd.Flags().Duration("timeout", 0, "give up waiting after this `time`, such as 10m; the request goes on")
}

func (a *app) requestWaitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "wait", Short: "Wait for requests to end, and exit 0 if they succeed",
		Long: "Wait for requests to end, following their successors and the survivors of duplicates. Exit 0 if all the work succeeded.",
	}
	limit, asJSON := timeoutFlag(cmd), jsonFlag(cmd)
	return a.withRequests(cmd, selection{}, func(session *gateway.Session, requests []request.Request) error {
		ended, err := a.waitFor(cmd, session, requests, *limit, func(request.Request) {})
		if ended == nil && err != nil {
			return err
		}
		return errors.Join(err, printRequests(cmd, *asJSON, ended))
	})
}

// waitFor shows each state as it comes, and gives the requests that did the work. The error says why it is not done.
func (a *app) waitFor(cmd *cobra.Command, session *gateway.Session, requests []request.Request,
	limit time.Duration, seen func(request.Request)) ([]request.Request, error) {
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	if limit > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("gave up after %s", limit))
		defer cancel()
	}
	show := newProgress(cmd.ErrOrStderr())
	defer show.clear()
	var latest atomic.Pointer[request.Request]
	if len(requests) == 1 {
		go a.followTask(ctx, requests[0].UID, show)
		go explainStalls(ctx, session, &latest, show)
	}
	ended, err := requester.Requester{Store: session.Store}.Wait(ctx, requests, func(r request.Request) {
		latest.Store(&r)
		show.state(r)
		seen(r)
	})
	if err != nil {
		return nil, err
	}
	return ended, requester.Failure(ended)
}

// explainStalls says, once for each state, why a request stands still. Else a mistyped service would wait in silence.
func explainStalls(ctx context.Context, session *gateway.Session, latest *atomic.Pointer[request.Request], show *progress) {
	var before, told *request.Request
	for ; ctx.Err() == nil; time.Sleep(2 * time.Second) {
		r := latest.Load()
		if r != nil && r == before && r != told && r.State != request.Translating {
			if e := session.Explain(ctx, []request.Request{*r})[0]; ctx.Err() == nil && r == latest.Load() {
				show.line("%s waits: %s %s", r.TaskID, e.Reason, e.Remedy)
			}
			told = r
		}
		before = r
	}
}

// followTask shows the translator's own progress, if the scheduler can be asked for it.
func (a *app) followTask(ctx context.Context, uid string, show *progress) {
	conn, err := gateway.Connect(a.root)
	if err != nil {
		return
	}
	defer conn.Close()
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		roster, _ := conn.AskRoster(ctx)
		for _, held := range conn.Held(ctx, roster.Clients) {
			if n := len(held.Attempts); held.UID == uid && held.State == request.Translating && n > 0 && ctx.Err() == nil {
				show.bar(held.Attempts[n-1].Note, held.Attempts[n-1].Progress)
			}
		}
	}
}
