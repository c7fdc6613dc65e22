package soa

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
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

func TestProxyThatAnswersALoginWithItsOwnPage(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		for _, hides := range []string{"the login", "every call"} {
			t.Run(fmt.Sprint(status, " for ", hides), func(t *testing.T) {
				t.Parallel()
				var logins atomic.Int32
				var lifted, loggedIn atomic.Bool
				proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					login := strings.HasSuffix(r.URL.Path, "/login")
					if login {
						logins.Add(1)
					}
					switch {
					case !lifted.Load() && (login || hides == "every call"):
						w.WriteHeader(status)
						fmt.Fprint(w, "<html>Access denied</html>")
					case login || loggedIn.Load():
						loggedIn.Store(true)
						fmt.Fprint(w, `{".QName":"x.Response"}`)
					default:
						fmt.Fprint(w, `{".QName":"x.InvalidUserException","code":1000,"level":3,"message":"no session"}`)
					}
				}))
				t.Cleanup(proxy.Close)
				_, tc := connect(t, proxy.URL+"/tc")
				for range 2 {
					_, err := tc.Session.Services(t.Context())
					require.ErrorIs(t, err, ErrLoginRefused)
				}
				require.EqualValues(t, 1, logins.Load())

				lifted.Store(true)
				_, err := tc.Session.Services(t.Context())
				assert.Equal(t, hides == "every call", err == nil, "only a block of this machine ends by itself: %v", err)
			})
		}
	}
}
