package record

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/client"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

var (
	upper = request.Service{Provider: "ACME", Name: "upper"}
	life  = []request.State{request.Initial, request.Preparing, request.Scheduled, request.Translating, request.Loading, request.Complete}
	begun = time.Now().Add(-time.Minute).Truncate(time.Second)
)

func open(t testing.TB, path string) (r *Record, stop func()) {
	r = New(Options{Path: path, ProxyUser: "dcproxy", Log: slog.New(slog.DiscardHandler)})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	<-r.loaded
	return r, stop
}

// sample gives the nth request, having spent a second in each of the states.
func sample(n int, states ...request.State) request.Request {
	r := request.Request{
		UID: fmt.Sprintf("uid%011d", n), TaskID: fmt.Sprintf("Utask%014d", n), Service: upper, Owner: "alice", Priority: 2, Created: begun,
		PrimaryNames: []string{fmt.Sprint("Bracket ", n)}, Primary: []soa.Ref{{UID: "source", Type: "Text"}}, Args: map[string]string{"mode": "fine"},
	}
	for i, state := range states {
		r.State, r.History = state, append(r.History, request.Change{State: state, Time: begun.Add(time.Duration(i) * time.Second)})
	}
	return r
}

func (r *Record) all() map[string]request.State {
	states := map[string]request.State{}
	page, _ := r.Find(Filter{}, 0, Limit)
	for _, s := range page {
		states[s.TaskID] = s.State
	}
	return states
}

func TestASlowReadingNeverReplacesALaterOne(t *testing.T) {
	t.Parallel()
	r, _ := open(t, filepath.Join(t.TempDir(), "record"))
	for range 2 { // within one batch, and across two
		r.Take(sample(1, life...), sample(1, life[:2]...))
		assert.Equal(t, request.Complete, r.all()[sample(1).TaskID])
		r.Take(sample(1, life[:1]...))
	}
	r.Take(sample(1, append(life[:6:6], request.Initial)...))
	assert.Equal(t, request.Initial, r.all()[sample(1).TaskID], "a resubmit is later")

	var sum Point
	for _, p := range r.Trend(time.Minute, 5) {
		sum.Add(p)
	}
	assert.Equal(t, []int{1, 1}, []int{sum.Succeeded, sum.Unclaimed})
	assert.InDelta(t, 5, sum.Spent.Total(), 0.01)
}

func TestTheJournalSurvivesCompactionAndATornWrite(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "record")
	r, stop := open(t, path)
	for steps := range life {
		r.Take(sample(1, life[:steps+1]...), sample(2, life[:steps+1]...), sample(3, request.Initial))
		r.flush()
	}
	before, _ := os.Stat(path)
	r.writing.Lock()
	require.NoError(t, r.compact())
	r.writing.Unlock()
	after, _ := os.Stat(path)
	assert.Less(t, after.Size(), before.Size()/3)
	r.Drop(sample(2).UID)
	want := r.all()
	stop()

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, append(text, "damaged\n"+`{"uid":"torn"`...), 0o600))
	for n := range 2 {
		r, stop = open(t, path)
		assert.Equal(t, want, r.all())
		d, found := r.Get(sample(1).TaskID)
		assert.True(t, found)
		assert.Equal(t, "fine", d.Request.Args["mode"])
		r.Take(sample(10+n, request.Initial))
		want[sample(10+n).TaskID] = request.Initial
		stop()
	}

	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(text), "format 1", "format 2", 1)), 0o600))
	r, _ = open(t, path)
	assert.Empty(t, r.all(), "another format is started afresh")
}

func TestListsAreNewestFirstWhateverTheOrderOfNews(t *testing.T) {
	t.Parallel()
	r, _ := open(t, filepath.Join(t.TempDir(), "record"))
	random, steps := rand.New(rand.NewPCG(1, 2)), map[int]int{}
	for range 1000 {
		n := random.IntN(40)
		if steps[n] = min(steps[n]+1, len(life)); random.IntN(3) == 0 {
			delete(steps, n)
			r.Drop(sample(n).UID)
		} else {
			req := sample(n, life[:steps[n]]...)
			req.Created = begun.Add(-time.Duration(n) * time.Second)
			r.Take(req)
		}
		if r.flush(); random.IntN(20) == 0 {
			page, total := r.Find(Filter{}, 0, Limit)
			require.Len(t, steps, total)
			for i, n := range slices.Sorted(maps.Keys(steps)) {
				require.Equal(t, []any{sample(n).UID, life[steps[n]-1]}, []any{page[i].UID, page[i].State})
			}
		}
	}
}

func TestASuccessorIsListedUnderItsRequester(t *testing.T) {
	t.Parallel()
	r, _ := open(t, filepath.Join(t.TempDir(), "record"))
	successor := sample(1, request.Initial)
	successor.Owner, successor.Args["tcdispatch.owner"] = "dcproxy", "alice"
	r.Take(successor)
	_, total := r.Find(Filter{Owner: "alice"}, 0, 1)
	assert.Equal(t, 1, total)
}

