package tcmock_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestLoginAndLogout(t *testing.T) {
	t.Parallel()
	s := tcmock.Start(t, tcmock.Options{TLS: true})
	c := connect(t, s)
	assert.JSONEq(t, `{".QName":"http://teamcenter.com/Schemas/Soa/2006-03/Exceptions.InvalidUserException","code":1000,"level":3,
		"message":"mock: there is no session: log in","ssoServerURL":"","ssoAppID":""}`, c.call(opInfo, `{}`).body)
	assert.Contains(t, c.login("alice", "wrong", "").body, "InvalidCredentialsException")
	assert.Equal(t, "515142", c.call(opLogin, `{"credentials":{"user":"alice","password":"alice","group":"dba"}}`).code())
	for login, logout := range map[string]string{"Core-2006-03-Session/login": "Core-2006-03-Session/logout", "Core-2008-06-Session/login": "Core-2023-12-Session/logout"} {
		assert.Equal(t, "User", c.ok(login, `{"username":"dcproxy","password":"dcproxy","group":"dba"}`).at("user.type"))
		assert.Equal(t, "true", c.ok(opInfo, `{}`).at("privileged"))
		c.ok(logout, `{}`)
		assert.Equal(t, "1000", c.call(opInfo, `{}`).code())
	}
	stats := s.Stats()
	assert.Equal(t, []int{2, 2, 0, 4}, []int{stats.Logins, stats.RefusedLogins, stats.Servers, stats.Calls["login"]})
}

func TestPoolIsKeyedOnUserAndDiscriminatorAndBounded(t *testing.T) {
	t.Parallel()
	s := tcmock.Start(t, tcmock.Options{Switches: tcmock.Switches{PoolSize: 2}})
	id := func(user, discriminator string) string {
		return connect(t, s).login(user, user, discriminator).at("serverInfo.TcServerID")
	}
	assert.Equal(t, id("alice", "a"), id("alice", "a"))
	other := connect(t, s).as("dcproxy", "a")
	assert.Contains(t, connect(t, s).login("alice", "alice", "b").body, "InternalServerException")
	other.ok("Core-2006-03-Session/logout", `{}`)
	assert.NotContains(t, []string{"", id("alice", "a")}, id("alice", "b"))
}

func TestATcserverRunsOneCallAtATime(t *testing.T) {
	t.Parallel()
	s, first := start(t, tcmock.Options{})
	same, other := connect(t, s).as("dcproxy", "first"), connect(t, s).as("dcproxy", "second")
	request := newRequest(s)
	held := s.Hold(tcmock.Hold{Operation: "updateDispatcherRequests", Contains: "PREPARING"})
	go first.claim(request.UID, "x") //nolint:errcheck // its effect is checked
	<-held.Reached()
	state := func(c *client) string {
		r, _ := c.try(opGet, `{"objects":[%q],"attributes":["currentState"]}`, request.UID)
		return r.at("modelObjects." + request.UID + ".props.currentState.dbValues.0")
	}
	behind := make(chan string)
	go func() { behind <- state(same) }()
	require.Eventually(t, func() bool { return s.Stats().Calls["getProperties"] == 1 }, time.Minute, time.Millisecond)
	assert.Equal(t, "INITIAL", state(other))
	held.Release()
	assert.Equal(t, "PREPARING", <-behind)
}

func TestLatencyIsChargedByCallAndInput(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{CallLatency: 20 * time.Millisecond, ObjectLatency: 10 * time.Millisecond})
	began := time.Now()
	c.call(opLoad, `{"uids":["a","b","c"]}`)
	assert.GreaterOrEqual(t, time.Since(began), 50*time.Millisecond)
	assert.Equal(t, 3, s.Stats().Inputs["loadObjects"])
}

