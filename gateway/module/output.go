package module

import (
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

// maxOutput is the most of a task's log that one report carries.
const maxOutput = 512 << 10

// output gathers what a running task says, for its reports.
type output struct {
	mu       sync.Mutex
	tail     []byte
	dropped  int
	progress float64
	note     string
	deadline time.Time
	stall    string
}

func (o *output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.tail = append(o.tail, text...); len(o.tail) > maxOutput {
		cut := len(o.tail) - maxOutput/2
		o.tail, o.dropped = append([]byte(nil), o.tail[cut:]...), o.dropped+cut
	}
	return len(text), nil
}

func (o *output) setProgress(fraction float64, note string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.progress, o.note = fraction, note
}

func (o *output) setDeadline(deadline time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.deadline = deadline
}

func (o *output) setStall(reason string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stall = reason
}

func (o *output) stalled() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.stall
}

// fill puts the progress in a report, with the log from an offset on.
func (o *output) fill(report *queue.Report, from int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	report.Progress, report.Note, report.Deadline, report.Stall = o.progress, o.note, o.deadline, o.stall
	report.LogAt = max(from, o.dropped)
	report.Log = o.tail[report.LogAt-o.dropped:]
}
