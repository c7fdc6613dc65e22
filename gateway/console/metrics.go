package console

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/gateway/stats"
)

const (
	namespace = "tcdispatch"
	// otherService stands for the services that no settings name: any user can make one up, and /metrics has no login.
	otherService = "other"
)

// metrics counts what this client ends, and reads the rest at each scrape.
type metrics struct {
	*Console
	calls   func() map[string]soa.Count
	ends    *prometheus.CounterVec
	seconds *prometheus.HistogramVec
}

func newMetrics(c *Console, calls func() map[string]soa.Count) *metrics {
	return &metrics{
		Console: c, calls: calls,
		ends: prometheus.NewCounterVec(prometheus.CounterOpts{
			Namespace: namespace, Name: "requests_ended_total", Help: "Requests that reached a final state in this client's hands.",
		}, []string{"service", "state"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: namespace, Name: "state_seconds", Help: "Time that those successes and failures spent in each state, by Teamcenter's clock of whole seconds.",
			Buckets: []float64{1, 5, 15, 60, 300, 1800, 7200},
		}, []string{"service", "state"}),
	}
}

// ended may name the service: a client claims only what a module offers.
func (m *metrics) ended(r request.Request) {
	service := strings.ToValidUTF8(r.Service.String(), "")
	m.ends.WithLabelValues(service, string(r.State)).Inc()
	if r.State.Phase() != request.Neither {
		for i, seconds := range stats.SpentIn(r.History, r.Due()) {
			m.seconds.WithLabelValues(service, string(stats.Stages[i])).Observe(seconds)
		}
	}
}

func (m *metrics) handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: namespace}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true, ErrorHandling: promhttp.ContinueOnError})
}

// Describe implements prometheus.Collector. Saying nothing leaves the metrics to Collect.
func (m *metrics) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.look()
	s, status := m.survey(context.Background()), m.client.Status()
	p, g := s.Parts(), readings{}
	m.readRequests(g, s, p)
	g.add("ready", "1 if this client can work: Teamcenter and the scheduler answer, and it can stage files.", yes(status.Problem == ""))
	g.add("scheduler_up", "1 if the scheduler answers.", yes(s.SchedulerAway == nil))
	g.add("login_refused", "1 while Teamcenter refuses this client's login.", yes(status.Cause == queue.LoginRefused))
	for part, n := range map[queue.Part]int{queue.Client: len(p.Clients), queue.Scheduler: len(p.Schedulers), queue.Module: len(p.Modules)} {
		g.add("parts", "Live processes of the installation.", float64(n), "part", string(part))
	}
	for _, module := range p.Modules {
		g.add("module_slots", "A module's MaximumTasks.", float64(module.Slots), "module", module.Name)
		g.add("module_slots_busy", "Tasks that a module is running.", float64(len(module.Running)), "module", module.Name)
	}
	for _, pool := range p.Pools {
		g.add("licence_seats", "Seats of a licence pool.", float64(pool.Seats), "pool", pool.Name)
		g.add("licence_seats_busy", "Seats that running tasks hold.", float64(pool.InUse), "pool", pool.Name)
	}
	for operation, count := range m.calls() {
		g.add("soa_calls_total", "Calls sent to Teamcenter.", float64(count.Calls), "operation", operation)
		g.add("soa_inputs_total", "Inputs of those calls.", float64(count.Inputs), "operation", operation)
		g.add("soa_failures_total", "Calls that failed.", float64(count.Failures), "operation", operation)
	}
	g.add("webhook_delivered_total", "Events that the webhook's receiver took.", float64(m.hook.Delivered.Load()))
	g.add("webhook_waiting", "Events that the receiver has yet to take.", float64(m.hook.Waiting.Load()))
	g.add("webhook_lost_total", "Events that were given up.", float64(m.hook.Lost.Load()))
	g.send(out)
	m.ends.Collect(out)
	m.seconds.Collect(out)
}

func (m *metrics) readRequests(g readings, s survey, p explain.Parts) {
	named := s.Settings.Routed()
	for _, service := range p.Services {
		name := service.Service.String()
		named = append(named, service.Service)
		g.add("service_slots", "Slots that can run a service.", float64(service.Slots), "service", name)
		g.add("service_paused", "1 while a service is paused.", yes(service.Paused), "service", name)
		// A counter that appears with its first failure would hide that one from rate().
		m.ends.WithLabelValues(name, string(request.Complete))
		m.ends.WithLabelValues(name, string(request.Terminal))
	}
	label := func(service request.Service) string {
		if slices.Contains(named, service) {
			return service.String()
		}
		return otherService
	}
	const help = `Requests that have not ended. The service "other" holds those of unknown services, and those not read yet.`
	byService, rest := m.record.Counts()
	for _, state := range request.States(request.Unclaimed, request.InProgress) {
		for service, counts := range byService {
			g.add("requests", help, float64(counts[state]), "service", label(service), "state", string(state))
			rest[state] -= counts[state]
		}
		g.add("requests", help, float64(rest[state]), "service", otherService, "state", string(state))
	}
	seen := map[[2]string]bool{}
	for _, w := range s.waits {
		labels := []string{"service", label(w.Service), "cause", string(w.Explanation.Cause)}
		g.add("waiting_requests", "Requests that have waited a few seconds or more, by cause.", float64(w.Count), labels...)
		if key := [2]string{labels[1], labels[3]}; !seen[key] { // the longest comes first
			seen[key] = true
			g.add("longest_wait_seconds", "The longest of those waits.", s.Now.Sub(w.Since).Seconds(), labels...)
		}
	}
}

func yes(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// readings sums the values of each series.
type readings map[series]float64

type series struct {
	name, help string
	// labels is names and values in turn.
	labels [4]string
}

func (g readings) add(name, help string, value float64, labels ...string) {
	s := series{name: name, help: help}
	copy(s.labels[:], labels)
	g[s] += value
}

func (g readings) send(out chan<- prometheus.Metric) {
	for s, value := range g {
		kind, labels := prometheus.GaugeValue, prometheus.Labels{s.labels[0]: s.labels[1], s.labels[2]: s.labels[3]}
		if delete(labels, ""); strings.HasSuffix(s.name, "_total") {
			kind = prometheus.CounterValue
		}
		if metric, err := prometheus.NewConstMetric(prometheus.NewDesc(namespace+"_"+s.name, s.help, nil, labels), kind, value); err == nil {
			out <- metric
		}
	}
}
