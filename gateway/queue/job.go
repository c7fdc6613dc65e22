package queue

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
)

// HeartbeatInterval is how often a module confirms each task that it runs.
const HeartbeatInterval = time.Second

var (
	// ErrWithdrawn means that the client no longer wants the task.
	ErrWithdrawn = errors.New("the task was withdrawn")
	// ErrReplaced means that another attempt has the task.
	ErrReplaced = errors.New("the task went to another attempt")
)

// Job is a task in the hands of a module. It is used by one goroutine at a time.
type Job struct {
	Task
	// Report is what Begin, Heartbeat and Finish store.
	Report Report

	conn     *Conn
	msg      jetstream.Msg
	key      Key
	taken    time.Time
	revision uint64
}

// Take fetches up to n tasks from a lane, without waiting for any.
func (c *Conn) Take(ctx context.Context, lane Lane, n int) ([]*Job, error) {
	consumer, err := c.consumer(ctx, taskStream, lane.consumer())
	if err != nil {
		return nil, err
	}
	taken := time.Now()
	batch, err := consumer.FetchNoWait(n)
	if err != nil {
		return nil, c.away(err)
	}
	var jobs []*Job
	for msg := range batch.Messages() {
		job := &Job{conn: c, msg: msg, taken: taken}
		meta, err := msg.Metadata()
		key, ok := keyOfSubject(msg.Subject())
		if err != nil || !ok || json.Unmarshal(msg.Data(), &job.Task) != nil {
			_ = msg.Term() // its client finds it gone and submits it again
			continue
		}
		job.key = key
		job.Report = Report{Seq: meta.Sequence.Stream, TaskID: job.ID, Status: Running, Writer: c.instance}
		jobs = append(jobs, job)
	}
	return jobs, c.away(batch.Error())
}

// Begin makes the job this module's, or says why it is not. If an earlier attempt
// went silent, admit is asked with the number of the new one; when it refuses, the
// task goes back for later.
func (j *Job) Begin(ctx context.Context, admit func(attempt int) bool) error {
	j.Report.Number = 1
	err := j.write(ctx)
	if !errors.Is(err, errConflict) {
		return err
	}
	earlier, revision, err := getRecord[Report](ctx, j.conn, j.key.report())
	switch {
	case err != nil:
		return err
	case earlier.Seq < j.Report.Seq: // of an earlier staging
	case earlier.Seq > j.Report.Seq || earlier.Status != Running:
		j.Done()
		return ErrWithdrawn
	case !admit(earlier.Number + 1):
		_ = j.msg.NakWithDelay(HeartbeatInterval) // else it returns when its wait is over
		return ErrReplaced
	default:
		// After an outage the scheduler offers again what healthy modules are
		// running. Their next heartbeat then moves the revision, and we lose.
		_ = j.msg.InProgress()
		if err := pace.Sleep(ctx, takeoverWatch); err != nil {
			return err
		}
		_ = j.msg.InProgress()
		j.taken = time.Now()
		j.Report.Number = earlier.Number + 1
	}
	j.revision = revision
	if err = j.write(ctx); errors.Is(err, errConflict) {
		return ErrReplaced
	}
	return err
}

// Heartbeat keeps the task and stores the report. A nil error confirms that the task is still ours.
func (j *Job) Heartbeat(ctx context.Context) error {
	_ = j.msg.InProgress() // the write below is what confirms
	return j.update(ctx)
}

// Finish stores the result, and lets go of the task if that worked.
func (j *Job) Finish(ctx context.Context, result Result) error {
	j.Report.Status, j.Report.Result, j.Report.Task = Finished, &result, &j.Task
	err := j.update(ctx)
	if errors.Is(err, ErrTooLarge) {
		j.Report.Task = nil // a client that carries on for a dead one must then stage it again
		err = j.update(ctx)
	}
	if err == nil {
		j.Done()
	} else if errors.Is(err, ErrAway) {
		_ = j.msg.InProgress()
	}
	return err
}

// Done removes the task from the queue. The scheduler accepts this from anyone,
// so it is called only after Finish or ErrWithdrawn, when the processes are gone.
func (j *Job) Done() {
	_ = j.msg.Ack() // if it is lost, the next taker finds the report and does the same
}

func (j *Job) write(ctx context.Context) error {
	// A module that froze before its first write may find the report expired, not absent.
	if j.revision == 0 && time.Since(j.taken) > plainWait {
		return ErrReplaced
	}
	revision, err := put(ctx, j.conn, j.key.report(), j.Report,
		jetstream.WithExpectLastSequencePerSubject(j.revision), jetstream.WithMsgTTL(reportTTL))
	if err == nil {
		j.revision = revision
	}
	return err
}

// update is write for a job that has begun: it finds out what a conflict means.
func (j *Job) update(ctx context.Context) error {
	err := j.write(ctx)
	if !errors.Is(err, errConflict) {
		return err
	}
	now, revision, err := getRecord[Report](ctx, j.conn, j.key.report())
	switch {
	case err != nil:
		return err
	case now.Seq == j.Report.Seq && now.Status == withdrawn:
		return ErrWithdrawn
	case now.TaskID != j.ID || now.Writer != j.Report.Writer || now.Number != j.Report.Number:
		return ErrReplaced
	}
	j.revision = revision // an earlier write of ours was stored, and its answer lost
	if err = j.write(ctx); errors.Is(err, errConflict) {
		return j.conn.away(err)
	}
	return err
}
