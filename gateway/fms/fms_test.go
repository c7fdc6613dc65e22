package fms

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

type site struct {
	*tcmock.Server
	tc    *soa.Client
	files *Client
}

func start(t testing.TB, options tcmock.Options) site {
	mock := tcmock.Start(t, options)
	pool, err := soa.NewPool(soa.Config{URL: mock.URL, CAFile: mock.CAFile, User: "dcproxy", Password: func() (string, error) { return "dcproxy", nil }})
	require.NoError(t, err)
	t.Cleanup(func() { pool.Close() })
	return site{mock, soa.New(pool), New(pool)}
}

func (s site) readTicket(t testing.TB, file string) string {
	tickets, err := s.tc.Files.ReadTickets(t.Context(), soa.Ref{UID: file, Type: "ImanFile"})
	require.NoError(t, err)
	require.NoError(t, tickets[0].Err)
	return tickets[0].Ticket
}

// roundTrip stores a file in a dataset and fetches it again, calling before ahead of each transfer.
func (s site) roundTrip(t testing.TB, from, to string, size int64, before func(transfer string)) {
	_, dataset := s.AddSource("Text", "a b+é.txt", "old")
	uploads, err := s.tc.Files.WriteTickets(t.Context(), soa.Upload{Dataset: soa.Ref(dataset.Ref()), Files: []soa.DatasetFile{{Name: "a b+é.txt", Reference: "Text", Replace: true}}})
	require.NoError(t, err)
	before(tcmock.Upload)
	require.NoError(t, s.files.Upload(t.Context(), uploads[0].Files[0].Ticket, from))
	data, err := s.tc.Files.Commit(t.Context(), soa.NoProperties, uploads[0].Upload)
	require.NoError(t, err)
	require.NoError(t, data.Err())
	ticket := s.readTicket(t, s.Property(dataset.UID, "ref_list")[0])
	before(tcmock.Download)
	require.NoError(t, s.files.Download(t.Context(), ticket, to, size))
}

func write(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "in")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestRoundTripOnEachRouteThroughEachFault(t *testing.T) {
	t.Parallel()
	for route, options := range map[string]tcmock.Options{"fsc": {}, "https": {TLS: true}, "gateway": {Switches: tcmock.Switches{Gateway: true}}} {
		for name, faults := range map[string]tcmock.Faults{"empty": {}, "503": {FMSErrors: 1}, "cut": {CutTransfers: 1}, "false 200": {FalseSuccesses: 1}, "expired": {ExpireSessions: true}} {
			t.Run(route+"/"+name, func(t *testing.T) {
				t.Parallel()
				s, content := start(t, options), strings.Repeat("line\r\n\x00", 20000)
				if name == "empty" {
					content = ""
				}
				from := write(t, content)
				s.roundTrip(t, from, from+".back", int64(len(content)), func(transfer string) {
					// An upload that the gateway loses under a 200 shows only at the commit.
					if route != "gateway" || name != "false 200" || transfer != tcmock.Upload {
						faults.Times, faults.Operations = 1, []string{transfer}
						s.SetFaults(faults)
					}
				})
				back, err := os.ReadFile(from + ".back")
				require.NoError(t, err)
				assert.True(t, content == string(back))
			})
		}
	}
}

func TestFailuresAreClassifiedAndLeaveNothing(t *testing.T) {
	t.Parallel()
	for _, gateway := range []bool{false, true} {
		s, dir := start(t, tcmock.Options{Switches: tcmock.Switches{Gateway: gateway}}), t.TempDir()
		_, dataset := s.AddSource("Text", "a.txt", "hello")
		ticket, path := s.readTicket(t, dataset.Files[0].UID), filepath.Join(dir, "out")
		_, err := s.files.Check(t.Context())
		require.NoError(t, err)
		for _, bad := range []string{ticket, "canary"} {
			err := s.files.Download(t.Context(), bad, path, 6)
			require.Error(t, err)
			assert.False(t, soa.Transient(err), "%v", err)
			assert.NotContains(t, err.Error(), bad)
		}
		s.SetFaults(tcmock.Faults{CutTransfers: 1})
		err = s.files.Download(t.Context(), ticket, path, 5)
		require.ErrorIs(t, err, soa.ErrAway)
		assert.NotContains(t, err.Error(), "ticket=")
		left, _ := os.ReadDir(dir)
		assert.Empty(t, left)
		s.SetFaults(tcmock.Faults{})
		assert.NoError(t, s.files.Download(t.Context(), ticket, path, 5))
	}
}

