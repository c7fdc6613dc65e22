package datasets_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

func (s *site) inputs() (n uint64) {
	for operation, count := range s.pool.Counts() {
		if operation != "login" && operation != "getPreferences" {
			n += count.Inputs
		}
	}
	return n
}

func TestFirstResultCostsSixInputs(t *testing.T) {
	t.Parallel()
	s := newSite(t, tcmock.Options{})
	set := s.set(texts{"a.txt": "FIRST"})
	before := s.inputs()
	stored, err := datasets.Store(t.Context(), s.tc, s.files, set)
	require.NoError(t, err)
	assert.EqualValues(t, 6, s.inputs()-before)

	assert.Equal(t, []texts{{"a.txt": "FIRST"}}, s.renderings())
	d := s.Dataset(stored[0].UID)
	assert.Equal(t, "a.txt", d.Name)
	assert.Equal(t, fmt.Sprintf("tcdispatch/1 source=%s fingerprint=%s files=1 service=ACME/upper", s.source.UID, set.Basis.Fingerprint), d.Description)
	assert.Equal(t, d.Files[0].UID, stored[0].Files[0].UID)
}

func pages(n int, content string) texts {
	files := texts{}
	for i := range n {
		files[strconv.Itoa(i)] = content
	}
	return files
}

func TestTenPagesBecomingEightLeavesEight(t *testing.T) {
	t.Parallel()
	for name, switches := range map[string]tcmock.Switches{
		"plain":   {},
		"unusual": {Gateway: true, StaleCache: true, OmitEmptyArrays: true, DollarUIDs: true, StringLimits: true, FailWholeCall: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, tcmock.Options{Switches: switches})
			require.NoError(t, s.store(s.set(pages(10, "old"))))
			first := s.Related(s.revision, rendering)[0]
			s.changeSource()
			set := s.set(pages(8, "new"))
			require.NoError(t, s.store(set))

			assert.Equal(t, []texts{pages(8, "new")}, s.renderings())
			assert.Equal(t, first.Version+1, s.Dataset(first.UID).Version)
			assert.Contains(t, s.Dataset(first.UID).Description, set.Basis.Fingerprint)
		})
	}
}

func TestPruneDeletesOnlyThisServicesDatasetsOfThisSource(t *testing.T) {
	t.Parallel()
	s := newSite(t, tcmock.Options{})
	s.AddDataset(s.revision, tcmock.Dataset{Relation: rendering, Files: []tcmock.File{{Name: "theirs", Content: "kept"}}})
	store := func(serviceName string, names ...string) {
		set := s.claim()
		set.Prune, set.Basis.Query.Service.Name = true, serviceName
		for _, name := range names {
			r := s.result(set.Sources[0], texts{name: serviceName})
			r.Name = name
			set.Results = append(set.Results, r)
		}
		require.NoError(t, s.store(set))
	}
	store("other", "x")
	store("upper", "1", "2", "3")
	store("upper", "1", "2")
	assert.Equal(t, []texts{{"theirs": "kept"}, {"x": "other"}, {"1": "upper"}, {"2": "upper"}}, s.renderings())
	assert.Len(t, s.Datasets(), 5)
}