func TestListsGoOnWithoutTheJournal(t *testing.T) {
	t.Parallel()
	r, _ := open(t, t.TempDir())
	r.Take(sample(1, life...))
	d, found := r.Get(sample(1).UID)
	assert.True(t, found)
	assert.Equal(t, request.Complete, d.Request.State)
}

func TestPastTheLimitTheEndedLeaveFirst(t *testing.T) {
	t.Parallel()
	r, _ := open(t, filepath.Join(t.TempDir(), "record"))
	r.limit = 100
	r.Take(sample(0, request.Initial))
	for n := 1; n <= 250; n++ {
		r.Take(sample(n, life...))
		r.flush()
	}
	all := r.all()
	assert.LessOrEqual(t, len(all), 100)
	assert.Contains(t, all, sample(0).TaskID)
	assert.Contains(t, all, sample(250).TaskID)
	assert.NotContains(t, all, sample(1).TaskID)
	assert.True(t, r.Coverage().Partial)
	_, counts := r.Counts()
	assert.Equal(t, len(all), counts.In())
}

func TestTheCensusCatchesUpInBoundedCalls(t *testing.T) {
	t.Parallel()
	tc := tcmock.Start(t, tcmock.Options{})
	pool, err := soa.NewPool(soa.Config{URL: tc.URL, User: "dcproxy", Password: func() (string, error) { return "dcproxy", nil }})
	require.NoError(t, err)
	defer pool.Close()
	r, _ := open(t, filepath.Join(t.TempDir(), "record"))
	c := &census{Record: r, store: request.Store{TC: soa.New(pool)}}
	pass := func() {
		c.nextLive, c.nextEnded = time.Time{}, time.Time{}
		before := tc.Stats().Calls
		require.NoError(t, c.pass(t.Context(), 10))
		after := tc.Stats().Calls
		assert.LessOrEqual(t, after["loadObjects"]+after["queryDispatcherRequests"]-before["loadObjects"]-before["queryDispatcherRequests"], 2)
	}
	truth := func() map[string]request.State {
		states := map[string]request.State{}
		for _, req := range tc.Requests() {
			states[req.TaskID] = request.StateOf(req.State)
		}
		return states
	}
	var made []tcmock.Request
	for n := range 25 {
		if made = append(made, tc.CreateRequest(tcmock.Request{Provider: "ACME", Service: "upper"})); n < 5 {
			tc.UpdateRequest(made[n].UID, "", "COMPLETE", nil)
		}
	}

	pass()
	_, counts := r.Counts()
	assert.Equal(t, 15, r.Coverage().Unread)
	assert.Equal(t, []int{20, 5}, []int{counts[request.Initial], counts[request.Complete]}, "the unread are counted")
	pass()
	pass()
	assert.Equal(t, truth(), r.all())

	tc.Delete(made[0].UID)
	tc.UpdateRequest(made[1].UID, "", "INITIAL", nil)
	tc.Delete(made[10].UID)
	tc.UpdateRequest(made[11].UID, "", "SCHEDULING", nil)
	tc.UpdateRequest(made[12].UID, "", "CANCELLED", nil)
	for range 2 { // listed, and not yet read
		c.nextEnded = time.Now().Add(time.Hour)
		require.NoError(t, c.list(t.Context()))
		_, counts = r.Counts()
		assert.Equal(t, []int{18, 1, 4}, []int{counts[request.Initial], counts[request.Scheduled], r.Coverage().Unread})
		lines := r.Lines(time.Now().Add(time.Minute))
		require.Len(t, lines, 1)
		assert.Equal(t, 17, lines[0].Count, "a request that has moved on is not waiting")
	}
	pass()
	assert.Equal(t, truth(), r.all())
	assert.Zero(t, r.Coverage().Unread)

	tc.SetFaults(tcmock.Faults{PoolExhausted: true})
	c.nextLive = time.Time{}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	require.Error(t, c.pass(ctx, 10))
	assert.Equal(t, truth(), r.all(), "an outage empties no list")
}

// BenchmarkALife is what one request costs the client: its seven events, and its line in the journal.
func BenchmarkALife(b *testing.B) {
	r, _ := open(b, filepath.Join(b.TempDir(), "record"))
	whole := sample(0, life...)
	b.ReportAllocs()
	for n := 0; b.Loop(); n++ {
		req := whole
		req.UID = fmt.Sprint("uid", n)
		for steps := range 7 {
			req.History = whole.History[:max(steps, 1)]
			req.State = req.History[len(req.History)-1].State
			r.Observe(client.Event{Request: req, Changed: steps > 1})
		}
		if n%500 == 0 {
			r.flush()
		}
	}
}
