package history

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/logs"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

const columnsOfSample = "U1,PREPARING,ACME,upper,2,alice,eng,dcproxy,2027-01-05 09:30:02,1,part,1,000123/A,2,INITIAL,2027-01-05 09:30:01,PREPARING,2027-01-05 09:30:02"

func sample() Entry {
	at := time.Date(2027, 1, 5, 9, 30, 2, 0, time.Local)
	return Entry{
		Time: at.Add(118 * time.Millisecond), TaskID: "U1", State: request.Preparing, Service: request.Service{Provider: "ACME", Name: "upper"},
		Priority: 2, Owner: "alice", Group: "eng", ProxyUser: "dcproxy", Primary: []string{"part"}, Secondary: []string{"000123/A"},
		Changes: []request.Change{{State: request.Initial, Time: at.Add(-time.Second)}, {State: request.Preparing, Time: at}},
	}
}

func TestBothForms(t *testing.T) {
	t.Parallel()
	const older = "2027-01-05 09:30:02,118 INFO - 2027-01-05 09:30:02 - " + columnsOfSample
	assert.Equal(t, older, sample().String())
	newer := sample().Time.UTC().Format(newerStamp) + " UTC - INFO  - - 0811975DB - - - "
	for _, line := range []string{older, older + "\r", newer + columnsOfSample, newer + "2027-01-05 09:30:02 - " + columnsOfSample} {
		e, err := Parse(line)
		require.NoError(t, err, line)
		e.Time = e.Time.Local()
		assert.Equal(t, sample(), e)
	}
	for _, line := range []string{"", older[:len(older)-3], strings.Replace(older, ",2,INITIAL", ",99999999999,INITIAL", 1)} {
		_, err := Parse(line)
		assert.Error(t, err, line)
	}
}

func TestACommaInANameLosesNoLine(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"Bracket, left", "M8x1,5", "a,1,b,0"} {
		e, err := Parse(strings.Replace(sample().String(), ",part,", ","+name+",", 1))
		require.NoError(t, err, name)
		assert.Equal(t, sample().Changes, e.Changes)
		assert.Contains(t, e.Primary[0], name)
	}
}

func FuzzRequestTextShiftsNothing(f *testing.F) {
	for _, text := range []string{"a,b", "x\n" + sample().String(), "a\rb\u2028\x1b[2J\u202e", `"`, "a - b", " - - ", "- ", " -", "零件", strings.Repeat("\xff", maxField), ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Parse(text)
		e := sample()
		e.TaskID, e.Service.Name, e.Owner, e.Group, e.Primary[0], e.Secondary[0] = text, text, text, text, text, text
		line := e.String()
		require.False(t, strings.ContainsAny(line, "\n\r\x1b\"\u0085\u2028\u202e"), line)
		require.Equal(t, strings.Count(sample().String(), ","), strings.Count(line, ","))
		require.Len(t, strings.Split(line, " - "), 3)
		back, err := Parse(line)
		require.NoError(t, err)
		require.Equal(t, e.Changes, back.Changes)
		require.Equal(t, line, back.String())
	})
}

func TestWritersAndReader(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(logs.Dir(dir), 0o755))
	old := sample()
	old.Time = time.Now().Add(-48 * time.Hour)
	require.NoError(t, os.WriteFile(filepath.Join(logs.Dir(dir), prefix+".log"), []byte(old.String()+"\na line that a full disk cut sh"), 0o644))
	var group sync.WaitGroup
	for _, name := range []string{"", "../second"} {
		w, err := Open(dir, name)
		require.NoError(t, err)
		defer w.Close()
		for i := range 100 {
			group.Go(func() { assert.NoError(t, w.Write(Entry{TaskID: fmt.Sprint(name, i)})) })
		}
	}
	group.Wait()
	count := func(since time.Time) int {
		ids := map[string]bool{}
		for e, err := range Read(dir, since) {
			require.NoError(t, err)
			ids[e.TaskID] = true
		}
		return len(ids)
	}
	assert.Equal(t, 201, count(time.Time{}))
	assert.Equal(t, 200, count(time.Now().Add(-24*time.Hour)))
}

func BenchmarkWrite(b *testing.B) {
	w, err := Open(b.TempDir(), "")
	require.NoError(b, err)
	defer w.Close()
	for e := sample(); b.Loop(); {
		require.NoError(b, w.Write(e))
	}
}

func BenchmarkParse(b *testing.B) {
	for line := sample().String(); b.Loop(); {
		_, _ = Parse(line)
	}
}
