package datasets_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

var (
	earlier = texts{"1": "old", "2": "old", "3": "old"}
	stale   = texts{"1": "bad", "2": "bad", "4": "bad"}
	newest  = texts{"1": "new", "2": "new"}
)

// fromBothStarts runs try for a source that has no result yet, and for one that has an earlier result.
func fromBothStarts(t *testing.T, try func(t *testing.T, start func() *site, replacing bool)) {
	t.Parallel()
	for _, replacing := range []bool{false, true} {
		t.Run(fmt.Sprint("replacing=", replacing), func(t *testing.T) {
			t.Parallel()
			shared := newSite(t, tcmock.Options{})
			try(t, func() *site {
				s := shared.another()
				if replacing {
					require.NoError(t, s.store(s.set(earlier)))
					s.changeSource()
				}
				return s
			}, replacing)
		})
	}
}

func TestLostReplyAtAnyCall(t *testing.T) {
	fromBothStarts(t, func(t *testing.T, start func() *site, _ bool) {
		for _, tookEffect := range []bool{true, false} {
			atEachCall(t, func(at int) []string {
				s := start()
				s.Release(s.source.UID, "Released")
				set := s.set(newest)
				set.Inherit = datasets.Inheritance{Owner: true, Statuses: []string{"Released"}}
				tc, seen := s.tap(func(n int, _ string, send func() error) error {
					if n != at {
						return send()
					}
					if tookEffect {
						require.NoError(t, send())
					}
					return soa.ErrOutcomeUnknown
				})
				if err := s.storeBy(t.Context(), tc, set); err != nil {
					require.True(t, soa.Transient(err), "%v: %v", seen.calls, err)
					require.NoError(t, s.store(set))
				}
				require.Equal(t, []texts{newest}, s.renderings(), seen.calls)
				d := s.Related(s.revision, rendering)[0]
				require.Equal(t, []string{"alice", "Released"}, append([]string{d.Owner}, d.Statuses...), seen.calls)
				require.Contains(t, d.Description, set.Basis.Fingerprint)
				return seen.calls
			})
		}
	})
}

func TestDeathAtAnyCall(t *testing.T) {
	fromBothStarts(t, func(t *testing.T, start func() *site, replacing bool) {
		atEachCall(t, func(at int) []string {
			s := start()
			set := s.set(newest)
			var committed bool
			tc, seen := s.tap(func(n int, operation string, send func() error) error {
				if n >= at {
					return errors.New("dead")
				}
				committed = committed || operation == "commitDatasetFiles"
				return send()
			})
			_ = s.storeBy(t.Context(), tc, set)
			if replacing && !committed {
				require.Equal(t, []texts{earlier}, s.renderings())
			}
			if current, err := datasets.Current(t.Context(), s.tc, set.Basis.Query, set.Sources, nil); assert.NoError(t, err) && current {
				require.Equal(t, []texts{newest}, s.renderings(), "only a whole result is current")
			}
			require.NoError(t, s.store(set))
			require.Equal(t, []texts{newest}, s.renderings(), seen.calls)
			return seen.calls
		})
	})
}

func TestStaleWriterWakingAtAnyCall(t *testing.T) {
	fromBothStarts(t, func(t *testing.T, start func() *site, _ bool) {
		var undone int
		atEachCall(t, func(at int) []string {
			s := start()
			old, fresh := s.set(stale), datasets.Set{}
			tc, seen := s.tap(func(n int, _ string, send func() error) error {
				if n == at {
					s.UpdateRequest(old.Basis.Claim.UID, "", "COMPLETE", nil) // by whoever took it over
					s.changeSource()
					fresh = s.set(texts{"1": "new", "5": "new"})
					require.NoError(t, s.store(fresh))
				}
				return send()
			})
			err := s.storeBy(t.Context(), tc, old)
			if len(seen.calls) < at {
				return seen.calls
			}
			// Whatever else happens, no stale file stays, and the file that only the newer load wrote does.
			all := fmt.Sprint(s.renderings())
			require.NotContains(t, all, "bad", seen.calls)
			require.Contains(t, all, "5:new", seen.calls)
			if errors.Is(err, datasets.ErrUndone) {
				require.ErrorIs(t, err, datasets.ErrSourceChanged)
				undone++
				require.NoError(t, s.store(fresh))
			}
			require.Equal(t, []texts{{"1": "new", "5": "new"}}, s.renderings(), "%v: %v", seen.calls, err)
			return seen.calls
		})
		assert.Positive(t, undone)
	})
}

