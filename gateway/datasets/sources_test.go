package datasets_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestARevisionStandsForItsOriginals(t *testing.T) {
	t.Parallel()
	s := newSite(t, tcmock.Options{})
	s.AddDataset(s.revision, tcmock.Dataset{Type: "MISC", Relation: "IMAN_reference", Files: []tcmock.File{{Name: "b.bin"}}})
	s.AddDataset(s.revision, tcmock.Dataset{Type: "Image", Relation: rendering, Files: []tcmock.File{{Name: "c.png"}}})
	set := s.claim(s.revision)
	pdf := s.result(set.Sources[0], texts{"a.pdf": "%PDF"})
	pdf.Name, pdf.Type, pdf.Relation, pdf.Files[0].Reference = "made", "PDF", "IMAN_specification", "PDF_Reference"
	set.Results = []datasets.Result{pdf}
	require.NoError(t, s.store(set))
	require.NoError(t, set.Basis.Check(t.Context(), s.tc), "our own result is no change of source")

	names := func(service request.Service, types ...string) (names []string) {
		sources, err := datasets.Sources(t.Context(), s.tc, datasets.Query{Service: service, Primary: set.Basis.Query.Primary, Types: types})
		require.NoError(t, err)
		for _, source := range sources {
			assert.Equal(t, s.revision, source.Revision.UID)
			names = append(names, source.Name)
		}
		return names
	}
	other := request.Service{Provider: "ACME", Name: "stamp"}
	assert.Equal(t, []string{"a.txt", "b.bin"}, names(service))
	assert.Equal(t, []string{"a.txt", "b.bin"}, names(other))
	assert.Equal(t, []string{"c.png"}, names(service, "Image", "PDF"))
	assert.Equal(t, []string{"made"}, names(other, "PDF"))

	s.AddDataset(s.revision, tcmock.Dataset{Files: []tcmock.File{{Name: "new.txt"}}})
	require.ErrorIs(t, set.Basis.Check(t.Context(), s.tc), datasets.ErrSourceChanged)
}

func TestDeletedSource(t *testing.T) {
	t.Parallel()
	s := newSite(t, tcmock.Options{})
	set := s.set(texts{"a.txt": "A"})
	s.Delete(s.source.UID)
	require.ErrorIs(t, s.store(set), datasets.ErrSourceChanged)
	_, err := datasets.Sources(t.Context(), s.tc, set.Basis.Query)
	require.ErrorIs(t, err, soa.ErrNotFound)
	require.ErrorContains(t, err, "primary object 1")
}

// canned is a Teamcenter with one reply.
type canned string

func (c canned) Call(context.Context, soa.Call) (json.RawMessage, error) { return []byte(c), nil }

func TestWhatCannotBeReadIsNotTakenForAbsent(t *testing.T) {
	t.Parallel()
	for want, reply := range map[string]canned{
		"no read access": `{"modelObjects":{"D":{"className":"Dataset"}},
			"partialErrors":[{"uid":"D","errorValues":[{"message":"no read access","code":214000,"level":3}]}]}`,
		"has a file that": `{"modelObjects":{"F":{"className":"ImanFile"},
			"D":{"className":"Dataset","props":{"ref_names":{"dbValues":["Text"]},"ref_list":{"dbValues":["F"]}}}}}`,
	} {
		_, err := datasets.Sources(t.Context(), soa.New(reply), datasets.Query{Primary: []soa.Ref{{UID: "D"}}})
		assert.ErrorContains(t, err, want)
	}
}

func TestFetch(t *testing.T) {
	t.Parallel()
	s := newSite(t, tcmock.Options{})
	set := s.claim()
	downloads := datasets.Into(filepath.Join(t.TempDir(), "new"), set.Sources[0].Files, "")
	require.NoError(t, datasets.Fetch(t.Context(), s.tc, s.files, set.Basis, downloads))
	text, err := os.ReadFile(downloads[0].Path)
	require.NoError(t, err)
	assert.Equal(t, "first", string(text))

	for range 3 { // so that no version keeps the file
		s.changeSource()
	}
	require.ErrorIs(t, datasets.Fetch(t.Context(), s.tc, s.files, set.Basis, downloads), datasets.ErrSourceChanged)
	require.ErrorContains(t, datasets.Fetch(t.Context(), s.tc, s.files, datasets.Basis{}, downloads), `download "a.txt"`)
}

func placed(names ...string) (paths []string) {
	files := make([]datasets.File, len(names))
	for i, name := range names {
		files[i].Name = name
	}
	for _, d := range datasets.Into("dir", files, "#") {
		paths = append(paths, filepath.ToSlash(d.Path))
	}
	return paths
}

func TestInto(t *testing.T) {
	t.Parallel()
	assert.Equal(t,
		[]string{"dir/a.txt", "dir/A_3.txt", "dir/a_2.txt", "dir/a_4.txt", "dir/_", "dir/__2", "dir/x_y_z", "dir/-零件 $(x)&'.prt"},
		placed("../../a.txt", `C:\A.txt`, "a_2.txt", "a.txt", "..", "", "x#y\nz", "-零件 $(x)&'.prt"))
}

func FuzzInto(f *testing.F) {
	f.Add("../a", "A", "a_2")
	f.Add(".", "/", "\x00")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		seen := map[string]bool{}
		for _, path := range placed(a, b, c) {
			name, inside := strings.CutPrefix(path, "dir/")
			require.True(t, inside && filepath.IsLocal(name) && !strings.ContainsAny(name, "/\\\x00\n#"), "%q", path)
			require.False(t, seen[strings.ToLower(name)], "%q", path)
			seen[strings.ToLower(name)] = true
		}
	})
}
