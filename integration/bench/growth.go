package main

import (
	"fmt"
	"log"
	"slices"
	"time"
)

// stopwatch notes how long things took at one size.
type stopwatch struct {
	order *[]string
	times map[string]time.Duration
}

func (w stopwatch) note(what string, took time.Duration) {
	if !slices.Contains(*w.order, what) {
		*w.order = append(*w.order, what)
	}
	if best, ok := w.times[what]; !ok || took < best {
		w.times[what] = took
	}
}

// once times something that changes what it works on.
func (w stopwatch) once(what string, do func()) {
	start := time.Now()
	do()
	w.note(what, time.Since(start))
}

// best times something that can be repeated: up to three times, within about a second.
func (w stopwatch) best(what string, do func()) {
	for start, i := time.Now(), 0; i < 3 && time.Since(start) < time.Second; i++ {
		w.once(what, do)
	}
}

// sizes gives 1, a tenth of the largest, and the largest. The last two show growth, which the fixed cost in the first would hide.
func sizes(largest int) [3]int {
	tenth := scaled(largest / 10)
	return [3]int{1, tenth, 10 * tenth}
}

// growth is a table of things timed at three sizes.
type growth struct {
	rows table
	// steepest is the row whose time grew most, and factor by how much.
	steepest string
	factor   float64
}

// time calls use on a new rig for each size, and adds a row for each thing that it timed.
func (g *growth) time(unit string, largest int, use func(r *rig, n int, w stopwatch)) {
	log.Print("  ", unit)
	var order []string
	var times [3]map[string]time.Duration
	n := sizes(largest)
	input := fmt.Sprintf("1, %s and %s %s", count(n[1]), count(n[2]), unit)
	for i := range n {
		times[i] = map[string]time.Duration{}
		if !withRig(local, func(r *rig) { use(r, n[i], stopwatch{&order, times[i]}) }) {
			g.rows.add("failed at "+count(n[i]), input)
			return
		}
	}
	for _, what := range order {
		factor := times[2][what].Seconds() / times[1][what].Seconds()
		if factor > g.factor {
			g.steepest, g.factor = what+", by "+unit, factor
		}
		g.rows.add(what, input, span(times[0][what]), span(times[1][what]), span(times[2][what]), fmt.Sprintf("%.1fx", factor))
	}
}

// wide makes a measure of one table of growth.
func wide(title string, fill func(*growth)) func() {
	return func() {
		g := growth{rows: table{{"What", "Sizes", "One", "A tenth", "Largest", "Growth"}}}
		fill(&g)
		g.rows.print(title)
		if g.steepest != "" {
			target(title, "ten times the input, at most ten times the time", fmt.Sprintf("%.1fx at worst (%s)", g.factor, g.steepest), g.factor <= 10)
		}
	}
}
