package datasets_test

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

const rendering = "IMAN_Rendering"

var service = request.Service{Provider: "ACME", Name: "upper"}

// texts are files' contents by their names.
type texts map[string]string

// site is a Teamcenter with one source, a.txt, under one revision.
type site struct {
	*tcmock.Server
	t        testing.TB
	pool     *soa.Pool
	tc       *soa.Client
	files    fms.Mover
	revision string
	source   tcmock.Dataset
}

func newSite(t testing.TB, options tcmock.Options) *site {
	s := &site{Server: tcmock.Start(t, options), t: t}
	var err error
	s.pool, err = soa.NewPool(soa.Config{URL: s.URL, User: "dcproxy", Password: func() (string, error) { return "dcproxy", nil }})
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.pool.Close() })
	s.tc, s.files = soa.New(s.pool), fms.New(s.pool)
	return s.another()
}

// another gives a new source in the same Teamcenter.
func (s site) another() *site {
	item, source := s.AddSource("Text", "a.txt", "first")
	s.revision, s.source = item.Revision.UID, source
	return &s
}

func (s *site) changeSource() {
	s.PutFile(s.source.UID, tcmock.File{Name: "a.txt", Content: "changed"})
}

// claim creates and claims a request for these objects or the source, and gives a set with no results yet.
func (s *site) claim(primary ...string) datasets.Set {
	if len(primary) == 0 {
		primary = []string{s.source.UID}
	}
	ctx, store := s.t.Context(), request.Store{TC: s.tc}
	requests, err := store.Load(ctx, []string{s.CreateRequest(tcmock.Request{Provider: "ACME", Service: "upper", Primary: primary}).UID})
	require.NoError(s.t, err)
	r := &requests[0]
	require.NoError(s.t, store.Claim(ctx, r, request.Token{Installation: "here", ID: "c" + r.UID, Lease: time.Hour}))
	query := datasets.Query{Service: service, Primary: r.Primary}
	sources, err := datasets.Sources(ctx, s.tc, query)
	require.NoError(s.t, err)
	return datasets.Set{Sources: sources,
		Basis: datasets.Basis{Claim: request.Claim{UID: r.UID, ID: "c" + r.UID}, Query: query, Fingerprint: datasets.Fingerprint(sources)}}
}

func (s *site) result(source datasets.Source, files texts) datasets.Result {
	r, dir := datasets.Result{Source: source, Type: "Text", Relation: rendering}, s.t.TempDir()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		require.NoError(s.t, os.WriteFile(filepath.Join(dir, name), []byte(files[name]), 0o600))
		r.Files = append(r.Files, datasets.Upload{Path: filepath.Join(dir, name), Reference: "Text"})
	}
	return r
}

// set is a claimed request for the source, with one result.
func (s *site) set(files texts) datasets.Set {
	set := s.claim()
	set.Results = []datasets.Result{s.result(set.Sources[0], files)}
	return set
}

func (s *site) store(set datasets.Set) error { return s.storeBy(s.t.Context(), s.tc, set) }

func (s *site) storeBy(ctx context.Context, tc *soa.Client, set datasets.Set) error {
	_, err := datasets.Store(ctx, tc, s.files, set)
	return err
}

// renderings gives what each of the revision's renderings holds. No file may be there twice.
func (s *site) renderings() []texts {
	var all []texts
	for _, d := range s.Related(s.revision, rendering) {
		files := texts{}
		for _, f := range d.Files {
			require.NotContains(s.t, files, f.Name)
			files[f.Name] = f.Content
		}
		all = append(all, files)
	}
	return all
}

// tap stands between a store and the pool. Calls are numbered from 1, and named without their service.
type tap struct {
	pool  soa.Caller
	calls []string
	hook  func(n int, operation string, send func() error) error
}

func (p *tap) Call(ctx context.Context, call soa.Call) (reply json.RawMessage, err error) {
	p.calls = append(p.calls, path.Base(call.Operation))
	err = p.hook(len(p.calls), path.Base(call.Operation), func() (err error) {
		reply, err = p.pool.Call(ctx, call)
		return err
	})
	return reply, err
}

func (s *site) tap(hook func(n int, operation string, send func() error) error) (*soa.Client, *tap) {
	p := &tap{pool: s.pool, hook: hook}
	return soa.New(p), p
}

// before runs act once, just before the first call of an operation.
func (s *site) before(operation string, act func()) *soa.Client {
	tc, _ := s.tap(func(_ int, name string, send func() error) error {
		if name == operation {
			operation = ""
			act()
		}
		return send()
	})
	return tc
}

// atEachCall runs try with 1, 2, 3... until its store makes fewer calls than that.
func atEachCall(t *testing.T, try func(at int) (calls []string)) {
	at := 1
	for len(try(at)) >= at {
		at++
	}
	require.Greater(t, at, 5, "a store makes at least five calls")
}
