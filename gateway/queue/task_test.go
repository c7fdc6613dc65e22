package queue

import (
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
)

// The queue's behaviour is tested on a real scheduler, in package scheduler. A cluster that lost its stream cannot be made to order.
func TestStuckConsumerIsToldFromABusyOne(t *testing.T) {
	consumer := func(delivered uint64, unacknowledged int) *jetstream.ConsumerInfo {
		return &jetstream.ConsumerInfo{Delivered: jetstream.SequenceInfo{Stream: delivered}, NumAckPending: unacknowledged}
	}
	stream := jetstream.StreamState{LastSeq: 8}
	assert.True(t, stuck(consumer(1299, 8), stream), "it outlived its stream")
	assert.True(t, stuck(consumer(8, 0), stream), "it knows of no task")
	assert.False(t, stuck(consumer(8, 8), stream), "its tasks are running")
	assert.False(t, stuck(&jetstream.ConsumerInfo{NumPending: 8}, stream), "its tasks wait")
}
