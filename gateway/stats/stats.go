// Package stats sums up history logs. It reads Dispatcher's lines as it reads ours, so a site can compare the two.
package stats

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/history"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// Stages is the states in which time is measured.
var Stages = [...]request.State{request.Initial, request.Preparing, request.Scheduled, request.Translating, request.Loading}

// Spent is the seconds spent in each of Stages. Teamcenter's times are whole seconds.
type Spent [len(Stages)]float64

// SpentIn measures a history from its last resubmit on. Time before due does not count.
func SpentIn(changes []request.Change, due time.Time) (spent Spent) {
	for i := len(changes) - 2; i >= 0 && !changes[i].State.Final(); i-- {
		from := changes[i].Time
		if changes[i].State == request.Initial && due.After(from) {
			from = due
		}
		if stage := slices.Index(Stages[:], changes[i].State); stage >= 0 && !from.IsZero() {
			spent[stage] += max(changes[i+1].Time.Sub(from).Seconds(), 0)
		}
	}
	return spent
}

// Total sums the stages.
func (s Spent) Total() (total float64) {
	for _, seconds := range s {
		total += seconds
	}
	return total
}

// Row sums up the requests that ended, of one group. Times are seconds, and those of successes and failures only.
type Row struct {
	Group     string                `json:"group"`
	Requests  int                   `json:"requests"`
	Succeeded int                   `json:"succeeded"`
	Failed    int                   `json:"failed"`
	Other     int                   `json:"other"`
	States    map[request.State]int `json:"states"`
	// FailureRate is the failures' share of the successes and failures.
	FailureRate float64 `json:"failureRate"`
	// Median and P95 run from creation, or the last resubmit, to the end.
	Median float64 `json:"medianSeconds"`
	P95    float64 `json:"p95Seconds"`
	// Mean is the time in each state.
	Mean  map[request.State]float64 `json:"meanSeconds"`
	First time.Time                 `json:"first,omitzero"`
	Last  time.Time                 `json:"last,omitzero"`

	spent Spent
	// totals counts the requests by their whole seconds, so memory does not grow with the log.
	totals map[float64]int
}

// Report is a row for each group, and one for all.
type Report struct {
	Groups []*Row `json:"groups"`
	Total  *Row   `json:"total"`
}

// Groupings is the ways to group entries, by name.
var Groupings = map[string]func(history.Entry) string{
	"service": func(e history.Entry) string { return e.Service.String() },
	"user":    func(e history.Entry) string { return e.Owner },
	"day":     func(e history.Entry) string { return e.Time.Local().Format(time.DateOnly) },
	"month":   func(e history.Entry) string { return e.Time.Local().Format("2006-01") },
}

// Sum counts each line on which a request ends. It stops at the first error.
func Sum(entries iter.Seq2[history.Entry, error], keep func(history.Entry) bool, group func(history.Entry) string) (Report, error) {
	rows, total := map[string]*Row{}, newRow("all")
	for e, err := range entries {
		if err != nil {
			return Report{}, err
		}
		// Marking a finished request for deletion is no second end.
		if n := len(e.Changes); !e.State.Final() || n > 1 && e.Changes[n-1].State == e.State && e.Changes[n-2].State.Final() || !keep(e) {
			continue
		}
		name := group(e)
		if rows[name] == nil {
			rows[name] = newRow(name)
		}
		rows[name].add(e)
		total.add(e)
	}
	report := Report{Groups: slices.AppendSeq([]*Row{}, maps.Values(rows)), Total: total}
	slices.SortFunc(report.Groups, func(a, b *Row) int { return cmp.Compare(a.Group, b.Group) })
	for _, row := range append(report.Groups, total) {
		row.finish()
	}
	return report, nil
}

func newRow(group string) *Row {
	return &Row{Group: group, States: map[request.State]int{}, Mean: map[request.State]float64{}, totals: map[float64]int{}}
}

func (r *Row) add(e history.Entry) {
	r.Requests++
	r.States[e.State]++
	if r.First.IsZero() || e.Time.Before(r.First) {
		r.First = e.Time
	}
	if e.Time.After(r.Last) {
		r.Last = e.Time
	}
	switch e.State.Phase() {
	case request.Success:
		r.Succeeded++
	case request.Failure:
		r.Failed++
	default:
		r.Other++
		return
	}
	changes := e.Changes
	if len(changes) > 0 && changes[len(changes)-1].State != e.State { // whether Dispatcher's list ends with the new state is unknown
		changes = append(changes, request.Change{State: e.State, Time: e.Time.Truncate(time.Second)})
	}
	spent := SpentIn(changes, time.Time{})
	for i, seconds := range spent {
		r.spent[i] += seconds
	}
	r.totals[spent.Total()]++
}

func (r *Row) finish() {
	timed := float64(r.Succeeded + r.Failed)
	if timed == 0 {
		return
	}
	r.FailureRate = float64(r.Failed) / timed
	for i, state := range Stages {
		r.Mean[state] = r.spent[i] / timed
	}
	r.Median, r.P95 = r.rank(math.Ceil(timed*0.5)), r.rank(math.Ceil(timed*0.95))
}

// rank gives the total of the nth quickest request.
func (r *Row) rank(n float64) (seconds float64) {
	for _, seconds = range slices.Sorted(maps.Keys(r.totals)) {
		if n -= float64(r.totals[seconds]); n <= 0 {
			break
		}
	}
	return seconds
}
