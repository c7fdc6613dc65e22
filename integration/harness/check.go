package harness

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

// The states are spelt out here, so that the check shares no mistake with the product's table.
var (
	inProgress = []string{"INITIAL", "PREPARING", "SUPERSEDING", "SCHEDULED", "TRANSLATING", "LOADING"}
	// follows is what may come after each state. INITIAL is a new start: a resubmission, or a lease that ran out.
	follows = map[string][]string{
		"INITIAL":     {"PREPARING"},
		"PREPARING":   {"SCHEDULED", "DUPLICATE", "NO_TRANS", "SUPERSEDING", "TERMINAL"},
		"SCHEDULED":   {"TRANSLATING", "TERMINAL"},
		"TRANSLATING": {"LOADING", "COMPLETE", "NO_TRANS", "SUPERSEDING", "TERMINAL"},
		"LOADING":     {"COMPLETE", "TERMINAL"},
		"SUPERSEDING": {"SUPERSEDED", "TERMINAL"},
	}
)

// Job is a request of the test's, with a source of its own, and what should become of it.
type Job struct {
	tcmock.Request
	Revision, Dataset string // uids
	// File is the name of the source's file, and Content what it holds now.
	File, Content string
	// Want is the final state, COMPLETE at first. If it is blank the request is not ours to finish.
	Want string
	// NoResult means that nothing should be stored.
	NoResult bool
}

// Submit creates n sources, and a request of a Service for each.
func (s *Site) Submit(service string, n int) []*Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range n {
		job := &Job{File: fmt.Sprintf("part%d.txt", len(s.jobs)), Content: fmt.Sprint("text of part ", len(s.jobs)), Want: "COMPLETE"}
		item, dataset := s.TC.AddSource("Text", job.File, job.Content)
		job.Revision, job.Dataset = item.Revision.UID, dataset.UID
		job.Request = s.TC.CreateRequest(tcmock.Request{
			Provider: Provider, Service: service, Primary: []string{job.Dataset}, Secondary: []string{job.Revision},
		})
		s.jobs = append(s.jobs, job)
	}
	return slices.Clone(s.jobs[len(s.jobs)-n:])
}

// Unfinished counts the requests that are not in a final state.
func (s *Site) Unfinished() (n int) {
	states := s.TC.States()
	for _, state := range inProgress {
		n += states[state]
	}
	return n
}

// AwaitFinal waits until every request that is ours to finish is final. It fails when they stop moving for Patience.
func (s *Site) AwaitFinal() {
	s.t.Helper()
	foreign := 0
	for _, job := range s.jobs {
		if job.Want == "" {
			foreign++
		}
	}
	for left := s.Unfinished(); left > foreign; left = s.Unfinished() {
		s.Await("the requests to end", func() bool { return s.Unfinished() < left })
	}
}

// Check waits for the requests to end, stops every part, and fails the test on any of Violations or a process that is left.
func (s *Site) Check() {
	s.t.Helper()
	s.AwaitFinal()
	for _, p := range s.processes {
		if !p.Ended() {
			p.Thaw()
			p.Terminate()
		}
	}
	for _, p := range s.processes {
		p.Wait()
		require.NotRegexp(s.t, `(?m)^(panic|fatal error):`, p.Log())
	}
	for _, root := range s.roots {
		s.Await("the last process of "+root.Name+" to end", func() bool { return len(root.PIDs()) == 0 })
	}
	violations := s.Violations()
	require.Empty(s.t, violations[:min(len(violations), 20)], "%d violations", len(violations))
}

// Violations lists what is wrong in Teamcenter. Each Job must have ended as wanted, by allowed steps,
// with one result dataset that holds one file, made from the newest source; and there must be no other dataset.
func (s *Site) Violations() (found []string) {
	strays := map[string]string{}
	for _, dataset := range s.TC.Datasets() {
		strays[dataset.UID] = dataset.Name
	}
	for _, job := range s.jobs {
		now := s.TC.Request(job.UID)
		results := s.TC.Related(job.Revision, "IMAN_Rendering")
		delete(strays, job.Dataset)
		for _, result := range results {
			delete(strays, result.UID)
		}
		for _, fault := range []string{job.judgeHistory(now), job.judgeResults(results)} {
			if fault != "" {
				found = append(found, fmt.Sprintf("%s (%s): %s; history %v %s", job.TaskID, job.File, fault, now.History, now.Args["tcdispatch.error"]))
			}
		}
	}
	for _, uid := range slices.Sorted(maps.Keys(strays)) {
		found = append(found, fmt.Sprintf("the dataset %s (%s) belongs to no request", strays[uid], uid))
	}
	return found
}

func (j *Job) judgeHistory(now tcmock.Request) string {
	if j.Want == "" {
		return ""
	}
	if now.State != j.Want {
		return "ended " + now.State + ", not " + j.Want
	}
	if !Legal(now.History) {
		return "took a step that is not allowed"
	}
	return ""
}

// Legal reports whether each state of a history may follow the one before.
func Legal(history []string) bool {
	for i, state := range history[1:] {
		if state != "INITIAL" && state != "CANCELLED" && !slices.Contains(follows[history[i]], state) {
			return false
		}
	}
	return true
}

func (j *Job) judgeResults(results []tcmock.Dataset) string {
	switch {
	case j.NoResult && len(results) == 0:
	case j.NoResult || len(results) != 1:
		return fmt.Sprintf("has %d result datasets", len(results))
	case len(results[0].Files) != 1:
		return fmt.Sprintf("its result has %d files", len(results[0].Files))
	case results[0].Files[0].Content != strings.ToUpper(j.Content):
		return fmt.Sprintf("its result reads %q", results[0].Files[0].Content)
	}
	return ""
}

// Repeats lists the inputs that were translated more than once, and the requests that were claimed more than once.
// After a fault that is allowed, so Check leaves it to the scenario.
func (s *Site) Repeats() (found []string) {
	runs := map[string]int{}
	for _, run := range s.Runs() {
		runs[run.Input]++
	}
	for _, job := range s.jobs {
		if runs[job.File] > 1 {
			found = append(found, fmt.Sprintf("%s ran %d times", job.File, runs[job.File]))
		}
		if history := s.TC.Request(job.UID).History; slices.Contains(history[1:], "INITIAL") {
			found = append(found, fmt.Sprintf("%s was claimed again: %v", job.File, history))
		}
	}
	return found
}
