package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// mockName stands for this process, which holds the mock.
	mockName = "tcmock"
	// tick is the unit of times in /proc.
	tick = 10 * time.Millisecond
)

type process struct {
	pid, parent int
	name        string
	// own is its CPU time, and reaped that of its children that have ended.
	own, reaped time.Duration
}

// processes lists this process first, then all that descend from it.
func processes() []process {
	children := map[int][]process{}
	var family []process
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		open, shut := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
		fields := strings.Fields(string(text[shut+1:]))
		field := func(number int) int { // as proc(5) numbers them
			n, _ := strconv.Atoi(fields[number-3])
			return n
		}
		p := process{
			parent: field(4), name: string(text[open+1 : shut]),
			own: time.Duration(field(14)+field(15)) * tick, reaped: time.Duration(field(16)+field(17)) * tick,
		}
		p.pid, _ = strconv.Atoi(string(text[:open-1]))
		children[p.parent] = append(children[p.parent], p)
		if p.pid == os.Getpid() {
			family = append(family, process{pid: p.pid, name: mockName, own: p.own})
		}
	}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i].pid]...)
	}
	return family
}

// role is the program's name or, for a tcdispatch that runs only some parts, theirs.
func (p process) role() string {
	if parts := procField(fmt.Sprintf("/proc/%d/cmdline", p.pid), "\x00run\x00(.+)\x00"); parts != "" {
		return strings.ReplaceAll(parts, "\x00", "+")
	}
	return p.name
}

// cpu is CPU time by role.
type cpu map[string]time.Duration

func cpuSoFar() cpu {
	used := cpu{}
	for _, p := range processes() {
		used[p.role()] += p.own + p.reaped
	}
	return used
}

func (c cpu) since(before cpu) cpu {
	for role := range c {
		c[role] -= before[role]
	}
	return c
}

func (c cpu) total() (sum time.Duration) {
	for _, used := range c {
		sum += used
	}
	return sum
}

func (c cpu) String() string {
	var cells []string
	for _, role := range slices.Sorted(maps.Keys(c)) {
		cells = append(cells, fmt.Sprintf("%s %.1f", role, c[role].Seconds()))
	}
	return strings.Join(cells, ", ")
}

// The fields of /proc/PID/status that give resident memory, the program's own pages included.
const (
	residentNow  = "VmRSS"
	residentPeak = "VmHWM"
)

// memory gives the MiB of the largest process of each role, but for the mock.
func memory(field string) map[string]float64 {
	largest := map[string]float64{}
	for _, p := range processes()[1:] {
		largest[p.role()] = max(largest[p.role()], kibibytes(fmt.Sprintf("/proc/%d/status", p.pid), field)/1024)
	}
	return largest
}

func kibibytes(path, field string) float64 {
	n, _ := strconv.ParseFloat(procField(path, field+`:\s*(\d+) kB`), 64)
	return n
}
