package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// table is a Markdown table, whose first row is its heading.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (t table) print(title string) {
	if len(t) < 2 {
		return
	}
	fmt.Printf("\n### %s\n\n", title)
	for i, cells := range t {
		cells = append(cells, make([]string, len(t[0])-len(cells))...)
		fmt.Println("|", strings.Join(cells, " | "), "|")
		if i == 0 {
			fmt.Println(strings.Repeat("|---", len(cells)) + "|")
		}
	}
}

var targets = table{{"Measure", "Target", "Result", "Met"}}

// target adds a row to the closing table.
func target(measure, goal, result string, met bool) {
	verdict := "**no**"
	if *scale != 1 {
		verdict = "not judged"
	} else if met {
		verdict = "yes"
	}
	targets.add(measure, goal, result, verdict)
}

// count writes a whole number with commas.
func count(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

// figure writes a number to about three digits.
func figure(x float64) string {
	switch {
	case x >= 100:
		return count(int(x + 0.5))
	case x >= 10:
		return fmt.Sprintf("%.1f", x)
	default:
		return fmt.Sprintf("%.2f", x)
	}
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func span(d time.Duration) string {
	if d >= time.Second {
		return figure(d.Seconds()) + " s"
	}
	return figure(d.Seconds()*1000) + " ms"
}

// percentile is by nearest rank.
func percentile(times []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)*p+99)/100-1]
}
