package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Seat is one licence of a pool. It is a message that is never acknowledged:
// its holder keeps it by heartbeat and hands it back, or falls silent and loses it.
type Seat struct {
	msg  jetstream.Msg
	kept time.Time
}

// TakeSeat waits a moment for a seat, in line with the other modules. It gives nil if none came.
func (c *Conn) TakeSeat(ctx context.Context, pool string) (*Seat, error) {
	consumer, err := c.consumer(ctx, seatStream, seatConsumer(pool))
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil, fmt.Errorf("the scheduler has no licence pool %q: set Licence.%s in transscheduler.properties", pool, pool)
	} else if err != nil {
		return nil, err
	}
	asked := time.Now()
	batch, err := consumer.Fetch(1, jetstream.FetchMaxWait(2*time.Second))
	if err != nil {
		return nil, c.away(err)
	}
	for msg := range batch.Messages() {
		return &Seat{msg: msg, kept: asked}, nil
	}
	return nil, c.away(batch.Error())
}

// Keep is the seat's heartbeat, to be called when the scheduler has just answered.
// It is false once the seat may have gone to another.
func (s *Seat) Keep() bool {
	if time.Since(s.kept) > exclusiveWait {
		return false
	}
	if s.msg.InProgress() == nil {
		s.kept = time.Now()
	}
	return true
}

// Release hands the seat back. Call it only when the licensed processes are gone.
func (s *Seat) Release() {
	// After a long silence the seat is another's, and the scheduler would free it all the same.
	if time.Since(s.kept) <= exclusiveWait {
		_ = s.msg.Nak() // else it returns when its wait is over
	}
}

func seatConsumer(pool string) string { return "seat-" + digest(pool) }

// provisionSeats makes the seats in the stream those of the settings.
func (c *Conn) provisionSeats(ctx context.Context, seats map[string]int) error {
	stream, err := c.js.Stream(ctx, seatStream)
	if err != nil {
		return err
	}
	surplus, err := c.subjects(ctx, stream, "seat.>")
	if err != nil {
		return err
	}
	for pool, count := range seats {
		if _, err := stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
			Durable: seatConsumer(pool), Description: pool, FilterSubject: "seat." + digest(pool) + ".*",
			AckPolicy: jetstream.AckExplicitPolicy, AckWait: seatWait, MaxAckPending: max(count, 1),
		}); err != nil {
			return err
		}
		for n := range count {
			subject := fmt.Sprintf("seat.%s.%d", digest(pool), n)
			if _, exists := surplus[subject]; !exists {
				// Another node may be doing the same.
				_, err := put(ctx, c, subject, n, jetstream.WithExpectLastSequencePerSubject(0))
				if err != nil && !errors.Is(err, errConflict) {
					return err
				}
			}
			delete(surplus, subject)
		}
	}
	for subject := range surplus {
		if err := stream.Purge(ctx, jetstream.WithPurgeSubject(subject)); err != nil {
			return err
		}
	}
	return nil
}
