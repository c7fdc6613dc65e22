package main

import (
	"fmt"
	"time"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

// quickPoll is for timings that start at the claim: the poll interval ends before it, so a short one only saves waiting.
const quickPoll = 25 * time.Millisecond

// oneByOne submits n requests, each a pause after the last has ended. One before them warms the system up.
func (r *rig) oneByOne(n int, pause func(i int) time.Duration) (fromClaim, fromCreation []time.Duration) {
	r.fill(1, tcmock.Request{})
	r.awaitComplete(1)
	for i := range n {
		time.Sleep(pause(i))
		r.fill(1, tcmock.Request{})
		r.awaitComplete(len(r.jobs))
	}
	for _, l := range r.checkComplete()[1:] {
		fromClaim, fromCreation = append(fromClaim, l.complete.Sub(l.claimed)), append(fromCreation, l.complete.Sub(l.created))
	}
	return fromClaim, fromCreation
}

func measureLatency() {
	const p50, p99 = 25 * time.Millisecond, 100 * time.Millisecond
	t := table{{"System", "Requests", "p50", "p99", "Slowest"}}
	for _, s := range chosen {
		s.run(&t, local, func(r *rig) {
			s.prepare(r, quickPoll)()
			times, _ := r.oneByOne(scaled(100), func(int) time.Duration { return 10 * time.Millisecond })
			median, tail := percentile(times, 50), percentile(times, 99)
			t.add(s.title, count(len(times)), span(median), span(tail), span(percentile(times, 100)))
			if s.name == "tcdispatch" {
				target("idle: claim to COMPLETE", "p50 25 ms, p99 100 ms", span(median)+", "+span(tail), median <= p50 && tail <= p99)
			}
		})
	}
	t.print("One request at a time, from claim to COMPLETE, with no latency")

	withRig(local, func(r *rig) {
		r.found().Start()
		n := scaled(12)
		// The pauses spread the requests over the poll interval.
		_, times := r.oneByOne(n, func(i int) time.Duration { return defaultPoll * time.Duration(i) / time.Duration(n) })
		slowest := percentile(times, 100)
		target("idle: creation to COMPLETE", "within the poll interval (1 s) plus 100 ms",
			fmt.Sprintf("p50 %s, slowest of %d %s", span(percentile(times, 50)), n, span(slowest)), slowest <= defaultPoll+p99)
	})
}

func measureIdle() {
	withRig(local, func(r *rig) {
		root := r.found()
		start := time.Now()
		root.Start()
		root.AwaitReady()
		ready := time.Since(start)
		time.Sleep(2 * defaultPoll) // past the logins

		before, calls, start := cpuSoFar(), sum(r.TC.Stats().Calls), time.Now()
		time.Sleep(time.Duration(max(2, scaled(10))) * time.Second)
		seconds := time.Since(start).Seconds()
		share := cpuSoFar().since(before)["tcdispatch"].Seconds() / seconds
		callRate := float64(sum(r.TC.Stats().Calls)-calls) / seconds
		resident := memory(residentNow)["tcdispatch"]

		const measure = "idle, all three parts"
		target(measure, "ready in 0.5 s", span(ready), ready <= 500*time.Millisecond)
		target(measure, "under 60 MiB", figure(resident)+" MiB", resident < 60)
		target(measure, "under 1% of a core", percent(share), share < 0.01)
		target(measure, "at most 2 SOA calls a second", figure(callRate), callRate <= 2)
	})
}