func TestRegularFilesAndTheGatewaysLimit(t *testing.T) {
	t.Parallel()
	s := start(t, tcmock.Options{Switches: tcmock.Switches{Gateway: true, UploadLimit: 4096}})
	tickets, err := s.tc.Files.RegularTickets(t.Context(), soa.RegularFile{Name: "task.log"})
	require.NoError(t, err)
	err = s.files.Upload(t.Context(), tickets[0].Ticket, write(t, strings.Repeat("x", 8192)))
	require.ErrorContains(t, err, "larger than the gateway")
	assert.False(t, soa.Transient(err))
	require.NoError(t, s.files.Upload(t.Context(), tickets[0].Ticket, write(t, "log")))
	files, err := s.tc.Files.CommitRegular(t.Context(), soa.RegularFile{Name: "task.log", Ticket: tickets[0].Ticket})
	require.NoError(t, err)
	assert.Equal(t, []string{"3"}, s.Property(files[0].Object.UID, "byte_size"))
}

func TestRollBack(t *testing.T) {
	t.Parallel()
	for gateway, left := range map[bool]int{false: 0, true: 1} {
		s := start(t, tcmock.Options{Switches: tcmock.Switches{Gateway: gateway}})
		tickets, err := s.tc.Files.RegularTickets(t.Context(), soa.RegularFile{Name: "task.log"})
		require.NoError(t, err)
		require.NoError(t, s.files.RollBack(t.Context(), tickets[0].Ticket), "nothing is uploaded yet")
		require.NoError(t, s.files.Upload(t.Context(), tickets[0].Ticket, write(t, "log")))
		require.Equal(t, 1, s.Uncommitted())
		require.NoError(t, s.files.RollBack(t.Context(), tickets[0].Ticket))
		assert.Equal(t, left, s.Uncommitted())
	}
}

func TestWhichRefusalsAreAnOutage(t *testing.T) {
	t.Parallel()
	s := start(t, tcmock.Options{})
	for _, c := range []struct {
		status int
		code   string
		away   bool
	}{{503, "-8999", true}, {503, "-9000", false}, {407, "", true}} {
		fsc := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-FSC-ERROR-CODE", c.code)
			w.WriteHeader(c.status)
		}))
		s.SetPreference(bootstrapPreference, fsc.URL)
		err := New(s.files.pool).Download(t.Context(), "ticket", filepath.Join(t.TempDir(), "out"), 5)
		fsc.Close()
		require.ErrorContains(t, err, c.code)
		assert.Equal(t, c.away, soa.Transient(err), "%v", err)
	}
}

func TestStalledTransferEnds(t *testing.T) {
	t.Parallel()
	s := start(t, tcmock.Options{})
	_, dataset := s.AddSource("Text", "a.txt", "hello")
	s.files.stall = 20 * time.Millisecond
	defer s.Hold(tcmock.Hold{Operation: tcmock.Download, All: true}).Release()
	err := s.files.Download(t.Context(), s.readTicket(t, dataset.Files[0].UID), filepath.Join(t.TempDir(), "out"), 5)
	assert.ErrorIs(t, err, soa.ErrAway)
	assert.ErrorContains(t, err, "no progress")
}

func TestManyTransfersShareConnectionsAndPassADeadFSC(t *testing.T) {
	t.Parallel()
	var connections atomic.Int32
	fsc := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }))
	fsc.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	fsc.Start()
	defer fsc.Close()
	dead := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer dead.Close()
	s, path := start(t, tcmock.Options{}), filepath.Join(t.TempDir(), "out")
	s.SetPreference(bootstrapPreference, dead.URL+", "+fsc.URL)
	var transfers sync.WaitGroup
	for i := range 600 {
		transfers.Go(func() { assert.NoError(t, s.files.Download(t.Context(), "ticket", path+string(rune(0x4e00+i)), 5)) })
	}
	transfers.Wait()
	assert.Less(t, int(connections.Load()), 300)
	assert.Equal(t, 1, s.Stats().Calls["getPreferences"])
}

// Not parallel: it counts the whole process's allocations, the mock's too.
func TestFilesAreNotHeldInMemory(t *testing.T) {
	const size = 32 << 20
	s, path := start(t, tcmock.Options{}), write(t, "")
	require.NoError(t, os.Truncate(path, size))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s.roundTrip(t, path, path+".back", size, func(string) {})
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size/4))
}

func BenchmarkRoundTrip(b *testing.B) {
	for name, size := range map[string]int64{"10KiB": 10 << 10, "64MiB": 64 << 20} {
		b.Run(name, func(b *testing.B) {
			s, path := start(b, tcmock.Options{}), write(b, "")
			require.NoError(b, os.Truncate(path, size))
			b.SetBytes(2 * size)
			b.ReportAllocs()
			for b.Loop() {
				s.roundTrip(b, path, path+".back", size, func(string) {})
			}
		})
	}
}