func TestCancelAtAnyCall(t *testing.T) {
	fromBothStarts(t, func(t *testing.T, start func() *site, replacing bool) {
		atEachCall(t, func(at int) []string {
			s := start()
			set, want := s.set(newest), s.renderings()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			tc, seen := s.tap(func(n int, operation string, send func() error) error {
				if n == at {
					s.UpdateRequest(set.Basis.Claim.UID, "", "CANCELLED", nil)
					cancel()
				}
				if operation == "commitDatasetFiles" {
					require.LessOrEqual(t, n, at, "no commit is begun after a cancel")
					want = []texts{newest}
				}
				return send()
			})
			err := s.storeBy(ctx, tc, set)
			require.NotErrorIs(t, err, datasets.ErrUndone)
			require.Equal(t, want, s.renderings(), seen.calls)
			return seen.calls
		})
	})
}

func TestLostClaimStopsTheCommit(t *testing.T) {
	t.Parallel()
	shared := newSite(t, tcmock.Options{})
	for _, state := range []string{"CANCELLED", "INITIAL", "deleted"} {
		s := shared.another()
		require.NoError(t, s.store(s.set(earlier)))
		set := s.set(newest)
		if state == "deleted" {
			s.Delete(set.Basis.Claim.UID)
		} else {
			s.UpdateRequest(set.Basis.Claim.UID, "", state, nil)
		}
		require.ErrorIs(t, s.store(set), request.ErrNotOurs, state)
		assert.Equal(t, []texts{earlier}, s.renderings())
		s.changeSource()
		require.ErrorIs(t, set.Basis.Check(t.Context(), s.tc), datasets.ErrSourceChanged, "a changed source wins")
	}
}

func TestSourceChangedDuringTranslationLeavesWhatWasThere(t *testing.T) {
	fromBothStarts(t, func(t *testing.T, start func() *site, _ bool) {
		s := start()
		set, want := s.set(stale), s.renderings()
		s.changeSource()
		err := s.store(set)
		require.ErrorIs(t, err, datasets.ErrSourceChanged)
		require.NotErrorIs(t, err, datasets.ErrUndone)
		assert.Equal(t, want, s.renderings())
	})
}

// Three loads take turns, call by call, in a seeded order.
func TestRacingLoadsEndWithOneResult(t *testing.T) {
	fromBothStarts(t, func(t *testing.T, start func() *site, _ bool) {
		for seed := range uint64(20) {
			s, random := start(), rand.New(rand.NewPCG(seed, 0))
			type load struct {
				turn chan struct{}
				err  error
			}
			var live, all []*load
			paused := make(chan bool) // false once the load has ended
			for _, name := range []string{"a", "bb", "ccc"} {
				l, set := &load{turn: make(chan struct{})}, s.set(texts{"shared": name, name: name})
				tc, _ := s.tap(func(_ int, _ string, send func() error) error {
					paused <- true
					<-l.turn
					return send()
				})
				go func() {
					for l.err = soa.ErrAway; soa.Transient(l.err); {
						l.err = s.storeBy(t.Context(), tc, set)
					}
					paused <- false
				}()
				<-paused
				live, all = append(live, l), append(all, l)
			}
			for len(live) > 0 {
				i := random.IntN(len(live))
				if live[i].turn <- struct{}{}; !<-paused {
					live = append(live[:i], live[i+1:]...)
				}
			}
			for _, l := range all {
				require.NoError(t, l.err, "seed %d", seed)
			}
			found := s.renderings()
			require.Len(t, found, 1, "seed %d", seed)
			winner := found[0]["shared"]
			require.Equal(t, texts{"shared": winner, winner: winner}, found[0], "seed %d", seed)
		}
	})
}

func TestFaultsOnTheWire(t *testing.T) {
	t.Parallel()
	for name, faults := range map[string]tcmock.Faults{
		"create":  {DropReplies: 1, Operations: []string{"createDatasets"}},
		"commit":  {DropReplies: 1, Operations: []string{"commitDatasetFiles"}},
		"late":    {LateCalls: 1, Operations: []string{"createDatasets"}},
		"upload":  {FalseSuccesses: 1, Operations: []string{tcmock.Upload}},
		"gateway": {FalseSuccesses: 1, Operations: []string{tcmock.Upload}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, tcmock.Options{Switches: tcmock.Switches{Gateway: strings.HasPrefix(name, "gateway")}})
			set := s.set(newest)
			faults.Times = 1
			s.SetFaults(faults)
			err := s.store(set)
			if soa.Transient(err) {
				err = s.store(set)
			}
			require.NoError(t, err)
			assert.Equal(t, 1, s.Stats().Faults)
			assert.Equal(t, []texts{newest}, s.renderings())
		})
	}
}
