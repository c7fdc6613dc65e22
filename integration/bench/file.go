package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

// hops counts a file's journeys: from FMS to the client, on to the module, and its result back the same way.
const hops = 4

func measureFile() {
	size := scaled(2048)
	t := table{{"Way", "Time", "MiB a second", "Peak memory, MiB", "CPU seconds"}}
	withRig(local, func(r *rig) {
		path := filepath.Join(r.Dir, "large.txt")
		r.must(save(path, io.LimitReader(rand.NewChaCha8([32]byte{}), int64(size)<<20)))
		large := r.addSource(r.TC.AddItem(""), tcmock.File{Name: "large.txt", Path: path})
		plain := r.plainCopies(path)

		root := r.found()
		root.Start("scheduler", "client")
		module := r.offer(root.Admit("worker", "module"), slots, service)
		module.Start("module")
		module.AwaitReady("module")
		before := cpuSoFar()
		r.submit(tcmock.Request{}, large)
		r.awaitComplete(1)
		used, peaks := cpuSoFar().since(before), memory(residentPeak)
		ours := elapsed(r.checkComplete())

		list := ""
		for _, role := range slices.Sorted(maps.Keys(peaks)) {
			list += fmt.Sprintf(", %s %.0f", role, peaks[role])
		}
		t.add("plain HTTP copies", span(plain), figure(float64(size)/plain.Seconds()))
		t.add("tcdispatch", span(ours), figure(float64(size)/ours.Seconds()), list[2:], used.String())
		measure, peak := count(size)+" MiB file", slices.Max(slices.Collect(maps.Values(peaks)))
		target(measure, "half the rate of plain HTTP copies", percent(plain.Seconds()/ours.Seconds()), ours <= 2*plain)
		target(measure, "under 100 MiB a process", figure(peak)+" MiB", peak < 100)
	})
	t.print(fmt.Sprintf("A file of %s MiB, on a module with no shared drive", count(size)))
}

// plainCopies times the same hops from file to file with no TLS or checksum, and the translator's own copy. It uses the file up.
func (r *rig) plainCopies(path string) time.Duration {
	server := httptest.NewServer(http.FileServer(http.Dir(r.Dir)))
	defer server.Close()
	var took time.Duration
	for i := range hops + 1 {
		start := time.Now()
		var from io.ReadCloser
		if i == hops/2 {
			file, err := os.Open(path)
			r.must(err)
			from = file
		} else {
			reply, err := server.Client().Get(server.URL + "/" + filepath.Base(path)) //nolint:bodyclose // as from
			r.must(err)
			if from = reply.Body; reply.StatusCode != http.StatusOK {
				r.Fatalf("a plain copy got %s", reply.Status)
			}
		}
		next := filepath.Join(r.Dir, fmt.Sprint("hop", i))
		r.must(errors.Join(save(next, from), from.Close()))
		took += time.Since(start)
		r.must(os.Remove(path))
		path = next
	}
	r.must(os.Remove(path))
	return took
}

func save(path string, content io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