func TestWhatAResultReplaces(t *testing.T) {
	t.Parallel()
	shared := newSite(t, tcmock.Options{})
	add := func(s *site, relation, content string) tcmock.Dataset {
		return s.AddDataset(s.revision, tcmock.Dataset{Name: "a.txt", Relation: relation, Files: []tcmock.File{{Name: "old.txt", Content: content}}})
	}
	t.Run("another program's result of that name", func(t *testing.T) {
		s := shared.another()
		theirs := add(s, rendering, "by Dispatcher")
		require.NoError(t, s.store(s.set(texts{"a.txt": "ours"})))
		assert.Equal(t, []texts{{"a.txt": "ours"}}, s.renderings())
		assert.Equal(t, theirs.Version+1, s.Dataset(theirs.UID).Version)
	})
	t.Run("that result, under a revision that takes no new dataset", func(t *testing.T) {
		s := shared.another()
		add(s, rendering, "by Dispatcher")
		s.Protect(s.revision, true)
		require.NoError(t, s.store(s.set(texts{"a.txt": "ours"})))
		assert.Equal(t, []texts{{"a.txt": "ours"}}, s.renderings())
	})
	t.Run("never the source", func(t *testing.T) {
		s := shared.another()
		s.source = add(s, rendering, "source")
		for range 2 {
			require.NoError(t, s.store(s.set(texts{"old.txt": "result"})))
		}
		assert.Equal(t, []texts{{"old.txt": "source"}, {"old.txt": "result"}}, s.renderings())
	})
	t.Run("never another source's result", func(t *testing.T) {
		s := shared.another()
		add(s, rendering, "by Dispatcher")
		twin := add(s, "IMAN_specification", "twin")
		set := s.claim(s.source.UID, twin.UID, s.source.UID)
		for _, source := range set.Sources {
			set.Results = append(set.Results, s.result(source, texts{"a.txt": source.UID}))
		}
		require.NoError(t, s.store(set))
		s.source = twin
		require.NoError(t, s.store(s.set(texts{"a.txt": "again"})))
		assert.Equal(t, []texts{{"a.txt": set.Sources[0].UID}, {"a.txt": "again"}}, s.renderings())
	})
}

func TestResultIsCurrentForAStepThatNarrowsItsSourcesFiles(t *testing.T) {
	t.Parallel()
	s := newSite(t, tcmock.Options{})
	s.PutFile(s.source.UID, tcmock.File{Name: "preview.txt"})
	set := s.set(texts{"a.txt": "A"})
	require.NoError(t, s.store(set))
	set.Sources[0].Files = set.Sources[0].Files[:1]
	current, err := datasets.Current(t.Context(), s.tc, set.Basis.Query, set.Sources, nil)
	require.NoError(t, err)
	assert.True(t, current)
}

func TestWhereAResultGoes(t *testing.T) {
	t.Parallel()
	s := newSite(t, tcmock.Options{})
	other := s.AddItem("")
	s.Relate(other.Revision.UID, s.source.UID, "IMAN_reference")
	set := s.set(texts{"a.txt": "A"})
	require.ErrorContains(t, s.store(set), `"a.txt" belongs to several item revisions`)

	for _, container := range []tcmock.Ref{other.Revision, other.Ref} {
		set.Secondary = []soa.Ref{soa.Ref(container)}
		for range 2 {
			require.NoError(t, s.store(set))
		}
		assert.Len(t, s.Related(container.UID, rendering), 1)
	}
	assert.Empty(t, s.renderings())

	s.source = s.AddDataset("", tcmock.Dataset{Files: []tcmock.File{{Name: "loose"}}})
	require.ErrorContains(t, s.store(s.set(texts{"a.txt": "A"})), `"loose" belongs to no item revision`)
}

func TestRefusalsAreNamedAndLeaveNothing(t *testing.T) {
	t.Parallel()
	for _, whole := range []bool{false, true} {
		s := newSite(t, tcmock.Options{Switches: tcmock.Switches{FailWholeCall: whole}})
		for name, spoil := range map[string]func(*datasets.Result){
			"NoSuchType":      func(r *datasets.Result) { r.Type = "NoSuchType" },
			"NoSuchReference": func(r *datasets.Result) { r.Files[0].Reference = "NoSuchReference" },
			"NoSuchRelation":  func(r *datasets.Result) { r.Relation = "NoSuchRelation" },
			"two files named": func(r *datasets.Result) { r.Files = append(r.Files, r.Files...) },
			"at least one":    func(r *datasets.Result) { r.Files = nil },
		} {
			set := s.set(texts{"good.txt": "good"})
			bad := s.result(set.Sources[0], texts{"bad.txt": "bad"})
			bad.Name = "bad"
			spoil(&bad)
			set.Results = append(set.Results, bad)
			err := s.store(set)
			require.ErrorContains(t, err, name)
			assert.False(t, soa.Transient(err), name)
			assert.Len(t, s.Datasets(), 1, name)
		}
	}
}

