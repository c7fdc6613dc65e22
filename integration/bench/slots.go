package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

// measureSlots asks the translators themselves how much of the time they ran.
func measureSlots() {
	const modules, each = 4, 16
	const all = modules * each
	t := table{{"Requests", "Slots", "Busy", "CPU seconds"}}
	withRig(remote, func(r *rig) {
		root := r.offer(r.Found("main"), each, service)
		root.Start("scheduler")
		for range modules {
			root.Start("module")
		}
		r.Await("the modules", func() bool { return strings.Count(root.Run("ping", "module").Stdout, "working") == modules })
		n := all * max(3, scaled(16))
		r.fill(n, tcmock.Request{Args: map[string]string{"hold": "1s"}})
		before := cpuSoFar()
		root.Start("client")
		r.awaitComplete(n)
		used := cpuSoFar().since(before)
		r.checkComplete()

		journal, err := os.ReadFile(r.journal())
		r.must(err)
		var starts, ends []int64
		for line := range strings.Lines(string(journal)) {
			var start, end int64
			_, err := fmt.Sscan(line, &start, &end)
			r.must(err)
			starts, ends = append(starts, start), append(ends, end)
		}
		if len(starts) != n {
			r.Fatalf("the translator ran %d times for %d requests", len(starts), n)
		}
		// From when there have been enough tasks to fill the slots, until there is none left to start.
		from, to := slices.Sorted(slices.Values(starts))[all-1], slices.Max(starts)
		var held int64
		for i := range starts {
			held += max(0, min(ends[i], to)-max(starts[i], from))
		}
		busy := float64(held) / float64(all*(to-from))
		t.add(count(n), count(all), percent(busy), used.String())
		target("1 s jobs on 4 modules of 16 slots, remote", "slots 95% busy", percent(busy), busy >= 0.95)
	})
	t.print("Jobs of one second on four modules, remote")
}
