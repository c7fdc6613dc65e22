package soa

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"strconv"
	"strings"
	"time"

	"github.com/go-resty/resty/v2"
	"github.com/hashicorp/go-retryablehttp"
	"github.com/tidwall/gjson"
)

// maxReply is the size of the largest reply that a Pool reads: about a million bare references.
const maxReply = 128 << 20

// session is one login, and so one tcserver. One goroutine at a time calls through it.
type session struct {
	pool     *Pool
	name     string       // the discriminator
	web      *http.Client // holds the session's only cookie jar
	rest     *resty.Client
	loggedIn bool
	calls    int
}

func newSession(p *Pool, number int) *session {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	jar, _ := cookiejar.New(nil) // never fails
	s := &session{pool: p, name: fmt.Sprintf("%s-%d", p.config.Discriminator, number), web: &http.Client{Transport: p.transport, Jar: jar, CheckRedirect: stay}}
	// This is the only layer that retries; resty's count stays at 0. Neither logs, since both would print URLs.
	retrying := &retryablehttp.Client{
		HTTPClient:   s.web,
		RetryMax:     2,
		CheckRetry:   s.checkRetry,
		PrepareRetry: s.prepareRetry,
		Backoff:      func(_, _ time.Duration, attempt int, _ *http.Response) time.Duration { return pause(attempt) },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	s.rest = resty.NewWithClient(&http.Client{Transport: &retryablehttp.RoundTripper{Client: retrying}, CheckRedirect: stay}).
		SetHeader("Content-Type", "application/json").SetHeader("User-Agent", "tcdispatch")
	return s
}

// exchange is one call and its latest attempt. It travels in the context, which is all that checkRetry is given.
type exchange struct {
	op    *operation
	reply []byte
	fault *fault
}

type exchangeKey struct{}

// post sends one call and classifies what comes back.
func (s *session) post(parent context.Context, op *operation, policy Policy, state State, body []byte) ([]byte, *fault) {
	if policy != NoProperties && !gjson.Valid(string(policy)) {
		return nil, &fault{err: errorf("", "the policy of %s is not JSON: build it with NewPolicy", op.short()), notRun: true}
	}
	x, start := &exchange{op: op}, time.Now()
	ctx, cancel := context.WithTimeout(context.WithValue(parent, exchangeKey{}, x), s.pool.config.Timeout)
	defer cancel()
	s.calls++
	id := "tcdispatch." + strconv.Itoa(s.calls)
	request := s.rest.R().SetContext(ctx).SetDoNotParseResponse(true).SetHeader("Log-Correlation-ID", id).SetBody(envelope(id, policy, state, body))
	if token := s.token(); token != "" {
		request.SetHeader(tokenHeader, token)
	}
	response, err := request.Post(s.pool.base.String() + "/JsonRestServices/" + op.name)
	if err == nil {
		response.RawBody().Close()
	} else if x.fault == nil && x.reply == nil {
		x.fault = s.unreachable(err)
	}
	if op.secrets != "" && (x.fault != nil || op != opLogin && bytes.Contains(x.reply, []byte(`"errorValues"`))) {
		x.hide(gjson.GetBytes(body, op.secrets).Array())
	}
	if log := s.pool.config.Log; log.Enabled(ctx, slog.LevelDebug) {
		log.Debug("SOA call", "operation", op.short(), "discriminator", s.name, "id", id, "took", time.Since(start), "bytes", len(x.reply), "failed", x.fault != nil)
	}
	return x.reply, x.fault
}

// hide keeps a server that quotes a password or ticket from passing it on to a log.
func (x *exchange) hide(secrets []gjson.Result) {
	for _, secret := range secrets {
		if secret.Str == "" {
			continue
		}
		if x.fault != nil && len(x.fault.err.Codes) > 0 {
			x.fault.err.Message = strings.ReplaceAll(x.fault.err.Message, secret.Str, "***")
		}
		x.reply = bytes.ReplaceAll(x.reply, []byte(secret.Str), []byte("***"))
	}
}

// checkRetry reads each attempt's reply, since an exception arrives with status 200. A call is sent again only if
// Teamcenter was away, and the call is a read or is known not to have run.
func (s *session) checkRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	x := ctx.Value(exchangeKey{}).(*exchange)
	var body bytes.Buffer
	if err == nil && response.ContentLength <= maxReply {
		body.Grow(int(max(response.ContentLength, 0)) + bytes.MinRead)
		_, err = body.ReadFrom(io.LimitReader(response.Body, maxReply+1))
	}
	switch {
	case err != nil:
		x.fault = s.unreachable(err)
	case response.ContentLength > maxReply || body.Len() > maxReply:
		x.fault = &fault{err: errorf(ErrTooLarge, "the reply to %s is larger than %d MiB: ask for fewer objects or properties", x.op.short(), maxReply>>20)}
	default:
		x.fault = s.classify(x.op, response, body.Bytes())
	}
	if x.fault == nil {
		x.reply = body.Bytes()
		return false, nil
	}
	return x.fault.retry && (x.op.read || x.fault.notRun) && ctx.Err() == nil, nil
}

// prepareRetry drops the cookies that the jar wrote into the request itself: the failed attempt may have set newer ones.
func (s *session) prepareRetry(request *http.Request) error {
	request.Header.Del("Cookie")
	if token := s.token(); token != "" {
		request.Header.Set(tokenHeader, token)
	}
	return nil
}

// envelope asks for stateless calls with objects unloaded, or a tcserver would answer from its own cache (inferred).
func envelope(id string, policy Policy, state State, body []byte) []byte {
	out := make([]byte, 0, 320+len(policy)+len(body))
	out = append(out, `{"header":{"state":{"clientID":"tcdispatch","stateless":true,"unloadObjects":true,"enableServerStateHeaders":true,"formatProperties":true,"logCorrelationID":"`...)
	out = append(append(out, id...), '"')
	if state != (State{}) {
		members, _ := json.Marshal(state) // strings always encode
		out = append(append(out, ','), members[1:len(members)-1]...)
	}
	out = append(append(out, `},"policy":`...), cmp.Or(policy, "{}")...)
	if len(body) == 0 {
		body = []byte("{}")
	}
	return append(append(append(out, `},"body":`...), body...), '}')
}
