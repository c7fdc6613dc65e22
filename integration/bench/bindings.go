package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

// timeBindings times the Go bindings with no gateway, and the mock's own program.
func timeBindings(g *growth) {
	g.time("requests", 10_000, timeRequestCalls)
	g.time("datasets", 1000, timeDatasetCalls)
	g.time("items, each with a file and a request", 10_000, timeMock)
}

func (r *rig) login() (*soa.Client, fms.Mover) {
	pool, err := soa.NewPool(soa.Config{URL: r.TC.URL, User: "dcproxy", Password: func() (string, error) { return "dcproxy", nil }})
	r.must(err)
	r.Cleanup(func() { _ = pool.Close() })
	return soa.New(pool), fms.New(pool)
}

// expect fails unless a call gave n results.
func (r *rig) expect(n, got int, err error) {
	if r.must(err); got != n {
		r.Fatalf("a call gave %d results of %d", got, n)
	}
}

func timeRequestCalls(r *rig, n int, w stopwatch) {
	ctx := context.Background()
	tc, _ := r.login()
	store, drafts := request.Store{TC: tc}, make([]request.Draft, n)
	primary := []soa.Ref{{UID: r.newSource().dataset, Type: "Text"}}
	for i := range drafts {
		drafts[i] = request.Draft{Service: request.Service{Provider: provider, Name: service}, Priority: 2, Primary: primary}
	}
	var uids []string
	var requests []request.Request
	var err error
	w.once("create requests, in lists", func() { uids, err = store.Create(ctx, drafts...) })
	r.expect(n, len(uids), err)
	w.best("query their uids", func() {
		found, err := store.Find(ctx, request.Query{States: []request.State{request.Initial}})
		r.must(err)
		r.expect(n, len(found[0]), nil)
	})
	w.best("load all their properties", func() { requests, err = store.Load(ctx, uids) })
	r.expect(n, len(requests), err)
	w.once("change each state, from a goroutine each", func() {
		var swaps errgroup.Group
		for i := range requests {
			swaps.Go(func() error {
				_, err := store.Swap(ctx, &requests[i], request.Cancelled, request.Edit{})
				return err
			})
		}
		err = swaps.Wait()
	})
	r.expect(n, r.TC.States()["CANCELLED"], err)
}

func timeDatasetCalls(r *rig, n int, w stopwatch) {
	ctx := context.Background()
	tc, files := r.login()
	path := filepath.Join(r.Dir, "part.txt")
	r.must(save(path, strings.NewReader(prose(fileSize/lineLength))))
	revision := soa.Ref(r.TC.AddItem("").Revision)
	var set datasets.Set
	for i := range n {
		set.Results = append(set.Results, datasets.Result{
			Container: revision, Name: fmt.Sprint("part", i), Type: "Text", Relation: "IMAN_specification",
			Files: []datasets.Upload{{Path: path, Reference: "Text"}},
		})
	}
	w.once("store them under one revision, 10 KiB each", func() {
		stored, err := datasets.Store(ctx, tc, files, set)
		r.expect(n, len(stored), err)
	})
	var sources []datasets.Source
	var err error
	w.best("list the revision's sources", func() { sources, err = datasets.Sources(ctx, tc, datasets.Query{Primary: []soa.Ref{revision}}) })
	r.expect(n, len(sources), err)
	var downloads []datasets.Download
	for _, s := range sources {
		downloads = append(downloads, datasets.Into(filepath.Join(r.Dir, "fetched", s.UID), s.Files, "")...)
	}
	w.once("download their files", func() { err = datasets.Fetch(ctx, tc, files, datasets.Basis{}, downloads) })
	fetched, _ := filepath.Glob(filepath.Join(r.Dir, "fetched", "*", "*"))
	r.expect(n, len(fetched), err)
}

func timeMock(r *rig, n int, w stopwatch) {
	var seed tcmock.Seed
	for i := range n {
		id := fmt.Sprint("item", i)
		part := tcmock.Dataset{Files: []tcmock.File{{Name: "part.txt", Content: id}}}
		seed.Items = append(seed.Items, tcmock.SeedItem{ID: id, Revisions: []tcmock.SeedRevision{{Datasets: []tcmock.Dataset{part}}}})
		seed.Requests = append(seed.Requests, tcmock.Request{Provider: provider, Service: service, Primary: []string{id + "/A"}})
	}
	text, err := json.Marshal(seed)
	r.must(err)
	path, address := filepath.Join(r.Dir, "seed.json"), fmt.Sprint("127.0.0.1:", harness.FreePorts(r))
	r.must(os.WriteFile(path, text, 0o600))
	for _, what := range []string{"`tcmock --seed --data`, until it answers", "the same, from what `--data` kept"} {
		cmd := exec.Command(harness.Program(r, "tcmock"), "--listen", address, "--seed", path, "--data", filepath.Join(r.Dir, "data"))
		w.once(what, func() {
			r.spawn(cmd)
			r.awaitListener(address)
			r.get("http://"+address+"/mock/stats", "")
		})
		w.best("`GET /mock/requests`", func() { r.get("http://"+address+"/mock/requests", "") })
		r.must(cmd.Process.Signal(os.Interrupt))
		r.must(cmd.Wait())
	}
}
