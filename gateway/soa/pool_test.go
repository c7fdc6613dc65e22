package soa

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

var switches = map[string]tcmock.Switches{
	"default":          {},
	"status 401":       {ExceptionStatus: 401, LostClaim: tcmock.LostAsException},
	"status 500":       {ExceptionStatus: 500, FailWholeCall: true},
	"xml":              {ExceptionBody: "xml", LostClaim: tcmock.LostAsException, FailWholeCall: true},
	"html":             {ExceptionBody: "html"},
	"partial error":    {LostClaim: tcmock.LostAsPartialError, SvcData: true},
	"missing output":   {LostClaim: tcmock.LostAsMissingOutput, OmitEmptyArrays: true},
	"loser writes":     {LoserWritesArguments: true, ShuffleQueries: true, HideFutureRequests: true},
	"stale cache":      {StaleCache: true, DollarUIDs: true},
	"active workspace": {Gateway: true},
}

func TestMergedCallsGetTheirOwnResultsUnderEverySwitch(t *testing.T) {
	t.Parallel()
	for name, w := range switches {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, mock := t.Context(), tcmock.Start(t, tcmock.Options{Switches: w})
			pool, tc := connect(t, mock.URL)
			requests := newRequests(mock, 8)
			const gone, taken = 3, 5
			mock.Delete(requests[gone].UID)

			together(t, mock, pool, len(requests), func(i int) {
				data, err := tc.Data.Load(ctx, requestPolicy, requests[i].UID)
				var request Object
				if err == nil {
					request, err = data.Get(requests[i].UID)
				}
				if i == gone {
					assert.ErrorIs(t, err, ErrNotFound)
				} else if assert.NoError(t, err) {
					assert.Empty(t, data.PartialErrors)
					assert.Len(t, data.Objects, 2, "the request and its source, and nobody else's")
					assert.Equal(t, "a.txt", data.Follow(request, "primaryObjects")[0].String("object_name"))
				}
			})
			if !w.FailWholeCall {
				assert.Equal(t, 1, mock.Stats().Calls["loadObjects"])
			}

			mock.UpdateRequest(requests[taken].UID, "", "CANCELLED", nil)
			mock.SetFaults(tcmock.Faults{ExpireSessions: true})
			together(t, mock, pool, len(requests), func(i int) {
				claim := RequestUpdate{Request: requests[i], From: "INITIAL", To: "PREPARING"}
				results, err := tc.Dispatcher.Update(ctx, requestPolicy, claim)
				if errors.Is(err, ErrOutcomeUnknown) {
					if mock.Request(requests[i].UID).State == "PREPARING" {
						return
					}
					results, err = tc.Dispatcher.Update(ctx, requestPolicy, claim)
				}
				if err == nil {
					err = results[0].Err
				}
				if i == gone {
					assert.Error(t, err)
					assert.False(t, Transient(err), "a bad input gets its own error by the second try: %v", err)
				} else if assert.NoError(t, err) && assert.Equal(t, i != taken, results[0].Updated) && i != taken {
					assert.Equal(t, "PREPARING", results[0].Request.String("currentState"))
				}
			})

			states, want := []string{"PREPARING", "INITIAL", "CANCELLED"}, []int{6, 0, 1}
			together(t, mock, pool, len(states), func(i int) {
				found, err := tc.Dispatcher.Query(ctx, requestPolicy, RequestQuery{States: states[i : i+1]})
				if assert.NoError(t, err) && assert.Len(t, found[0].Requests, want[i]) {
					for _, r := range found[0].Requests {
						assert.Equal(t, states[i], found[0].Data.Objects[r.UID].String("currentState"))
					}
				}
			})
			require.NoError(t, pool.Close())
			assert.Zero(t, mock.Stats().Servers)
		})
	}
}

