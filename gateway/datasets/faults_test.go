package datasets_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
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

// fromEachStart runs try for a source that has no result yet, an earlier one of ours, and one of Dispatcher's.
func fromEachStart(t *testing.T, try func(t *testing.T, start func() *site, replacing bool)) {
	t.Parallel()
	for _, result := range []string{"none", "ours", "Dispatcher's"} {
		t.Run(result, func(t *testing.T) {
			t.Parallel()
			shared := newSite(t, tcmock.Options{})
			try(t, func() *site {
				s := shared.another()
				switch result {
				case "ours":
					require.NoError(t, s.store(s.set(earlier)))
					s.changeSource()
				case "Dispatcher's":
					d := tcmock.Dataset{Name: "a.txt", Relation: rendering}
					for name, content := range earlier {
						d.Files = append(d.Files, tcmock.File{Name: name, Content: content})
					}
					s.AddDataset(s.revision, d)
				}
				return s
			}, result != "none")
		})
	}
}

func TestLostReplyAtAnyCall(t *testing.T) {
	fromEachStart(t, func(t *testing.T, start func() *site, _ bool) {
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
	fromEachStart(t, func(t *testing.T, start func() *site, replacing bool) {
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
				require.Contains(t, s.renderings(), earlier)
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
	fromEachStart(t, func(t *testing.T, start func() *site, _ bool) {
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
	fromEachStart(t, func(t *testing.T, start func() *site, replacing bool) {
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
			require.Zero(t, s.Uncommitted(), seen.calls)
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
	fromEachStart(t, func(t *testing.T, start func() *site, _ bool) {
		s := start()
		set, want := s.set(stale), s.renderings()
		s.changeSource()
		err := s.store(set)
		require.ErrorIs(t, err, datasets.ErrSourceChanged)
		require.NotErrorIs(t, err, datasets.ErrUndone)
		assert.Equal(t, want, s.renderings())
		assert.Zero(t, s.Uncommitted())
	})
}

// race has the sets' loads take turns, call by call, in a seeded order, until each has succeeded.
func (s *site) race(seed uint64, sets ...datasets.Set) {
	var turns []chan struct{}
	paused := make(chan bool) // false once the load has ended
	for _, set := range sets {
		turn := make(chan struct{})
		tc, _ := s.tap(func(_ int, _ string, send func() error) error {
			paused <- true
			<-turn
			return send()
		})
		go func() {
			var err error
			for err = soa.ErrAway; soa.Transient(err); {
				err = s.storeBy(s.t.Context(), tc, set)
			}
			assert.NoError(s.t, err, "seed %d", seed)
			paused <- false
		}()
		<-paused
		turns = append(turns, turn)
	}
	for random := rand.New(rand.NewPCG(seed, 0)); len(turns) > 0; {
		i := random.IntN(len(turns))
		if turns[i] <- struct{}{}; !<-paused {
			turns = slices.Delete(turns, i, i+1)
		}
	}
}

// twins gives loads of two sources of one name, whose results would both replace the one that Dispatcher made.
func (s *site) twins() (first, second datasets.Set) {
	s.AddDataset(s.revision, tcmock.Dataset{Name: "a.txt", Relation: rendering, Files: []tcmock.File{{Name: "a.txt", Content: "Dispatcher's"}}})
	first = s.set(texts{"a.txt": "1"})
	s.source = s.AddDataset(s.revision, tcmock.Dataset{Name: "a.txt", Files: []tcmock.File{{Name: "a.txt"}}})
	return first, s.set(texts{"a.txt": "2"})
}

func TestRacingTwinsEachKeepTheirResult(t *testing.T) {
	t.Parallel()
	shared := newSite(t, tcmock.Options{})
	var races sync.WaitGroup
	for seed := range uint64(30) {
		s := shared.another()
		first, second := s.twins()
		races.Go(func() {
			s.race(seed, first, second)
			// Dispatcher's stays if one load stood still for as long as the other would wait.
			found := slices.DeleteFunc(s.renderings(), func(files texts) bool { return files["a.txt"] == "Dispatcher's" })
			assert.ElementsMatch(t, []texts{{"a.txt": "1"}, {"a.txt": "2"}}, found, "seed %d", seed)
		})
	}
	races.Wait()
}

func TestTwinLoadsAtAnyCallOfTheOther(t *testing.T) {
	t.Parallel()
	shared := newSite(t, tcmock.Options{})
	for _, dies := range []bool{false, true} {
		atEachCall(t, func(at int) []string {
			s := shared.another()
			first, second := s.twins()
			tc, seen := s.tap(func(n int, _ string, send func() error) error {
				if n == at {
					require.NoError(t, s.store(second))
				}
				if n >= at && dies {
					return errors.New("dead")
				}
				return send()
			})
			if s.storeBy(t.Context(), tc, first) != nil {
				require.True(t, dies)
				require.NoError(t, s.store(first))
			}
			if len(seen.calls) >= at {
				require.ElementsMatch(t, []texts{{"a.txt": "1"}, {"a.txt": "2"}}, s.renderings(), seen.calls)
			}
			return seen.calls
		})
	}
}

func TestStaleFileOfALoadThatDiedIsNotCurrent(t *testing.T) {
	fromEachStart(t, func(t *testing.T, start func() *site, _ bool) {
		s := start()
		old, fresh, dead := s.set(texts{"1": "bad"}), datasets.Set{}, false
		current := func() bool {
			current, err := datasets.Current(t.Context(), s.tc, fresh.Basis.Query, fresh.Sources, nil)
			require.NoError(t, err)
			return current
		}
		tc, _ := s.tap(func(_ int, operation string, send func() error) error {
			if dead {
				return errors.New("dead")
			}
			if dead = operation == "commitDatasetFiles"; dead {
				s.changeSource()
				fresh = s.set(texts{"1": "new"})
				require.NoError(t, s.store(fresh))
				require.True(t, current())
			}
			return send()
		})
		require.Error(t, s.storeBy(t.Context(), tc, old))
		require.Equal(t, []texts{{"1": "bad"}}, s.renderings())
		require.False(t, current(), "or a site that does not update results would keep it for ever")
		require.NoError(t, s.store(fresh))
		assert.Equal(t, []texts{{"1": "new"}}, s.renderings())
		assert.True(t, current())
	})
}

func TestRacingLoadsEndWithOneResult(t *testing.T) {
	fromEachStart(t, func(t *testing.T, start func() *site, _ bool) {
		for seed := range uint64(20) {
			s := start()
			s.race(seed, s.set(texts{"shared": "a", "a": "a"}), s.set(texts{"shared": "bb", "bb": "bb"}), s.set(texts{"shared": "ccc", "ccc": "ccc"}))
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
