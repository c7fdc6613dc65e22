package queue

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/plugins/host"
)

// reportTTL is how long a report waits for a client to read it.
const reportTTL = 7 * 24 * time.Hour

// RunStatus is how far a task has come on a module.
type RunStatus string

// A report is Running, then Finished.
const (
	Running   RunStatus = "running"
	Finished  RunStatus = "finished"
	withdrawn RunStatus = "withdrawn"
)

// Attempt is one module's go at a task.
type Attempt struct {
	Number  int       `json:"attempt,omitempty"`
	Module  string    `json:"module,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Timeout is the watchdog's limit for each try, and Deadline when it strikes this one.
	Timeout  time.Duration `json:"timeout,omitempty"`
	Deadline time.Time     `json:"deadline,omitzero"`
	Progress float64       `json:"progress,omitempty"`
	Note     string        `json:"note,omitempty"`
	// Stall is why the module waits for the scheduler, with no translator running.
	Stall string `json:"stall,omitempty"`
}

// Report is the one record of a task's run. Each write names the revision that
// it replaces, which is the fence that JetStream's acknowledgements lack: once
// another attempt has written, nothing from the old one is stored.
type Report struct {
	// Seq is the task's place in its stream, which orders the tasks of one claim.
	Seq    uint64    `json:"seq"`
	TaskID string    `json:"taskId,omitempty"`
	Status RunStatus `json:"status"`
	Attempt
	// Writer is the connection that runs the attempt.
	Writer string `json:"writer,omitempty"`
	// Log is the attempt's output from offset LogAt.
	Log   []byte `json:"log,omitempty"`
	LogAt int    `json:"logAt,omitempty"`

	// Result and Task come with Finished. The task has then left the queue,
	// and a client that carries on for a dead one needs it.
	Result *Result `json:"result,omitempty"`
	Task   *Task   `json:"task,omitempty"`
}

// Result is how a task ended.
type Result struct {
	host.Report
	Files staging.Bundle `json:"files,omitzero"`
	// Lost means that the inputs were gone, and must be staged again.
	Lost bool `json:"lost,omitempty"`
	// DiskFull means that the module's staging disk is full or unusable, so the task may run later.
	DiskFull bool `json:"diskFull,omitempty"`
}

// Report reads a claim's report; its Status is empty if there is none.
func (c *Conn) Report(ctx context.Context, key Key) (Report, error) {
	report, _, err := getRecord[Report](ctx, c, key.report())
	if report.Status == withdrawn {
		return Report{}, err
	}
	return report, err
}

// OnReport passes on each report as it is stored, until ctx ends. receiver gives
// the function that takes a claim's reports, or nil for a claim that is not wanted.
// Reports are missed while the connection is down: see Report.
func (c *Conn) OnReport(ctx context.Context, receiver func(claim string) func(Report)) {
	c.subscribe(ctx, seenPrefix+"report.*.*", func(msg *nats.Msg) {
		var report Report
		receive := receiver(msg.Subject[strings.LastIndexByte(msg.Subject, '.')+1:])
		if receive != nil && json.Unmarshal(msg.Data, &report) == nil && report.Status != withdrawn {
			receive(report)
		}
	})
}
