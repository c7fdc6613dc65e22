package tcmock_test

import (
	"os"
	"path/filepath"
	"testing"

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

func TestUnreadableDataIsRefusedAndKept(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{"{\"tcmock\":2}\n": "format version 2", "{\"tcmock\":1}\nnonsense\n": "line 2"} {
		journal := filepath.Join(t.TempDir(), "journal.jsonl")
		require.NoError(t, os.WriteFile(journal, []byte(content), 0o600))
		_, err := tcmock.New(tcmock.Options{Data: filepath.Dir(journal)})
		assert.ErrorContains(t, err, want)
		kept, _ := os.ReadFile(journal)
		assert.Equal(t, content, string(kept))
	}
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
