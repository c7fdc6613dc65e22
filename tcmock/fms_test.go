package tcmock_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestTickets(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{Switches: tcmock.Switches{DollarUIDs: true}})
	content := strings.Repeat("\x00\xff\r\n", 100_000)
	_, d := s.AddSource("Text", "图 a+b&c%2f.txt", content)
	ticket := c.readTicket(d.Files[0].UID)
	assert.Equal(t, content, c.do("GET", "/", "", "X-Ticket", ticket).body)
	assert.Equal(t, content, c.do("GET", "//a.txt?ticket="+ticket, "").body)
	normalised := regexp.MustCompile("%..").ReplaceAllStringFunc(ticket, strings.ToUpper)
	assert.Equal(t, content, c.do("GET", "//a.txt?ticket="+normalised, "").body)

	_, write := c.writeTicket(d.UID, "b", false, false)
	for _, bad := range []string{"", write, ticket + "x", strings.Replace(ticket, "dcproxy", "infodba", 1)} {
		r := c.do("GET", "/", "", "X-Ticket", bad)
		assert.Equal(t, 400, r.StatusCode)
		assert.Equal(t, "-9001", r.Header.Get("X-FSC-ERROR-CODE"))
	}
	assert.Equal(t, 400, c.upload(ticket, "b").StatusCode)
	assert.Equal(t, 405, c.do("PUT", "/", "b", "X-Ticket", write).StatusCode)

	s.SetSwitches(tcmock.Switches{TicketLifetime: tcmock.Duration(time.Nanosecond)})
	assert.Contains(t, c.do("GET", "/", "", "X-Ticket", c.readTicket(d.Files[0].UID)).body, "expired")
	s.Delete(d.UID)
	assert.Equal(t, 404, c.do("GET", "/", "", "X-Ticket", ticket).StatusCode)
}

func TestCommitIsStrict(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	assert.Equal(t, "9037", c.call("Core-2010-04-DataManagement/createDatasets",
		`{"input":[{"name":"x","type":"PDF","datasetFileInfos":[{"fileName":"a","namedReferenceName":"Text"}]}]}`).code())
	assert.Empty(t, s.Datasets())
	r := c.ok("Core-2010-04-DataManagement/createDatasets", `{"input":[{"name":"x","type":"PDF","datasetFileInfos":[{"fileName":"a","namedReferenceName":"PDF_Reference"}]}]}`)
	misspelt, ticket := r.at("datasetOutput.0.commitInfo"), r.at("datasetOutput.0.commitInfo.0.datasetFileTicketInfos.0.ticket")
	info := strings.Replace(misspelt, "namedReferenceName", "namedReferencedName", 1)
	assert.Contains(t, c.call(opCommit, `{"commitInput":%s}`, info).body, "nothing was uploaded")

	c.upload(ticket, "undone")
	rollback, err := c.post("/", ticket, "FMS_FORMPART_ROLLBACK_FILESTOREID", c.ok(opInfo, `{}`).at("tcVolume.uid"), "FMS_FORMPART_ROLLBACK_TICKET", ticket)
	require.NoError(t, err)
	assert.Contains(t, rollback.body, "RESULT_ROLLBACK_SUCCESS")
	assert.Zero(t, s.Uncommitted())

	c.upload(ticket, "first try")
	c.upload(ticket, "second try")
	assert.Equal(t, 1, s.Uncommitted())
	assert.Equal(t, "9037", c.call(opCommit, `{"commitInput":%s}`, misspelt).code())
	c.ok("Core-2017-05-FileManagement/commitDatasetFilesInBulk", `{"commitInput":%s}`, info)
	assert.Contains(t, c.call(opCommit, `{"commitInput":%s}`, info).body, "committed before")
	assert.Equal(t, 400, c.upload(ticket, "too late").StatusCode)
	assert.Equal(t, []string{"a=second try"}, contents(s.Datasets()[0]))
}

func TestGateway(t *testing.T) {
	t.Parallel()
	s := tcmock.Start(t, tcmock.Options{Switches: tcmock.Switches{Gateway: true, UploadLimit: 5}})
	_, d := s.AddSource("Text", "a b.txt", "a")
	c, alice := connect(t, s), connect(t, s)
	assert.Equal(t, 403, c.login("dcproxy", "dcproxy", "").StatusCode)
	c.do("GET", "/", "")
	alice.do("GET", "/", "")
	ticket := c.as("dcproxy", "").readTicket(d.Files[0].UID)
	assert.Equal(t, "a", c.do("GET", "/fms/fmsdownload/a.txt?ticket="+ticket, "").body)
	assert.Equal(t, "a", c.do("GET", "/fms/fmsdownload/?ticket="+url.QueryEscape(ticket), "").body)
	assert.Equal(t, 401, alice.as("alice", "").do("GET", "/fms/fmsdownload/?ticket="+ticket, "").StatusCode)
	assert.Equal(t, 404, c.do("GET", "/", "", "X-Ticket", ticket).StatusCode)
	assert.Equal(t, 403, c.do("POST", "/fms/fmsupload/", "", "X-XSRF-TOKEN", "wrong").StatusCode)

	info, write := c.writeTicket(d.UID, "b", false, false)
	status := func(parts ...string) int {
		r, err := c.post("/fms/fmsupload", "", parts...)
		require.NoError(t, err)
		return r.StatusCode
	}
	assert.Equal(t, 416, status("fmsTicket", write, "fmsFile", "123456"))
	assert.Equal(t, 200, status("fmsTicket", write, "fmsFile", "1"))
	assert.Equal(t, 200, status("fmsFile", "12345", "fmsTicket", write))
	c.ok(opCommit, `{"commitInput":%s}`, info)
	assert.Equal(t, []string{"a b.txt=a", "b=12345"}, contents(s.Dataset(d.UID)))
}
