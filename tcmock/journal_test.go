package tcmock_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestDataOutlastsARestart(t *testing.T) {
	t.Parallel()
	options := tcmock.Options{Data: t.TempDir(), Sample: true}
	s, c := start(t, options)
	_, d := s.AddSource("Text", "a.txt", "one")
	s.PutFile(d.UID, tcmock.File{Name: "a.txt", Content: "two"})
	s.UpdateRequest(newRequest(s).UID, "", "PREPARING", map[string]string{"k": "v"})
	s.Delete(newRequest(s).UID)
	info, ticket := c.writeTicket(d.UID, "b.txt", false, false)
	c.upload(ticket, "first try")
	c.upload(ticket, "b")
	datasets, requests := s.Datasets(), s.Requests()
	_, err := tcmock.New(options)
	assert.ErrorContains(t, err, "another tcmock")
	require.NoError(t, s.Close())

	journal := filepath.Join(options.Data, "journal.jsonl")
	whole, err := os.ReadFile(journal)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(journal, append(whole, `{"next":9,"put":[{"se`...), 0o600))
	require.NoError(t, tcmock.Start(t, options).Close())
	s, c = start(t, options)
	assert.Equal(t, datasets, s.Datasets())
	assert.Equal(t, requests, s.Requests("PREPARING"))
	c.ok(opCommit, `{"commitInput":%s}`, info)
	assert.Equal(t, []string{"a.txt=two", "b.txt=b"}, contents(s.Dataset(d.UID)))
}

// testdata/data-v1 was written by a tcmock that was then killed. Never make it anew: users have folders like it.
func TestDataOfFormat1Opens(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/data-v1")))
	s := tcmock.Start(t, tcmock.Options{Data: dir})
	const revision, dataset = "gBQ3yw1HM7NSW3", "DANhbhtYM7NSW3"

	d := s.Dataset(s.Find("7/A/part").UID)
	assert.Equal(t, []string{"a.sldprt=two"}, contents(d))
	assert.Equal(t, []string{"a.sldprt=one"}, contents(s.Dataset(s.Property(dataset, "revisions_prop")[1])))
	d.Files = nil
	assert.Equal(t, tcmock.Dataset{
		UID: dataset, Type: "SWPrt", Name: "part", Description: "steel", Relation: "IMAN_Rendering", Primary: revision,
		Owner: "bob", Group: "Design", CheckedOutBy: "bob", Statuses: []string{"Draft"}, Version: 2,
	}, d)

	require.Equal(t, map[string]int{"PREPARING": 1}, s.States(), "a second request was deleted")
	r := s.Requests()[0]
	assert.Equal(t, "begun", r.DataFiles["log"].Content)
	assert.Len(t, r.Dates, 2)
	r.DataFiles, r.Dates, r.Start, r.End = nil, nil, r.Start.UTC(), r.End.UTC()
	assert.Equal(t, tcmock.Request{
		UID: "6xF5ARTMM7NSW3", TaskID: "U6b3bad11m7ns000040", Provider: "ACME", Service: "topdf", Priority: 3, Type: "nightly", Owner: "alice",
		Primary: []string{dataset}, Secondary: []string{revision}, Args: map[string]string{"dpi": "300"}, Interval: 60,
		Start: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), End: time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC),
		State: "PREPARING", History: []string{"INITIAL", "PREPARING"},
	}, r)

	bob := connect(t, s)
	require.Equal(t, "bob", bob.login("bob", "secret", "").at("serverInfo.UserID"))
	assert.Contains(t, bob.ok("Core-2007-01-Session/getPreferences", `{"requestedPrefs":[{"names":["Colours"]}]}`).body, `["red","green"]`)
	assert.Equal(t, "515001", bob.call(data2006+"deleteObjects", `{"objects":[%q]}`, revision).code(), "it is protected")
	assert.Equal(t, "515001", bob.call(data2006+"deleteObjects", `{"objects":[%q]}`, r.UID).code(), "bob may change only his own")
}

func TestUnreadableDataIsRefusedAndKept(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		`{"tcmock":2}` + "\n":           "format version 2",
		`{"tcmock":1}` + "\nnonsense\n": "line 2",
		`{"tcmock":1}` + "\n" + `{"put":[{"uid":"a","type":"IMAN_reference","parent":"b","secondary":"c"}]}` + "\n": "missing",
	} {
		journal := filepath.Join(t.TempDir(), "journal.jsonl")
		require.NoError(t, os.WriteFile(journal, []byte(content), 0o600))
		_, err := tcmock.New(tcmock.Options{Data: filepath.Dir(journal)})
		assert.ErrorContains(t, err, want)
		kept, _ := os.ReadFile(journal)
		assert.Equal(t, content, string(kept))
	}
}

func TestALostFileIsReported(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	_, d := s.AddSource("Text", "a.txt", "a")
	require.NoError(t, os.Remove(d.Files[0].Path))
	r := c.do("GET", "/mock/datasets", "")
	assert.Equal(t, 400, r.StatusCode)
	assert.Contains(t, r.body, filepath.Base(d.Files[0].Path))
	c.ok(opInfo, `{}`)
}

func TestSeedFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "part.sld"), []byte("solid"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "seed.json"), []byte("\ufeff{\r\n"+`"version":1,
		"users":[{"name":"dcproxy","access":"read"}],
		"datasetTypes":[{"name":"SWPrt","references":[{"name":"PrtFile"}]}],
		"items":[{"id":"1","revisions":[{"id":"B","datasets":[{"name":"part","type":"SWPrt","files":[{"path":"part.sld"}]}]}]}]}`), 0o600))
	seed, err := tcmock.ReadSeed(filepath.Join(dir, "seed.json"))
	require.NoError(t, err)
	s, c := start(t, tcmock.Options{Seed: seed})
	assert.Equal(t, []string{"part.sld=solid"}, contents(s.Dataset(s.Find("1/B/part").UID)))
	assert.Equal(t, "515001", c.call(opCreate, `{"inputs":[{"providerName":"A","serviceName":"b"}]}`).code())
}
