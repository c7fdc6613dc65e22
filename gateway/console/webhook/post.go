package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
)

const (
	senders = 4
	// An event is tried for giveUpAfter, at pauses that double up to longestPause.
	giveUpAfter, firstPause, longestPause = 7 * 24 * time.Hour, 250 * time.Millisecond, 30 * time.Second
	// stopWait is how long a stopping client waits for what is left.
	stopWait = 2 * time.Second
)

// Run posts the events until ctx ends. Those that are not taken a moment later wait for the next Run.
func (o *Outbox) Run(ctx context.Context) {
	posting, stop := context.WithCancel(context.WithoutCancel(ctx))
	client := &http.Client{Timeout: 15 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	var work sync.WaitGroup
	for range senders {
		work.Go(func() { o.drain(posting, client) })
	}
	<-ctx.Done()
	for began := time.Now(); o.Waiting.Load() > 0 && time.Since(began) < stopWait; {
		time.Sleep(10 * time.Millisecond)
	}
	stop()
	work.Wait()
}

// drain sends an event that was not taken to the back of the line, so that it holds up no other.
func (o *Outbox) drain(ctx context.Context, client *http.Client) {
	for pause := time.Duration(0); pause == 0 || pace.Sleep(ctx, pause) == nil; {
		var name string
		select {
		case <-ctx.Done():
			return
		case name = <-o.files:
		}
		switch again, err := o.post(ctx, client, name); {
		case err == nil:
			pause = 0
			o.Delivered.Add(1)
			if o.remove(name); o.failing.Swap(false) {
				o.log.Info("the webhook's receiver takes events again", "lost", o.Lost.Load())
			}
		case ctx.Err() != nil:
			return
		case again:
			o.files <- name
			pause = min(max(2*pause, firstPause), longestPause)
			o.note("the webhook's receiver does not take events, so they wait: check Service.Webhook.URL", err)
		default:
			pause = 0
			o.lose(name, err)
		}
	}
}

// post says of a failure whether another try may do better. Its error leaves out the address, which may hold a secret.
func (o *Outbox) post(ctx context.Context, client *http.Client, name string) (again bool, err error) {
	var event struct{ Time time.Time }
	body, err := os.ReadFile(filepath.Join(o.dir, name))
	if err == nil {
		err = json.Unmarshal(body, &event) // a kill may have cut it short
	}
	if err != nil {
		return false, err
	}
	again = o.On() && time.Since(event.Time) < giveUpAfter
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, o.url(), bytes.NewReader(body))
	if err != nil {
		return again, errors.Unwrap(err)
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return again, wrapped.Err
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 4096) // so that the connection is used again
	switch resp.StatusCode {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		again = false // these refuse the event itself; any other may be a wrong address or a receiver in trouble
	}
	if resp.StatusCode/100 != 2 {
		return again, fmt.Errorf("it answered with the status %d", resp.StatusCode)
	}
	return false, nil
}
