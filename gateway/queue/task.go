package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// ErrOccupied means that the task of another claim on the same objects has not left the queue yet.
var ErrOccupied = errors.New("an earlier task on the same objects is still being stopped")

// Task is a prepared request: all that a module needs to run it, and all that
// another client needs to load it.
type Task struct {
	// ID tells apart the tasks of one claim, which has several if it is staged again.
	ID      string          `json:"id"`
	Lane    Lane            `json:"lane"`
	Request plugins.Request `json:"request"`
	Plan    plugins.Plan    `json:"plan"`
	Basis   datasets.Basis  `json:"basis"`
	// Direct means that no Load follows, so no results are returned.
	Direct bool           `json:"direct,omitempty"`
	Files  staging.Bundle `json:"files"`
	// OriginDir is the task's folder as the client saw it, which options may name.
	OriginDir string `json:"originDir"`
}

// Key finds a claim's task and report.
type Key struct{ service, objects, claim string }

// KeyOf gives the key of a claim on r.
func KeyOf(r request.Request, claim string) Key {
	return Key{serviceToken(r.Service), digest(objectsOf(r)), claim}
}

// objectsOf names what a request works on: its primary objects or, with none, itself.
func objectsOf(r request.Request) string {
	if len(r.Primary) == 0 {
		return r.UID
	}
	uids := make([]string, len(r.Primary))
	for i, ref := range r.Primary {
		uids[i] = ref.UID
	}
	slices.Sort(uids)
	return strings.Join(uids, " ")
}

// Claim is the id of the claim.
func (k Key) Claim() string { return k.claim }

func (k Key) task(lane, claim string) string {
	return "task." + k.service + "." + k.objects + "." + lane + "." + claim
}

func (k Key) report() string { return "report." + k.service + "." + k.claim }

func keyOfSubject(subject string) (Key, bool) {
	tokens := strings.Split(subject, ".")
	if len(tokens) != 5 {
		return Key{}, false
	}
	return Key{tokens[1], tokens[2], tokens[4]}, true
}

// Submit queues a task, and is safe to repeat. The queue holds one task at most
// for a service and a set of objects, and a module lets go of a task only when
// its processes are gone: so a new request cannot overtake a cancelled one.
func (c *Conn) Submit(ctx context.Context, key Key, task Task) error {
	if err := c.open(ctx, task.Lane); err != nil {
		return err
	}
	_, err := put(ctx, c, key.task(task.Lane.token(), key.claim), task,
		jetstream.WithExpectLastSequenceForSubject(0, key.task("*", "*")))
	if errors.Is(err, errConflict) {
		var queued *Task
		if queued, err = c.Queued(ctx, key); err == nil && (queued == nil || queued.ID != task.ID) {
			return ErrOccupied
		}
	}
	if err == nil {
		c.Wake(task.Lane)
	}
	return err
}

// Queued gives the claim's task while it waits or runs, and nil otherwise.
func (c *Conn) Queued(ctx context.Context, key Key) (*Task, error) {
	_, msg, err := c.taskMessage(ctx, key)
	if msg == nil {
		return nil, err
	}
	var task Task
	if err := json.Unmarshal(msg.Data, &task); err != nil {
		return nil, fmt.Errorf("read a queued task: %w", err)
	}
	return &task, nil
}

func (c *Conn) taskMessage(ctx context.Context, key Key) (jetstream.Stream, *jetstream.RawStreamMsg, error) {
	stream, err := c.js.Stream(ctx, taskStream)
	if err != nil {
		return nil, nil, c.away(err)
	}
	msg, err := stream.GetLastMsgForSubject(ctx, key.task("*", key.claim))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return stream, nil, nil
	}
	return stream, msg, c.away(err)
}

// Resubmit queues a task that the scheduler has lost. Its report goes first: a stream
// that was lost counts from 1 again, and the old report would pass for a later task's.
func (c *Conn) Resubmit(ctx context.Context, key Key, task Task) error {
	if _, err := put(ctx, c, key.report(), Report{Status: withdrawn}, jetstream.WithMsgTTL(2*seatWait)); err != nil {
		return err
	}
	return c.Submit(ctx, key, task)
}

