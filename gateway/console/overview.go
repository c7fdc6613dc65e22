package console

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/console/record"
	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/stats"
)

const (
	// steps is the columns of a chart.
	steps = 60
	// overviewRows bounds each table of the overview.
	overviewRows = 20
)

// span is a period that the charts can show.
type span struct {
	Key, Name string
	step      time.Duration
}

var spans = []span{{"10m", "10 minutes", record.Grain}, {"1h", "hour", time.Minute}, {"24h", "24 hours", 24 * time.Minute}}

type overview struct {
	Counts   record.Counts   `json:"counts"`
	Services []serviceCounts `json:"services"`
	Waits    []wait          `json:"waits"`
	Trend    []record.Point  `json:"trend"`
	Coverage record.Coverage `json:"coverage"`

	Span     span             `json:"-"`
	Sum      record.Point     `json:"-"`
	Parts    explain.Parts    `json:"-"`
	Failures []record.Summary `json:"-"`
}

type serviceCounts struct {
	Service request.Service `json:"service"`
	Counts  record.Counts   `json:"counts"`
}

func (c *Console) overview(r *http.Request) (overview, error) {
	i := slices.IndexFunc(spans, func(s span) bool { return s.Key == cmp.Or(r.URL.Query().Get("range"), spans[0].Key) })
	if i < 0 {
		return overview{}, refuse(http.StatusBadRequest, "range must be 10m, 1h or 24h")
	}
	s := c.survey(r.Context())
	byService, counts := c.record.Counts()
	o := overview{
		Counts: counts, Services: []serviceCounts{}, Waits: s.waits, Trend: c.record.Trend(spans[i].step, steps), Coverage: c.record.Coverage(),
		Span: spans[i], Parts: s.Parts(),
	}
	for _, point := range o.Trend {
		o.Sum.Add(point)
	}
	for service, counts := range byService {
		o.Services = append(o.Services, serviceCounts{service, counts})
	}
	slices.SortFunc(o.Services, func(a, b serviceCounts) int {
		return cmp.Or(b.Counts.In()-a.Counts.In(), config.CompareServices(a.Service, b.Service))
	})
	o.Failures, _ = c.record.Find(record.Filter{States: request.States(request.Failure)}, 0, 5)
	return o, nil
}

// Spans gives the periods to choose from.
func (overview) Spans() []span { return spans }

// TopWaits and TopServices give as many as the page shows.
func (o overview) TopWaits() []wait { return o.Waits[:min(len(o.Waits), overviewRows)] }
func (o overview) TopServices() []serviceCounts {
	return o.Services[:min(len(o.Services), overviewRows)]
}

// FailureRate is that of the whole period.
func (o overview) FailureRate() string { return percent(failureRate(o.Sum)) }

func failureRate(p record.Point) float64 {
	return 100 * float64(p.Failed) / max(1, float64(p.Succeeded+p.Failed))
}

// Charts gives the four pictures of the trend.
func (o overview) Charts() []chart {
	var stages []band
	for _, state := range stats.Stages {
		stages = append(stages, band{string(state), "stage-" + string(state)})
	}
	perMinute := float64(time.Minute) / float64(o.Span.step)
	return []chart{
		o.chart("Throughput", "requests ended a minute", figure, []band{{"succeeded", "success"}, {"failed", "failure"}, {"other", "neither"}},
			func(p record.Point) []float64 {
				return []float64{perMinute * float64(p.Succeeded), perMinute * float64(p.Failed), perMinute * float64(p.Other)}
			}),
		o.chart("Failure rate", "of successes and failures", percent, []band{{"failed", "failure"}},
			func(p record.Point) []float64 { return []float64{failureRate(p)} }),
		o.chart("Queue depth", "requests not yet ended", figure, []band{{"in progress", "progress"}, {"unclaimed", "initial"}},
			func(p record.Point) []float64 {
				if !p.Sampled {
					return nil
				}
				return []float64{float64(p.InProgress), float64(p.Unclaimed)}
			}),
		o.chart("Time per state", "mean of a request", secondsText, stages, func(p record.Point) []float64 {
			for i := range p.Spent {
				p.Spent[i] /= max(1, float64(p.Succeeded+p.Failed))
			}
			return p.Spent[:]
		}),
	}
}