func TestBlockedTargetIsNeverCountedAsLoaded(t *testing.T) {
	t.Parallel()
	shared := newSite(t, tcmock.Options{})
	for _, operation := range []string{"expandGRMRelationsForSecondary", "getDatasetWriteTickets", "commitDatasetFiles"} {
		s := shared.another()
		// The same name and size as the new file, so that only its uid tells them apart.
		require.NoError(t, s.store(s.set(texts{"a.txt": "old"})))
		target, set := s.Related(s.revision, rendering)[0].UID, s.set(texts{"a.txt": "new"})

		err := s.storeBy(t.Context(), s.before(operation, func() { s.CheckOut(target, "alice") }), set)
		require.ErrorIs(t, err, datasets.ErrCheckedOut, operation)
		require.ErrorContains(t, s.store(set), "alice")
		s.CheckOut(target, "")

		err = s.storeBy(t.Context(), s.before(operation, func() { s.Protect(target, true) }), set)
		require.ErrorContains(t, err, `the Text dataset "a.txt"`, operation)
		assert.False(t, soa.Transient(err))
		assert.Equal(t, []texts{{"a.txt": "old"}}, s.renderings())
		s.Protect(target, false)

		s.CheckOut(target, "dcproxy")
		require.NoError(t, s.store(set), "our own check-out is no obstacle")
		assert.Equal(t, []texts{{"a.txt": "new"}}, s.renderings())
	}
}

func TestInheritance(t *testing.T) {
	t.Parallel()
	s := newSite(t, tcmock.Options{})
	s.source = s.AddDataset(s.revision, tcmock.Dataset{Statuses: []string{"Released", "Obsolete"}, Files: []tcmock.File{{Name: "b", Volume: "far"}}})
	set := s.set(texts{"b": "B"})
	require.NoError(t, s.store(set))
	d := s.Related(s.revision, rendering)[0]
	assert.Equal(t, []string{"dcproxy", "volume"}, append([]string{d.Owner, d.Files[0].Volume}, d.Statuses...))

	set.Inherit = datasets.Inheritance{Owner: true, Volume: true, Statuses: []string{"Released", "Approved"}}
	for range 2 {
		require.NoError(t, s.store(set))
	}
	d = s.Dataset(d.UID)
	assert.Equal(t, []string{"alice", "Engineering", "far", "Released"}, append([]string{d.Owner, d.Group, d.Files[0].Volume}, d.Statuses...))
}

// many is a claimed request for n sources under one revision, with a result of so many files for each.
func (s *site) many(n, files int) datasets.Set {
	primary := make([]string, n)
	for i := range primary {
		primary[i] = s.AddDataset(s.revision, tcmock.Dataset{Files: []tcmock.File{{Name: strconv.Itoa(i)}}}).UID
	}
	set := s.claim(primary...)
	r := s.result(datasets.Source{}, pages(files, "text"))
	for _, r.Source = range set.Sources {
		set.Results = append(set.Results, r)
	}
	return set
}

func TestCallsDoNotGrowWithSourcesOrFiles(t *testing.T) {
	t.Parallel()
	s := newSite(t, tcmock.Options{})
	set := s.many(40, 3)
	tc, seen := s.tap(func(_ int, _ string, send func() error) error { return send() })
	require.NoError(t, s.storeBy(t.Context(), tc, set))
	assert.Equal(t, []string{"expandGRMRelationsForSecondary", "createDatasets", "loadObjects", "commitDatasetFiles", "loadObjects"}, seen.calls)
	assert.Len(t, s.renderings(), 40)
}

// BenchmarkStore includes the mock's work. Each store after the first replaces a result.
func BenchmarkStore(b *testing.B) {
	for _, size := range [][2]int{{1, 1}, {50, 1}, {500, 1}, {1, 100}, {1, 1000}} {
		b.Run(fmt.Sprintf("sources=%d/files=%d", size[0], size[1]), func(b *testing.B) {
			s := newSite(b, tcmock.Options{})
			set := s.many(size[0], size[1])
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, s.store(set))
			}
		})
	}
}