func TestMergedCreationsGoToTheirOwnCallers(t *testing.T) {
	t.Parallel()
	ctx, mock := t.Context(), tcmock.Start(t, tcmock.Options{})
	pool, tc := connect(t, mock.URL)
	revision := Ref(mock.AddItem("").Revision)
	together(t, mock, pool, 12, func(i int) {
		name := fmt.Sprint("name", i)
		if i%2 == 0 {
			request := NewRequest{Provider: "ACME", Service: "upper", Priority: 2, Type: name}
			if i == 4 {
				request.Provider = ""
			}
			created, err := tc.Dispatcher.Create(ctx, requestPolicy, request)
			if assert.NoError(t, err) && assert.Equal(t, i == 4, created[0].Err != nil) && i != 4 {
				assert.Equal(t, name, mock.Request(created[0].Object.UID).Type)
			}
			return
		}
		dataset := NewDataset{Name: name, Type: "Text", Container: revision, Relation: "IMAN_Rendering", Files: []DatasetFile{{Name: "a.txt", Reference: "Text"}}}
		if i == 5 {
			dataset.Type = "NoSuchType"
		}
		created, err := tc.Data.CreateDatasets(ctx, requestPolicy, dataset)
		if assert.NoError(t, err) && assert.Equal(t, i == 5, created[0].Err != nil) && i != 5 {
			assert.Equal(t, name, created[0].Dataset.String("object_name"))
			assert.NotEmpty(t, created[0].Upload.Files[0].Ticket)
		}
	})
	assert.Equal(t, 1, mock.Stats().Calls["createDatasets"])
	assert.Equal(t, 1, mock.Stats().Calls["createDispatcherRequest"])
}

func TestBatchesAreCappedAndRepeatNoObject(t *testing.T) {
	t.Parallel()
	ctx, mock := t.Context(), tcmock.Start(t, tcmock.Options{})
	pool, tc := connect(t, mock.URL)
	request := newRequests(mock, 1)[0]
	var wins atomic.Int32
	together(t, mock, pool, maxBatch+6, func(i int) {
		var err error
		switch {
		case i < 2:
			var results []Updated
			if results, err = tc.Dispatcher.Update(ctx, NoProperties, RequestUpdate{Request: request, From: "INITIAL", To: "PREPARING"}); err == nil && results[0].Updated {
				wins.Add(1)
			}
		case i < 5:
			_, err = tc.Data.Load(ctx, NoProperties, request.UID)
		default:
			_, err = tc.Dispatcher.Query(ctx, NoProperties, RequestQuery{Types: []string{"none"}})
		}
		assert.NoError(t, err)
	})
	assert.EqualValues(t, 1, wins.Load())
	assert.Equal(t, Count{Calls: 1, Inputs: 1}, pool.Counts()["loadObjects"])
	assert.Equal(t, Count{Calls: 2, Inputs: maxBatch + 1}, pool.Counts()["queryDispatcherRequests"])
}

func TestLongestLineGoesFirstButNoneStarves(t *testing.T) {
	t.Parallel()
	for age, want := range map[time.Duration]Policy{-time.Hour: "long", (maxBatch + 1) * patience: "short"} {
		q := newQueue()
		for i := range maxBatch + 1 {
			call := Call{Operation: opLoad.name, Policy: "long", Body: fmt.Appendf(nil, `{"uids":["%d"]}`, i)}
			if i == 0 {
				call.Policy = "short"
			}
			w, err := newWaiter(t.Context(), call, true)
			require.NoError(t, err)
			q.add(w)
		}
		short := q.lines[kind{name: opLoad.name, policy: "short"}]
		short.since = short.since.Add(-age)
		assert.Equal(t, want, q.next().policy)
	}
}

func TestLostWriteIsNotResentAndIsOverWhenReported(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		faults  tcmock.Faults
		created int
	}{
		"reply dropped":  {tcmock.Faults{DropReplies: 1}, 1},
		"call dropped":   {tcmock.Faults{DropCalls: 1}, 0},
		"late":           {tcmock.Faults{LateCalls: 1}, 1},
		"pool exhausted": {tcmock.Faults{PoolExhausted: true}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mock := tcmock.Start(t, tcmock.Options{})
			_, tc := connect(t, mock.URL)
			c.faults.Operations = []string{"createDispatcherRequest"}
			mock.SetFaults(c.faults)
			_, err := tc.Dispatcher.Create(t.Context(), NoProperties, NewRequest{Provider: "ACME", Service: "upper", Priority: 2})
			require.ErrorIs(t, err, ErrOutcomeUnknown)
			assert.Len(t, mock.Requests(), c.created)
			assert.Equal(t, 1, mock.Stats().Calls["createDispatcherRequest"])
		})
	}
}

