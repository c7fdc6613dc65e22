package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

const backlog = 5000

// drained is how a system worked a backlog off.
type drained struct {
	requests int
	took     time.Duration
	stats    tcmock.Stats
	used     cpu
}

func (d drained) rate() float64 { return float64(d.requests) / d.took.Seconds() }

// each gives a sum of the mock's counts for one request.
func (d drained) each(counts map[string]int) float64 {
	return float64(sum(counts)) / float64(d.requests)
}

func sum(counts map[string]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// drainAll gives each system a backlog in turn, for some rounds, and prints a table of each one's median run.
// Those named in small get a tenth, or they would take minutes.
func drainAll(title string, mock tcmock.Options, rounds int, small ...string) map[string]drained {
	var troubles table
	runs := map[string][]drained{}
	for round := range rounds {
		for _, s := range chosen {
			requests := scaled(backlog)
			if slices.Contains(small, s.name) {
				requests = scaled(backlog / 10)
			}
			if len(runs[s.name]) == round { // else it has failed
				s.run(&troubles, mock, func(r *rig) { runs[s.name] = append(runs[s.name], r.drain(s, requests)) })
			}
		}
	}
	t := table{{"System", "Requests", "Requests a second", "SOA calls a request", "Inputs a request", "CPU ms a request", "CPU seconds"}}
	all := map[string]drained{}
	for _, s := range chosen {
		own := runs[s.name]
		if len(own) < rounds {
			continue
		}
		slices.SortFunc(own, func(a, b drained) int { return cmp.Compare(a.rate(), b.rate()) })
		d := own[rounds/2]
		rate := figure(d.rate())
		if all[s.name] = d; rounds > 1 {
			rate += fmt.Sprintf(" (%s to %s)", figure(own[0].rate()), figure(own[rounds-1].rate()))
		}
		t.add(s.title, count(d.requests), rate, figure(d.each(d.stats.Calls)), figure(d.each(d.stats.Inputs)),
			figure(d.used.total().Seconds()*1000/float64(d.requests)), d.used.String())
	}
	t = append(t, troubles...)
	t.print(title)
	return all
}

func (r *rig) drain(s system, requests int) drained {
	start := s.prepare(r, defaultPoll)
	r.fill(requests, tcmock.Request{})
	before := cpuSoFar()
	start()
	r.awaitComplete(requests)
	d := drained{requests: requests, used: cpuSoFar().since(before), stats: r.TC.Stats(), took: elapsed(r.checkComplete())}
	if d.stats.Servers > sessions {
		r.Fatalf("%s held %d sessions", s.name, d.stats.Servers)
	}
	return d
}

// compare judges our rate against a peer's.
func compare(measure string, all map[string]drained, peer, title string, factor float64) {
	goal := fmt.Sprintf("%gx %s", factor, title)
	if factor == 1 {
		goal = "ahead of " + title
	}
	theirs, ran := all[peer]
	if !ran {
		targets.add(measure, goal, "the peer was not run", "not judged")
		return
	}
	ours := all["tcdispatch"].rate()
	target(measure, goal, fmt.Sprintf("%sx (%s against %s)", figure(ours/theirs.rate()), figure(ours), figure(theirs.rate())), ours >= factor*theirs.rate())
}

func measureLocal() {
	// With nothing to wait for, the rate can differ by a fifth from one run to the next.
	all := drainAll("A backlog, with no latency", local, 3, "temporal")
	if _, ran := all["tcdispatch"]; ran {
		const measure = "no latency: requests a second"
		compare(measure, all, "river", "River with plain calls", 2)
		compare(measure, all, "river-batched", "River with our batching", 1)
		compare(measure, all, "temporal", "Temporal", 10)
	}
}

func measureRemote() {
	all := drainAll("A backlog, remote", remote, 1, "river", "temporal")
	d, ran := all["tcdispatch"]
	if !ran {
		return
	}
	calls, inputs := sum(d.stats.Calls), sum(d.stats.Inputs)
	forInputs := time.Duration(inputs) * remote.ObjectLatency / sessions
	forBoth := forInputs + time.Duration(calls)*remote.CallLatency/sessions
	limit := func(charged time.Duration) string { return figure(float64(d.requests) / charged.Seconds()) }
	fmt.Printf("\nThe mock charged tcdispatch (%s calls x %s + %s inputs x %s) / %d sessions = %s, which allows %s requests a second.\n",
		count(calls), remote.CallLatency, count(inputs), remote.ObjectLatency, sessions, span(forBoth), limit(forBoth))
	fmt.Printf("The inputs alone, which no batching can save, cost %s and allow %s.\n", span(forInputs), limit(forInputs))
	printOperations(d)

	const measure = "remote: requests a second"
	compare(measure, all, "river", "River with plain calls", 10)
	share := func(goal string, charged time.Duration) {
		reached := charged.Seconds() / d.took.Seconds()
		target(measure, goal, fmt.Sprintf("%s (%s of %s)", percent(reached), figure(d.rate()), limit(charged)), reached >= 0.7)
	}
	share("70% of the limit that its calls and inputs allow", forBoth)
	share("70% of the limit that its inputs alone allow", forInputs)
	target("remote: SOA calls a request", "0.5 or fewer", figure(d.each(d.stats.Calls)), d.each(d.stats.Calls) <= 0.5)
}

// printOperations shows where the charges went, dearest first.
func printOperations(d drained) {
	charge := func(op string) time.Duration {
		return time.Duration(d.stats.Calls[op])*remote.CallLatency + time.Duration(d.stats.Inputs[op])*remote.ObjectLatency
	}
	t := table{{"Operation", "Calls", "Inputs", "Inputs a request", "Charged"}}
	for _, op := range slices.SortedFunc(maps.Keys(d.stats.Calls), func(a, b string) int { return cmp.Compare(charge(b), charge(a)) }) {
		t.add(op, count(d.stats.Calls[op]), count(d.stats.Inputs[op]), figure(float64(d.stats.Inputs[op])/float64(d.requests)), span(charge(op)))
	}
	t.print("What tcdispatch asked of the remote mock")
}

// measureBacklog times the same number of requests at the head of a short queue and of a long one.
func measureBacklog() {
	t := table{{"Waiting", "Requests a second", "Peak memory, MiB", "Priority 3: creation to TRANSLATING", "CPU seconds"}}
	var rates []float64
	var peak float64
	var urgent time.Duration
	timed := scaled(backlog)
	for _, waiting := range []int{scaled(10_000), scaled(100_000)} {
		withRig(local, func(r *rig) {
			root := r.found()
			r.fill(waiting, tcmock.Request{})
			before := cpuSoFar()
			gateway := root.Start()
			r.awaitComplete(timed / 2)
			j := r.submit(tcmock.Request{Priority: 3}, r.newSource())
			r.awaitComplete(timed)
			used := cpuSoFar().since(before)
			r.AwaitState(j.uid, "COMPLETE")
			peak = memory(residentPeak)["tcdispatch"]
			gateway.Stop()
			lived := r.check(j)
			urgent = lived.translating.Sub(lived.created)
			rate := float64(timed) / elapsed(r.checkComplete()[:timed]).Seconds()
			rates = append(rates, rate)
			t.add(count(waiting), figure(rate), figure(peak), span(urgent), used.String())
		})
	}
	t.print(fmt.Sprintf("The first %s requests of a long queue, with no latency", count(timed)))
	if len(rates) == 2 {
		measure := t[2][0] + " waiting"
		target(measure, "90% of the rate with "+t[1][0], percent(rates[1]/rates[0]), rates[1] >= 0.9*rates[0])
		target(measure, "the gateway under 200 MiB", figure(peak)+" MiB", peak < 200)
		target(measure, "priority 3 starts within 2 s", span(urgent), urgent <= 2*time.Second)
	}
}
