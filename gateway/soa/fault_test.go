package soa

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWrongAnswersAreNamedAndNeverAnEmptyQueue(t *testing.T) {
	t.Parallel()
	say := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status); fmt.Fprint(w, body) }
	}
	for want, handler := range map[string]http.HandlerFunc{
		"login page":      say(200, "<!DOCTYPE html><html><body>Sign in canary</body></html>"),
		"with a SOA repl": say(200, `{}`),
		"ends in /tc":     say(404, "not found"),
		"wants a login":   say(407, "<html>who are you?</html>"),
		"XSRF token":      say(403, "ForbiddenError: invalid csrf token"),
		"HTTP 503":        say(503, "<html>down</html>"),
		"redirects to": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/sso;jsessionid=canary?token=canary", http.StatusFound)
		},
		"larger than 128 MiB": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", fmt.Sprint(maxReply+1)) },
		"connection":          func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"bad *** (":           say(200, `{".QName":"x.InvalidCredentialsException","code":515143,"level":3,"message":"bad canary"}`),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(handler)
			defer server.Close()
			_, tc := connect(t, server.URL+"/tc", func(c *Config) { c.Password = func() (string, error) { return "canary", nil } })
			_, err := tc.Dispatcher.Query(t.Context(), NoProperties, RequestQuery{States: []string{"INITIAL"}})
			require.ErrorContains(t, err, want)
			assert.NotContains(t, err.Error(), "canary")
			assert.True(t, Transient(err))
		})
	}
}

func TestUnreachableServerLeavesNoDoubtAboutAWrite(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(nil)
	server.Close()
	_, tc := connect(t, server.URL+"/tc")
	_, err := tc.Data.Delete(t.Context(), Ref{UID: "a"})
	assert.ErrorIs(t, err, ErrAway)
	assert.NotErrorIs(t, err, ErrOutcomeUnknown)
}

func TestQuotedTicketIsHidden(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/login") {
			fmt.Fprint(w, `{".QName":"x.LoginResponse"}`)
			return
		}
		fmt.Fprint(w, `{".QName":"x.ServiceData","partialErrors":[{"errorValues":[{"message":"bad ticket canary%2f1","code":1,"level":3}]}]}`)
	}))
	defer server.Close()
	pool, tc := connect(t, server.URL+"/tc")
	defer pool.Close()
	data, err := tc.Files.Commit(t.Context(), NoProperties, Upload{Dataset: Ref{UID: "d"}, Files: []DatasetFile{{Ticket: "canary%2f1"}}})
	require.NoError(t, err)
	assert.EqualError(t, data.Err(), "bad ticket *** (Teamcenter error 1)")
}

func TestBadSettingsAreRefused(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]Config{
		"must look like":    {URL: "host:7001/tc"},
		"no user, password": {URL: "http://me:canary@127.0.0.1/tc"},
		"no PEM":            {URL: "https://127.0.0.1/tc", CAFile: "fault_test.go"},
	} {
		c.User, c.Password = "alice", func() (string, error) { return "", nil }
		_, err := NewPool(c)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "canary")
	}
}

func TestErrorSurvivesJSON(t *testing.T) {
	t.Parallel()
	text, err := json.Marshal(AsError(fmt.Errorf("load: %w", &Error{Kind: ErrAway, Codes: []int{7}, Message: "busy"})))
	require.NoError(t, err)
	var back *Error
	require.NoError(t, json.Unmarshal(text, &back))
	assert.EqualError(t, back, "load: busy")
	assert.True(t, Transient(back) && HasCode(back, 7))
}

func TestRetrySendsOnlyTheNewestCookie(t *testing.T) {
	t.Parallel()
	var cookies []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cookies = append(cookies, r.Header.Get("Cookie"))
		http.SetCookie(w, &http.Cookie{Name: "node", Value: strconv.Itoa(len(cookies)), Path: "/"})
		if len(cookies) == 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = w.Write([]byte(`{".QName":"http://teamcenter.com/Schemas/Soa/2006-03/Base.ServiceData"}`))
	}))
	defer server.Close()
	pool, err := NewPool(Config{URL: server.URL + "/tc", User: "dcproxy", Password: func() (string, error) { return "x", nil }})
	require.NoError(t, err)
	defer pool.Close()
	_, err = New(pool).Data.Load(t.Context(), NoProperties, "U1")
	require.NoError(t, err)
	require.Equal(t, []string{"", "node=1", "node=2"}, cookies)
}