func TestToleratedAndRefusedInput(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	uid := s.AddItem("").UID
	for _, body := range []string{
		`{"body":{"objects":["` + uid + `"],"attributes":""}}`,
		`{"header":{"state":null,"policy":null},"body":{"objects":["` + uid + `"],"attributes":null}}`,
		`{"header":{"state":{}},"objects":[{"uid":"` + uid + `","type":"Item","className":"Item","objectID":""}]}`,
	} {
		r := c.do("POST", "/tc/RestServices/"+opGet, body)
		assert.Equal(t, uid, r.at("plain.0"), r.body)
		assert.Equal(t, "text/json", r.Header.Get("Content-Type"))
	}
	c.ok(opCreate, `{"inputs":[{"providerName":"A","serviceName":"b","priority":0,"secondaryObjects":"","dataFiles":[{"key":"","file":{"uid":"","type":""}}]}]}`)
	assert.Equal(t, "214020", c.call(opGet, `{"objects":[`).code())
	assert.Equal(t, "214022", c.call(opGet, `{"objects":7}`).code())
	assert.Equal(t, "214013", c.call("Core-2011-06-Session/login3", `{}`).code())
	assert.Equal(t, "214081", c.call("Core-1999-01-Session/login", `{}`).code())
	assert.Equal(t, 405, c.do("GET", "/tc/JsonRestServices/"+opGet, "").StatusCode)
	s.SetSwitches(tcmock.Switches{NoInternalServices: true})
	assert.Equal(t, "214081", c.call(opQuery, `{}`).code())
}

func TestPreferencesAndServices(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	const get = "Administration-2012-09-PreferenceManagement/getPreferences"
	assert.Equal(t, c.origin, c.ok(get, `{"preferenceNames":["missing","Fms_BootStrap_Urls"]}`).at("response.0.values.values.0"))
	s.SetPreference("Colours", "red", "green")
	s.SetPreference("DISPATCHER_CLIENT_INSTALLED")
	all := c.ok(get, `{"preferenceNames":["*"]}`).body
	assert.Contains(t, all, `["red","green"]`)
	assert.NotContains(t, all, "DISPATCHER_CLIENT_INSTALLED")
	assert.JSONEq(t, `[{"name":"Colours","scope":"site","values":["red","green"]}]`,
		c.ok("Core-2007-01-Session/getPreferences", `{"requestedPrefs":[{"scope":"site","names":["Colours"]}]}`).at("preferences"))
	assert.Contains(t, c.ok("Core-2006-03-Session/getAvailableServices", `{}`).at("serviceNames"), `"Core-2008-06-DispatcherManagement"`)
}

func TestExceptionSwitches(t *testing.T) {
	t.Parallel()
	s := tcmock.Start(t, tcmock.Options{Switches: tcmock.Switches{ExceptionStatus: 401}})
	c := connect(t, s)
	assert.Equal(t, 401, c.call(opInfo, `{}`).StatusCode)
	for form, want := range map[string]string{"xml": "<InvalidUserException ", "html": "<html>"} {
		s.SetSwitches(tcmock.Switches{ExceptionBody: form})
		assert.Contains(t, c.call(opInfo, `{}`).body, want)
	}
}

func TestStaleCache(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{Switches: tcmock.Switches{StaleCache: true}})
	uid := newRequest(s).UID
	state := func() string {
		return c.ok(opGet, `{"objects":[%q],"attributes":["currentState"]}`, uid).at("modelObjects." + uid + ".props.currentState.dbValues.0")
	}
	for next, cure := range map[string]func(){
		"A": func() { c.ok("Core-2007-01-DataManagement/refreshObjects", `{"objects":[%q]}`, uid) },
		"B": func() { c.ok("Core-2012-10-DataManagement/refreshObjects2", `{"objects":[%q]}`, uid) },
		"C": func() { c.header = `{"state":{"stateless":true}}` },
		"D": func() { c.ok("Core-2007-06-Session/refreshPOMCachePerRequest", `{"refresh":true}`) },
	} {
		c.header = `{}`
		c.ok("Core-2007-06-Session/refreshPOMCachePerRequest", `{"refresh":false}`)
		before := state()
		s.UpdateRequest(uid, "", next, nil)
		assert.Equal(t, before, state())
		cure()
		assert.Equal(t, next, state())
	}
}
