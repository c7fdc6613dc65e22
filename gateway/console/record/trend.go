package record

import (
	"maps"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/stats"
)

const (
	// Grain is the finest step of the trend, and how often Sample should be called.
	Grain = 10 * time.Second
	// trendSpan is how far back it goes.
	trendSpan = 25 * time.Hour
)

// Point is what happened in one step of time.
type Point struct {
	Start time.Time `json:"start"`
	// The requests that ended, by phase.
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Other     int `json:"other"`
	// Spent sums the time that the successes and failures spent in each state.
	Spent stats.Spent `json:"-"`
	// Unclaimed and InProgress are the most that were seen. They mean nothing unless Sampled.
	Unclaimed  int  `json:"unclaimed"`
	InProgress int  `json:"inProgress"`
	Sampled    bool `json:"sampled"`
}

// Add merges another step into p.
func (p *Point) Add(other Point) {
	p.Succeeded, p.Failed, p.Other = p.Succeeded+other.Succeeded, p.Failed+other.Failed, p.Other+other.Other
	p.Unclaimed, p.InProgress = max(p.Unclaimed, other.Unclaimed), max(p.InProgress, other.InProgress)
	p.Sampled = p.Sampled || other.Sampled
	for i, spent := range other.Spent {
		p.Spent[i] += spent
	}
}

// trend is keyed by the Unix time at which a grain starts.
type trend map[int64]Point

func (t trend) add(at time.Time, p Point) {
	if now := time.Now(); at.After(now) {
		at = now // Teamcenter's clock is its own
	}
	if key := at.Truncate(Grain).Unix(); time.Since(at) < trendSpan {
		p.Add(t[key])
		t[key] = p
	}
}

func (t trend) count(h head) {
	switch h.State.Phase() {
	case request.Success:
		t.add(h.Changed, Point{Succeeded: 1, Spent: h.Spent})
	case request.Failure:
		t.add(h.Changed, Point{Failed: 1, Spent: h.Spent})
	default:
		t.add(h.Changed, Point{Other: 1})
	}
}

// Sample notes the depth of the queue. The backlog is how many unclaimed requests the client
// has listed: while the census is halted, most of them are not on record.
func (r *Record) Sample(backlog int) {
	_, all := r.Counts()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trend.add(time.Now(), Point{Unclaimed: max(backlog, all.In(request.Unclaimed)), InProgress: all.In(request.InProgress), Sampled: true})
	oldest := time.Now().Add(-trendSpan).Unix()
	maps.DeleteFunc(r.trend, func(start int64, _ Point) bool { return start < oldest })
}

// Trend gives n steps, of which the last holds the present. A step is a whole number of grains.
func (r *Record) Trend(step time.Duration, n int) []Point {
	r.Sample(0)
	r.mu.Lock()
	defer r.mu.Unlock()
	points := make([]Point, n)
	for i := range points {
		p := &points[i]
		p.Start = time.Now().Truncate(step).Add(time.Duration(i+1-n) * step)
		for offset := time.Duration(0); offset < step; offset += Grain {
			p.Add(r.trend[p.Start.Add(offset).Unix()])
		}
	}
	return points
}
