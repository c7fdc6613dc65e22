package soa

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestRefusedPasswordIsTriedOnceUntilItChanges(t *testing.T) {
	t.Parallel()
	for _, w := range []tcmock.Switches{{}, {ExceptionStatus: 500, ExceptionBody: "xml"}, {ExceptionStatus: 401, ExceptionBody: "html"}, {Gateway: true}} {
		mock := tcmock.Start(t, tcmock.Options{Switches: w})
		var password atomic.Value
		password.Store("canary")
		_, tc := connect(t, mock.URL, func(c *Config) {
			c.Sessions, c.Password = 4, func() (string, error) { return password.Load().(string), nil }
		})
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				_, err := tc.Session.Info(t.Context(), NoProperties)
				if assert.ErrorIs(t, err, ErrLoginRefused) {
					assert.Contains(t, err.Error(), "wrong user, password or group")
					assert.NotContains(t, err.Error(), "canary")
				}
			})
		}
		callers.Wait()
		assert.Equal(t, 1, mock.Stats().RefusedLogins)
		password.Store("dcproxy")
		_, err := tc.Session.Services(t.Context())
		assert.NoError(t, err)
	}
}

func TestPoolsThatShareAFileTryARefusedPasswordOnce(t *testing.T) {
	t.Parallel()
	mock, file := tcmock.Start(t, tcmock.Options{}), filepath.Join(t.TempDir(), "refused")
	mock.SetPassword("dcproxy", "changed")
	clients := make([]*Client, 8)
	var callers sync.WaitGroup
	for i := range clients {
		_, clients[i] = connect(t, mock.URL, func(c *Config) { c.RefusalFile = file })
		callers.Go(func() {
			_, err := clients[i].Session.Services(t.Context())
			assert.ErrorIs(t, err, ErrLoginRefused)
			assert.ErrorContains(t, err, file+" is deleted")
		})
	}
	callers.Wait()
	assert.Equal(t, 1, mock.Stats().RefusedLogins)
	if info, err := os.Stat(file); assert.NoError(t, err) && runtime.GOOS != "windows" {
		assert.EqualValues(t, 0o600, info.Mode(), "its digest would let another user test guesses")
	}

	mock.SetPassword("dcproxy", "dcproxy")
	require.NoError(t, os.Remove(file))
	for _, tc := range clients {
		_, err := tc.Session.Services(t.Context())
		require.NoError(t, err)
	}
	left, err := os.ReadDir(filepath.Dir(file))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestRefusalThatCannotBeSavedIsStillRemembered(t *testing.T) {
	t.Parallel()
	mock := tcmock.Start(t, tcmock.Options{})
	mock.SetPassword("dcproxy", "changed")
	_, tc := connect(t, mock.URL, func(c *Config) { c.RefusalFile = filepath.Join(t.TempDir(), "missing", "refused") })
	for range 2 {
		_, err := tc.Session.Services(t.Context())
		require.ErrorContains(t, err, "this program restarts")
	}
	assert.Equal(t, 1, mock.Stats().RefusedLogins)
}

func TestProxyThatAnswersWithItsOwnPage(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		statuses   []int // of the calls that the proxy answers, in order
		teamcenter tcmock.Switches
		refused    bool
		forGood    bool
	}{
		"401 for the login alone":                    {statuses: []int{401}, refused: true, forGood: true},
		"401 for a while":                            {statuses: []int{401, 401}, refused: true},
		"401, and then it restarts":                  {statuses: []int{401, 404}, refused: true},
		"401 for a while, before a sign-on page":     {statuses: []int{401, 401}, refused: true, teamcenter: tcmock.Switches{ExceptionBody: "html"}},
		"401 for a while, before the gateway":        {statuses: []int{401, 401}, refused: true, teamcenter: tcmock.Switches{Gateway: true}},
		"403 for the login alone":                    {statuses: []int{403}},
		"403 where it hides exceptions behind a 401": {statuses: []int{403}, teamcenter: tcmock.Switches{ExceptionStatus: 401, ExceptionBody: "html"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mock := tcmock.Start(t, tcmock.Options{Switches: c.teamcenter})
			var calls atomic.Int32
			proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost && int(calls.Add(1)) <= len(c.statuses) {
					http.Error(w, "<html>Access denied</html>", c.statuses[calls.Load()-1])
				} else if r.Method == http.MethodPost || int(calls.Load()) > len(c.statuses) {
					mock.ServeHTTP(w, r)
				}
			}))
			t.Cleanup(proxy.Close)
			_, tc := connect(t, proxy.URL+"/tc")
			_, err := tc.Session.Services(t.Context())
			require.Error(t, err)
			assert.Equal(t, c.refused, errors.Is(err, ErrLoginRefused), err)

			_, err = tc.Session.Services(t.Context())
			assert.Equal(t, c.forGood, err != nil, err)
			assert.Equal(t, c.forGood, mock.Stats().Logins == 0)
		})
	}
}