func TestBriefFaultsAreHiddenFromTheCaller(t *testing.T) {
	t.Parallel()
	mock := tcmock.Start(t, tcmock.Options{})
	_, tc := connect(t, mock.URL)
	for _, f := range []tcmock.Faults{{}, {DropReplies: 1, Times: 1}, {DropCalls: 1, Times: 1}, {PoolExhausted: true, Times: 2}, {ReassignServers: true}, {ExpireSessions: true}} {
		mock.SetFaults(f)
		_, err := tc.Session.Info(t.Context(), NoProperties)
		require.NoError(t, err, "%+v", f)
	}
	for _, f := range []tcmock.Faults{{ReassignServers: true}, {ExpireSessions: true}} {
		mock.SetFaults(f)
		_, err := tc.Dispatcher.Create(t.Context(), NoProperties, NewRequest{Provider: "ACME", Service: "upper", Priority: 2})
		require.NoError(t, err, "%+v", f)
	}
	assert.Len(t, mock.Requests(), 2)
}

func TestOutageIsNotHammeredAndWorkResumes(t *testing.T) {
	t.Parallel()
	ctx, mock := t.Context(), tcmock.Start(t, tcmock.Options{})
	pool, tc := connect(t, mock.URL, func(c *Config) { c.Sessions = 4 })
	mock.SetFaults(tcmock.Faults{PoolExhausted: true})
	var callers sync.WaitGroup
	var failures atomic.Int32
	for range 300 {
		callers.Go(func() {
			for {
				_, err := tc.Data.Load(ctx, NoProperties, "any")
				if !Transient(err) {
					assert.NoError(t, err)
					return
				}
				failures.Add(1)
			}
		})
	}
	require.Eventually(t, func() bool { return failures.Load() >= 600 }, patient, often)
	assert.ErrorIs(t, pool.Away(), ErrAway)
	assert.Less(t, mock.Stats().Faults, int(failures.Load())/10)
	mock.SetFaults(tcmock.Faults{})
	callers.Wait()
	assert.NoError(t, pool.Away())
}

func TestSiteCA(t *testing.T) {
	t.Parallel()
	mock := tcmock.Start(t, tcmock.Options{TLS: true})
	_, tc := connect(t, mock.URL)
	_, err := tc.Session.Services(t.Context())
	assert.ErrorContains(t, err, "is not trusted")
	_, tc = connect(t, mock.URL, func(c *Config) { c.CAFile = mock.CAFile })
	_, err = tc.Session.Services(t.Context())
	assert.NoError(t, err)
}

// BenchmarkLife runs many callers through six calls of one input each. "remote" can reach 4,000 inputs a second.
func BenchmarkLife(b *testing.B) {
	for name, options := range map[string]tcmock.Options{"local": {}, "remote": {CallLatency: 20 * time.Millisecond, ObjectLatency: time.Millisecond}} {
		b.Run(name, func(b *testing.B) {
			mock := tcmock.Start(b, options)
			pool, tc := connect(b, mock.URL, func(c *Config) { c.Sessions = 4 })
			requests := newRequests(mock, 400)
			var policies []Policy
			for i := range 6 {
				policies = append(policies, NewPolicy(Type{Name: "DispatcherRequest", Properties: []string{"currentState", "taskID", "priority", "type", "serviceName", "providerName"}[:i+1]}))
			}
			var done atomic.Int64
			var callers sync.WaitGroup
			b.ReportAllocs()
			b.ResetTimer()
			for _, request := range requests {
				callers.Go(func() {
					for step := 0; done.Add(1) <= int64(b.N); step++ {
						_, err := tc.Data.Load(b.Context(), policies[step%len(policies)], request.UID)
						assert.NoError(b, err)
					}
				})
			}
			callers.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "inputs/s")
			b.ReportMetric(float64(b.N)/float64(pool.Counts()["loadObjects"].Calls), "inputs/call")
		})
	}
}
