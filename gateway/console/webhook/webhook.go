// Package webhook posts events to a site's own receiver, and tries again while that is away.
package webhook

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

const (
	// backlog is how many events wait for a receiver that is away. Later ones are dropped, and counted.
	backlog = 10_000
	senders = 4
	// An event is tried for giveUpAfter, at pauses that double up to longestPause.
	giveUpAfter, longestPause = time.Hour, 30 * time.Second
	// closeWait is how long a stopping client waits for what is left.
	closeWait = 5 * time.Second
)

// Kind names what happened.
type Kind string

// The kinds of event.
const (
	Ended        Kind = "request.ended"
	Stalled      Kind = "request.stalled"
	LoginRefused Kind = "login.refused"
)

// Event is the body of a post.
type Event struct {
	// Format, ID and Time are set by Send. A post that is repeated has the same ID.
	Format int       `json:"format"`
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Kind   Kind      `json:"event"`
	// Text is the event in a sentence.
	Text         string          `json:"text"`
	Installation string          `json:"installation"`
	Client       string          `json:"client"`
	Service      request.Service `json:"service,omitzero"`
	User         string          `json:"user,omitempty"`
	Phase        request.Phase   `json:"phase,omitempty"`
	// Count is how many requests wait in a stall. The explanation is that of the oldest.
	Count int `json:"count,omitempty"`
	explain.Explanation
}

// Sender is safe for concurrent use.
type Sender struct {
	// Delivered and Lost count the events.
	Delivered, Lost atomic.Uint64

	url     func() string
	log     *slog.Logger
	http    *retryablehttp.Client
	failing atomic.Bool
	ctx     context.Context
	abandon context.CancelFunc

	mu      sync.Mutex
	waiting [][]byte
	active  int
	work    sync.WaitGroup
}

// New gives a sender to whatever url gives at the time; nothing is sent while that is empty.
func New(url func() string, log *slog.Logger) *Sender {
	s := &Sender{url: url, log: log, http: retryablehttp.NewClient()}
	s.ctx, s.abandon = context.WithCancel(context.Background())
	s.http.Logger = nil // it would print the address, which may hold a secret
	s.http.RetryWaitMin, s.http.RetryWaitMax, s.http.RetryMax = 250*time.Millisecond, longestPause, 1000
	s.http.ErrorHandler = retryablehttp.PassthroughErrorHandler
	s.http.CheckRetry = func(ctx context.Context, resp *http.Response, err error) (bool, error) {
		again, stop := retryablehttp.DefaultRetryPolicy(ctx, resp, err)
		if again {
			s.note("the webhook's receiver is away, so events wait for it", verdict(resp, err))
		}
		return again, stop
	}
	s.http.HTTPClient.Timeout = 15 * time.Second
	s.http.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return s
}

// On reports whether the settings name a receiver.
func (s *Sender) On() bool { return s.url() != "" }

// Send returns at once.
func (s *Sender) Send(e Event) {
	e.Format, e.ID, e.Time = 1, rand.Text(), time.Now()
	body, err := json.Marshal(e)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && len(s.waiting) >= backlog {
		err = fmt.Errorf("%d are waiting already", backlog)
	}
	if err != nil {
		s.lose(err)
		return
	}
	if s.waiting = append(s.waiting, body); s.active < senders {
		s.active++
		s.work.Go(s.drain)
	}
}

func (s *Sender) drain() {
	for body := s.next(); body != nil; body = s.next() {
		if err := s.post(body); err != nil {
			s.lose(err)
			continue
		}
		if s.Delivered.Add(1); s.failing.Swap(false) {
			s.log.Info("the webhook's receiver takes events again", "lost", s.Lost.Load())
		}
	}
}

func (s *Sender) next() (body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == 0 {
		s.waiting, s.active = nil, s.active-1
		return nil
	}
	body, s.waiting = s.waiting[0], s.waiting[1:]
	return body
}

func (s *Sender) post(body []byte) error {
	ctx, cancel := context.WithTimeout(s.ctx, giveUpAfter)
	defer cancel()
	req, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, s.url(), body)
	if err != nil {
		return verdict(nil, err)
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := s.http.Do(req)
	if resp != nil {
		_, _ = io.CopyN(io.Discard, resp.Body, 4096) // so that the connection is used again
		_ = resp.Body.Close()
	}
	return verdict(resp, err)
}

// verdict leaves the address out of an error.
func verdict(resp *http.Response, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	if err == nil && resp.StatusCode/100 != 2 {
		return fmt.Errorf("it answered with the status %d", resp.StatusCode)
	}
	return err
}

func (s *Sender) lose(cause error) {
	s.Lost.Add(1)
	s.note("an event for the webhook is lost: check Service.Webhook.URL", cause)
}

// note logs the first of a run of failures.
func (s *Sender) note(message string, cause error) {
	if !s.failing.Swap(true) {
		s.log.Warn(message, "cause", cause)
	}
}

// Close gives the events that wait a few seconds more. Nothing may be sent after it.
func (s *Sender) Close() {
	lost := s.Lost.Load()
	defer time.AfterFunc(closeWait, s.abandon).Stop()
	s.work.Wait()
	s.abandon()
	s.http.HTTPClient.CloseIdleConnections()
	if n := s.Lost.Load() - lost; n > 0 {
		s.log.Warn("stopping with events that the webhook's receiver has not taken", "count", n)
	}
}
