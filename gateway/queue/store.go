package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
)

// Format is the version of the streams below and of the messages in them.
const Format = "1"

const (
	formatKey = "tcdispatch.format"

	taskStream   = "TASKS"   // task.SERVICE.OBJECTS.LANE.CLAIM, until a module has run it
	seatStream   = "SEATS"   // seat.POOL.N, never acknowledged: holding one is having the seat
	recordStream = "REPORTS" // the last message of report.SERVICE.CLAIM, of adopt.* and of controls

	// Every message stored in recordStream is repeated under this prefix, so that nobody polls.
	seenPrefix = "seen."
)

// ErrFormat means that the store was written by a later release.
var ErrFormat = errors.New("the scheduler's store has an unknown format")

// errConflict means that a record is not at the revision that the writer expected.
var errConflict = errors.New("the record has changed")

// ErrTooLarge means that a message passes the scheduler's limit, so that trying again cannot help.
var ErrTooLarge = errors.New("the task or its report is larger than the scheduler's limit of 8 MiB")

func streams(replicas int) []jetstream.StreamConfig {
	configs := []jetstream.StreamConfig{
		{Name: taskStream, Subjects: []string{"task.>"}, Retention: jetstream.WorkQueuePolicy, MaxConsumers: 20000},
		{Name: seatStream, Subjects: []string{"seat.>"}, Retention: jetstream.WorkQueuePolicy},
		{
			Name: recordStream, Subjects: []string{"report.>", "adopt.>", controlsSubject},
			MaxMsgsPerSubject: 1, AllowMsgTTL: true,
			RePublish: &jetstream.RePublish{Source: ">", Destination: newsPrefix + seenPrefix + ">"},
			// A module may be given direct reads of chosen subjects, which the other read API cannot limit.
			AllowDirect: true,
		},
	}
	for i := range configs {
		for j, subject := range configs[i].Subjects {
			configs[i].Subjects[j] = storePrefix + subject
		}
		configs[i].SubjectTransform = &jetstream.SubjectTransformConfig{Source: storePrefix + ">", Destination: ">"}
		configs[i].Replicas = replicas
		configs[i].Metadata = map[string]string{formatKey: Format}
	}
	return configs
}

// Maintain makes the streams and the licence seats, and makes them again if they
// vanish, until ctx ends. It fails only on a store that it must not touch.
func Maintain(ctx context.Context, c *Conn, replicas int, seats map[string]int, log *slog.Logger) error {
	c.serveRoster(ctx, seats, log)
	ready := false
	for {
		c.Roster() // which notices the silent
		var err error
		if ready {
			_, err = c.js.Stream(ctx, recordStream)
			ready = !errors.Is(err, jetstream.ErrStreamNotFound)
		}
		if !ready {
			err = c.provision(ctx, replicas, seats)
			ready = err == nil
		}
		if errors.Is(err, ErrFormat) {
			return err
		}
		pause := 5 * time.Second
		if !ready {
			pause = 50 * time.Millisecond
		}
		if pace.Sleep(ctx, pause) != nil {
			return nil
		}
	}
}

func (c *Conn) provision(ctx context.Context, replicas int, seats map[string]int) error {
	if err := c.Away(); err != nil {
		return err
	}
	for _, config := range streams(replicas) {
		stream, err := c.js.Stream(ctx, config.Name)
		switch {
		case errors.Is(err, jetstream.ErrStreamNotFound):
			_, err = c.js.CreateStream(ctx, config)
		case err != nil:
		case stream.CachedInfo().Config.Metadata[formatKey] != Format:
			err = fmt.Errorf("%w: stream %s is in format %q, and this release reads %s",
				ErrFormat, config.Name, stream.CachedInfo().Config.Metadata[formatKey], Format)
		case stream.CachedInfo().Config.Replicas != replicas || !slices.Equal(stream.CachedInfo().Config.Subjects, config.Subjects):
			_, err = c.js.UpdateStream(ctx, config)
		}
		if err != nil {
			return err
		}
	}
	if err := c.provisionSeats(ctx, seats); err != nil {
		return err
	}
	tell(c, whoSubject, struct{}{}) // parts that connected first now find the streams
	return nil
}

// Ready reports whether the scheduler can store work now.
func (c *Conn) Ready(ctx context.Context) error {
	_, err := c.js.Stream(ctx, recordStream)
	return c.away(err)
}

// put stores value on subject and gives its revision.
func put[T any](ctx context.Context, c *Conn, subject string, value T, opts ...jetstream.PublishOpt) (uint64, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	ack, err := c.js.Publish(ctx, storePrefix+subject, data, append(opts, jetstream.WithRetryAttempts(0))...)
	var refused *jetstream.APIError
	switch {
	case err == nil:
		return ack.Sequence, nil
	case errors.Is(err, nats.ErrMaxPayload):
		return 0, ErrTooLarge
	case errors.As(err, &refused) && (refused.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence ||
		refused.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant):
		return 0, errConflict
	default:
		return 0, c.away(err)
	}
}

// getRecord reads a subject of recordStream. Revision 0 means that it is empty.
// A replica may answer, so what follows from the value must be written on that revision.
func getRecord[T any](ctx context.Context, c *Conn, subject string) (value T, revision uint64, err error) {
	// The library's own call first asks for the stream's description, which a module may not see.
	msg, err := c.request(ctx, directGet(subject))
	if err != nil {
		return value, 0, err
	}
	switch status := msg.Header.Get("Status"); status {
	case "":
		if revision, err = strconv.ParseUint(msg.Header.Get(jetstream.SequenceHeader), 10, 64); err != nil {
			return value, 0, c.away(err)
		}
		return value, revision, json.Unmarshal(msg.Data, &value)
	case "404":
		return value, 0, nil
	default:
		return value, 0, c.away(fmt.Errorf("status %s %s", status, msg.Header.Get("Description")))
	}
}

func directGet(subject string) string { return "$JS.API.DIRECT.GET." + recordStream + "." + subject }

// subjects lists what a stream holds under filter.
func (c *Conn) subjects(ctx context.Context, stream jetstream.Stream, filter string) (map[string]uint64, error) {
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(filter))
	if err != nil {
		return nil, c.away(err)
	}
	return info.State.Subjects, nil
}

// consumer gives a handle on a consumer that a client or the scheduler has made.
func (c *Conn) consumer(ctx context.Context, stream, name string) (jetstream.Consumer, error) {
	if known, ok := c.consumers.Load(name); ok {
		return known.(jetstream.Consumer), nil
	}
	consumer, err := c.js.Consumer(ctx, stream, name)
	if err != nil {
		return nil, c.away(err)
	}
	c.consumers.Store(name, consumer)
	return consumer, nil
}

// Adopt decides which client carries on with a claim whose holder is gone: one caller gets true.
func (c *Conn) Adopt(ctx context.Context, claim, holder string) (bool, error) {
	// The lock expires, in case its winner dies before it has told Teamcenter.
	_, err := put(ctx, c, "adopt."+digest(claim, holder), c.instance,
		jetstream.WithExpectLastSequencePerSubject(0), jetstream.WithMsgTTL(5*time.Second))
	if errors.Is(err, errConflict) {
		return false, nil
	}
	return err == nil, err
}