// Unstick makes a lane anew if its consumer would never hand out the claim's task. Damage can move a
// consumer's place, of which JetStream keeps no checksum, and a cluster can lose a stream and keep its consumers.
func (c *Conn) Unstick(ctx context.Context, key Key, lane Lane) error {
	info := new(jetstream.ConsumerInfo)
	if consumer, err := c.js.Consumer(ctx, taskStream, lane.consumer()); err == nil {
		info = consumer.CachedInfo()
	} else if !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return c.away(err)
	}
	stream, msg, err := c.taskMessage(ctx, key)
	if msg == nil || !stuck(info, stream.CachedInfo().State) {
		return err
	}
	if err := c.js.DeleteConsumer(ctx, taskStream, lane.consumer()); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return c.away(err)
	}
	c.consumers.Delete(lane.consumer())
	return c.open(ctx, lane)
}

// stuck reports whether a consumer knows of no task, or stands beyond the end of its stream as read after it.
func stuck(consumer *jetstream.ConsumerInfo, stream jetstream.StreamState) bool {
	return consumer.NumPending == 0 && consumer.NumAckPending == 0 || consumer.Delivered.Stream > stream.LastSeq
}

// Keys lists the tasks that wait or run.
func (c *Conn) Keys(ctx context.Context) ([]Key, error) {
	stream, err := c.js.Stream(ctx, taskStream)
	if err != nil || stream.CachedInfo().State.Msgs == 0 {
		return nil, c.away(err)
	}
	subjects, err := c.subjects(ctx, stream, "task.>")
	var keys []Key
	for subject := range subjects {
		if key, ok := keyOfSubject(subject); ok {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// Withdraw takes a claim's task back. It returns when no module runs it: the
// module has let go, or has been silent for as long as the task's lane allows.
func (c *Conn) Withdraw(ctx context.Context, key Key) error {
	stream, msg, err := c.taskMessage(ctx, key)
	if msg == nil {
		return err
	}
	var task Task
	_ = json.Unmarshal(msg.Data, &task) // one that does not decode is withdrawn like a plain one
	started, err := c.markWithdrawn(ctx, key, msg.Sequence)
	if err != nil {
		return err
	}
	if started {
		tell(c, wakePrefix+key.service, Wake{Lane: task.Lane, Withdrawn: key.claim})
	}
	for deadline := time.Now().Add(task.Lane.wait() + takeoverWatch); started && time.Now().Before(deadline); {
		if err := pace.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
		if _, msg, err = c.taskMessage(ctx, key); msg == nil {
			return err
		}
	}
	return c.away(stream.Purge(ctx, jetstream.WithPurgeSubject(key.task("*", key.claim))))
}

// markWithdrawn replaces the task's report, which fails its module's next heartbeat.
func (c *Conn) markWithdrawn(ctx context.Context, key Key, seq uint64) (started bool, err error) {
	for {
		report, revision, err := getRecord[Report](ctx, c, key.report())
		if err != nil {
			return false, err
		}
		started = report.Seq == seq && (report.Status == Running || report.Status == withdrawn && report.Number > 0)
		mark := Report{Seq: seq, Status: withdrawn}
		if started {
			mark.Number = report.Number
		}
		_, err = put(ctx, c, key.report(), mark,
			jetstream.WithExpectLastSequencePerSubject(revision), jetstream.WithMsgTTL(2*seatWait))
		if !errors.Is(err, errConflict) {
			return started, err
		}
	}
}

// Forget drops the report of a task that has been loaded. What it leaves expires,
// and until then stops a module from running the task again.
func (c *Conn) Forget(key Key, last Report) {
	msg := nats.NewMsg(storePrefix + key.report())
	msg.Header.Set(jetstream.MsgTTLHeader, (2 * plainWait).String())
	msg.Data, _ = json.Marshal(Report{Seq: last.Seq, Status: withdrawn})
	_ = c.nc.PublishMsg(msg) // a report that is left expires too, only later
}
