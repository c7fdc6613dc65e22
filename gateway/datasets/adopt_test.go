package datasets_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

// migrated gives a new source, and the result that Dispatcher made of it.
func (s *site) migrated() (*site, tcmock.Dataset) {
	s = s.another()
	return s, s.AddDataset(s.revision, tcmock.Dataset{Name: "a.txt", Relation: rendering, Files: []tcmock.File{{Name: "old.txt", Content: "Dispatcher's"}}})
}

func TestFirstLoadOverDispatchersResult(t *testing.T) {
	t.Parallel()
	s, theirs := newSite(t, tcmock.Options{Switches: tcmock.Switches{StringLimits: true}}).migrated()
	before, set := len(s.Datasets()), s.set(newest)
	set.Basis.Query.Service.Name = strings.Repeat("x", 140-len("ACME/"))
	tc, seen := s.tap(func(_ int, _ string, send func() error) error { return send() })
	require.NoError(t, s.storeBy(t.Context(), tc, set))

	assert.Equal(t, []texts{newest}, s.renderings())
	assert.Equal(t, theirs.Version+1, s.Dataset(theirs.UID).Version)
	assert.Len(t, s.Datasets(), before, "the bid is gone")
	assert.Equal(t, []string{"expandGRMRelationsForSecondary", "createDatasets", "loadObjects", "getDatasetWriteTickets", "loadObjects",
		"commitDatasetFiles", "loadObjects", "removeNamedReferenceFromDataset", "setProperties", "deleteRelations", "deleteObjects"}, seen.calls)
}

func TestBidNeverStopsAReplacement(t *testing.T) {
	t.Parallel()
	shared := newSite(t, tcmock.Options{})
	for name, shut := range map[string]func(s *site){
		"protected":   func(s *site) { s.Protect(s.revision, true) },
		"checked out": func(s *site) { s.CheckOut(s.revision, "alice") },
	} {
		for operation, left := range map[string]int{"createDatasets": 0, "commitDatasetFiles": 1} {
			t.Run("the revision is "+name+" before "+operation, func(t *testing.T) {
				s, _ := shared.migrated()
				require.NoError(t, s.storeBy(t.Context(), s.before(operation, func() { shut(s) }), s.set(earlier)))
				require.NoError(t, s.store(s.set(newest)))
				assert.Equal(t, []texts{newest, {}}[:1+left], s.renderings())

				s.Protect(s.revision, false)
				s.CheckOut(s.revision, "")
				require.NoError(t, s.store(s.set(newest)))
				assert.Equal(t, []texts{newest}, s.renderings())
			})
		}
	}
}

func TestNamesakesUnderAClosedRevisionNeverShareAResult(t *testing.T) {
	t.Parallel()
	shared := newSite(t, tcmock.Options{})
	for _, firstIsLower := range []bool{true, false} {
		s, _ := shared.migrated()
		uids := []string{s.source.UID, s.AddDataset(s.revision, tcmock.Dataset{Name: "a.txt", Files: []tcmock.File{{Name: "b.txt", Content: "b"}}}).UID}
		slices.Sort(uids)
		s.Protect(s.revision, true)
		lower, higher := s.claim(uids[0]), s.claim(uids[1])
		lower.Results, higher.Results = []datasets.Result{s.result(lower.Sources[0], newest)}, []datasets.Result{s.result(higher.Sources[0], earlier)}

		// One load runs whole just before the other commits.
		var lowerErr, higherErr error
		if firstIsLower {
			lowerErr = s.storeBy(t.Context(), s.before("commitDatasetFiles", func() { higherErr = s.store(higher) }), lower)
		} else {
			higherErr = s.storeBy(t.Context(), s.before("createDatasets", func() { lowerErr = s.store(lower) }), higher)
		}
		require.NoError(t, lowerErr)
		require.ErrorContains(t, higherErr, `the Text dataset "a.txt"`)
		assert.Equal(t, []texts{newest}, s.renderings())
	}
}

func TestResultThatMayNotBeReplacedGetsNoBid(t *testing.T) {
	t.Parallel()
	s, theirs := newSite(t, tcmock.Options{}).migrated()
	s.Protect(theirs.UID, true)
	before := len(s.Datasets())
	require.ErrorContains(t, s.store(s.set(newest)), `the Text dataset "a.txt"`)
	assert.Equal(t, []texts{{"old.txt": "Dispatcher's"}}, s.renderings())
	assert.Len(t, s.Datasets(), before)
}

func TestSourceThatAStepMadeItselfIsNeverCurrentOnceChanged(t *testing.T) {
	t.Parallel()
	s := newSite(t, tcmock.Options{})
	set := s.set(newest)
	set.Results[0].Source = datasets.Source{Dataset: set.Sources[0].Dataset}
	require.NoError(t, s.store(set))
	s.changeSource()
	current, err := datasets.Current(t.Context(), s.tc, set.Basis.Query, []datasets.Source{{Dataset: s.claim().Sources[0].Dataset}}, nil)
	require.NoError(t, err)
	assert.False(t, current)
}
