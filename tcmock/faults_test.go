package tcmock_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestLostConnections(t *testing.T) {
	t.Parallel()
	for faults, want := range map[string]string{`"dropReplies":1`: "PREPARING", `"lateCalls":1,"lateBy":"30ms"`: "PREPARING", `"dropCalls":1`: "INITIAL"} {
		s, c := start(t, tcmock.Options{})
		uid := newRequest(s).UID
		require.Equal(t, 200, c.do("POST", "/mock/faults", `{"times":1,`+faults+`}`).StatusCode)
		_, err := c.claim(uid, "x")
		require.Error(t, err, faults)
		c.ok(opInfo, `{}`) // it runs behind the lost call
		assert.Equal(t, want, s.Request(uid).State, faults)
		assert.Equal(t, "1", c.do("GET", "/mock/stats", "").at("faults"))
	}
}

func TestFaultsByOperationAndUser(t *testing.T) {
	t.Parallel()
	s, proxy := start(t, tcmock.Options{})
	alice := connect(t, s).as("alice", "")
	proxy.do("POST", "/mock/faults", `{"poolExhausted":true,"operations":["loadObjects"],"user":"dcproxy"}`)
	assert.Contains(t, proxy.call(opLoad, `{}`).body, "InternalServerException")
	proxy.ok(opInfo, `{}`)
	alice.ok(opLoad, `{}`)
	proxy.do("POST", "/mock/faults", `{}`)
	proxy.ok(opLoad, `{}`)

	proxy.do("POST", "/mock/faults", `{"expireSessions":true,"user":"dcproxy"}`)
	assert.Equal(t, "1000", proxy.call(opLoad, `{}`).code())
	alice.ok(opLoad, `{}`)
	proxy.as("dcproxy", "first").ok(opLoad, `{}`)
}

func TestReassignedServer(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	c.ok("Core-2007-12-Session/setUserSessionState", `{"pairs":[{"name":"fnd0bypassflag","value":"1"}]}`)
	old := c.ok(opInfo, `{}`).at("extraInfo.TcServerID")
	s.SetFaults(tcmock.Faults{ReassignServers: true})
	assert.Equal(t, "214016", c.call(opInfo, `{}`).code())
	assert.Equal(t, "false", c.ok(opInfo, `{}`).at("bypass"))
	c.header = `{"state":{"reqServerID":"` + old + `"}}`
	assert.Equal(t, "214016", c.call(opInfo, `{}`).code())
}

func TestTransferFaults(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	_, dataset := s.AddSource("Text", "a.txt", "0123456789")
	read := c.readTicket(dataset.Files[0].UID)
	_, write := c.writeTicket(dataset.UID, "b.txt", false, false)

	s.SetFaults(tcmock.Faults{FMSErrors: 1})
	assert.Equal(t, 503, c.do("GET", "/", "", "X-Ticket", read).StatusCode)
	assert.Equal(t, 503, c.upload(write, "b").StatusCode)

	s.SetFaults(tcmock.Faults{CutTransfers: 1})
	r, err := c.send("GET", "/", "", "X-Ticket", read)
	assert.Error(t, err)
	assert.Equal(t, "01234", r.body)
	_, err = c.post("/", write, "FMS_FORMPART_TICKET", write, "FMS_FORMPART_FILEDATA", "b")
	assert.Error(t, err)

	s.SetFaults(tcmock.Faults{FalseSuccesses: 1})
	assert.Contains(t, c.do("GET", "/", "", "X-Ticket", read).body, "unavailable")
	assert.Contains(t, c.upload(write, "b").body, "RESULT_ERROR_CODE")
	assert.Zero(t, s.Uncommitted())
}

func TestHoldAfterTheEffect(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	uid := newRequest(s).UID
	held := s.Hold(tcmock.Hold{Operation: "updateDispatcherRequests", After: true})
	answered := make(chan reply, 1)
	go func() {
		r, _ := c.claim(uid, "x")
		answered <- r
	}()
	<-held.Reached()
	assert.Equal(t, "PREPARING", s.Request(uid).State)
	assert.Empty(t, answered)
	held.Release()
	assert.Equal(t, "true", (<-answered).at("outputObjects.0.wasRequestUpdated"))
}

func TestControlsRefuseMistakes(t *testing.T) {
	t.Parallel()
	_, c := start(t, tcmock.Options{})
	for _, mistake := range [][3]string{
		{"faults", `{"dropReply":1}`, "dropReply"},
		{"faults", `{"dropReplies":10}`, "from 0 to 1"},
		{"faults", `{"operations":["comit"]}`, "comit"},
		{"switches", `{"lostClaim":"no"}`, "partialError"},
		{"seed", `{"version":2}`, "version 2"},
		{"seed", `{"items":[{"revisions":[{"datasets":[{"files":[{"path":"a.txt"}]}]}]}]}`, `not by "path"`},
		{"seed", `{"requests":[{"provider":"A","service":"b","state":"TERMINAL"}]}`, "starts as INITIAL"},
		{"seed", `{"items":[{"revisions":[{"datasets":[{"name":"a","version":3}]}]}]}`, "cannot set uid, group, version"},
		{"seed", `{"items":[{"revisions":[{"datasets":[{"files":[{"name":"a","size":9}]}]}]}]}`, "uid or size"},
		{"change", `{"object":"1/A"}`, "no object"},
	} {
		r := c.do("POST", "/mock/"+mistake[0], mistake[1])
		assert.Equal(t, 400, r.StatusCode, mistake[1])
		assert.Contains(t, r.body, mistake[2])
	}
}

func TestDataOverHTTP(t *testing.T) {
	t.Parallel()
	_, c := start(t, tcmock.Options{})
	c.do("POST", "/mock/seed", `{"items":[{"id":"7","revisions":[{"datasets":[{"files":[{"name":"a.txt","text":"one"}]}]}]}],
		"requests":[{"provider":"A","service":"b","primary":["7/A/a.txt"]}]}`)
	c.do("POST", "/mock/change", `{"object":"7/A/a.txt","checkedOutBy":"alice","protected":true,"file":{"name":"a.txt","text":"two"}}`)
	d := c.do("GET", "/mock/datasets?primary=7/A", "")
	assert.Equal(t, []string{"alice", "true", "2"}, []string{d.at("0.checkedOutBy"), d.at("0.protected"), d.at("0.version")})
	assert.Equal(t, "two", c.do("GET", "/mock/files/"+d.at("0.files.0.uid"), "").body)
	assert.Equal(t, d.at("0.uid"), c.do("GET", "/mock/requests?state=INITIAL", "").at("0.primary.0"))
	assert.JSONEq(t, `{"INITIAL":1}`, c.do("GET", "/mock/states", "").body)
}
