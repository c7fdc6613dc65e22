package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

const (
	fileSize = 10 << 10
	relation = "IMAN_Rendering"
)

var sixStates = []string{"INITIAL", "PREPARING", "SCHEDULED", "TRANSLATING", "LOADING", "COMPLETE"}

// source is a dataset with one file, under a revision of its own.
type source struct{ dataset, revision string }

// job is a request, and how many copies of each source it should store.
type job struct {
	uid     string
	sources []source
	copies  int
}

// newSource adds a file of 10 KiB that is like no other.
func (r *rig) newSource() source {
	item := r.TC.AddItem("")
	text := strings.Repeat(item.ID+" ", fileSize/len(item.ID))[:fileSize]
	return r.addSource(item, tcmock.File{Name: item.ID + ".txt", Content: text})
}

func (r *rig) addSource(item tcmock.Item, file tcmock.File) source {
	return source{r.TC.AddDataset(item.Revision.UID, tcmock.Dataset{Files: []tcmock.File{file}}).UID, item.Revision.UID}
}

// submit creates a request that is like the model, for the copier unless it says otherwise.
func (r *rig) submit(model tcmock.Request, sources ...source) job {
	j := job{sources: sources, copies: 1}
	_, _ = fmt.Sscan(model.Args["copies"], &j.copies) // most have none
	model.Provider = provider
	if model.Service == "" {
		model.Service = service
	}
	for _, s := range sources {
		model.Primary, model.Secondary = append(model.Primary, s.dataset), append(model.Secondary, s.revision)
	}
	j.uid = r.TC.CreateRequest(model).UID
	r.jobs = append(r.jobs, j)
	return j
}

// fill submits n requests, each with a new source.
func (r *rig) fill(n int, model tcmock.Request) {
	for range n {
		r.submit(model, r.newSource())
	}
	runtime.GC() // or the mock would collect this garbage while it is timed
}

// awaitComplete waits until n requests are COMPLETE. It fails if one ends otherwise, or if they stop ending.
func (r *rig) awaitComplete(n int) {
	complete := func() int {
		states := r.TC.States()
		for state, many := range states {
			if many > 0 && !slices.Contains(sixStates, state) {
				first := r.TC.Requests(state)[0]
				r.Fatalf("%s is %s: %s", first.TaskID, state, first.Args["tcdispatch.error"])
			}
		}
		return states["COMPLETE"]
	}
	for seen := complete(); seen < n; seen = complete() {
		r.Await("a request to complete", func() bool { return complete() > seen })
	}
}

// life is when a request entered each of the six states, by the mock's clock.
type life struct{ created, claimed, translating, complete time.Time }

// check fails unless the job passed through exactly the six states, and each source has its copies and nothing else.
func (r *rig) check(j job) life {
	now := r.TC.Request(j.uid)
	if !slices.Equal(now.History, sixStates) {
		r.Fatalf("%s went through %v", now.TaskID, now.History)
	}
	for _, s := range j.sources {
		results := r.TC.Related(s.revision, relation)
		if len(results) != 1 || len(results[0].Files) != j.copies {
			r.Fatalf("%s should have one result of %d files for each source, and has %d results or other files", now.TaskID, j.copies, len(results))
		}
		want := r.digest(r.TC.Dataset(s.dataset).Files[0])
		for _, file := range results[0].Files {
			if r.digest(file) != want {
				r.Fatalf("%s stored %s, which differs from its source", now.TaskID, file.Name)
			}
		}
	}
	return life{now.Dates[0], now.Dates[1], now.Dates[3], now.Dates[5]}
}

// checkComplete checks every job that is COMPLETE, and gives their lives in the order of their ends.
func (r *rig) checkComplete() (lives []life) {
	for _, j := range r.jobs {
		if r.TC.Request(j.uid).State == "COMPLETE" {
			lives = append(lives, r.check(j))
		}
	}
	slices.SortFunc(lives, func(a, b life) int { return a.complete.Compare(b.complete) })
	return lives
}

// elapsed runs from the first claim among the lives to the last one's end.
func elapsed(lives []life) time.Duration {
	first := slices.MinFunc(lives, func(a, b life) int { return a.claimed.Compare(b.claimed) })
	return lives[len(lives)-1].complete.Sub(first.claimed)
}

func (r *rig) digest(file tcmock.File) string {
	content, err := os.Open(file.Path)
	r.must(err)
	defer content.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, content)
	r.must(err)
	return string(hash.Sum(nil))
}
