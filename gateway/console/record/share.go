package record

import (
	"bytes"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

// shareSize is about how much one message holds.
const shareSize = 512 << 10

// share tells the other clients what this one has learnt. What they miss, their census finds.
func (r *Record) share(entries []entry) {
	if len(entries) == 0 || r.Queue == nil || len(r.Queue.Roster().Clients) < 2 {
		return
	}
	var message []byte
	for i, e := range entries {
		if message = append(message, e.line...); len(message) > shareSize || i == len(entries)-1 {
			r.Queue.Share(queue.Records, message)
			message = message[:0]
		}
	}
}

// takeShared takes in what another client has shared.
func (r *Record) takeShared(message []byte) {
	r.writing.Lock()
	defer r.writing.Unlock()
	var entries []entry
	for line := range bytes.Lines(message) {
		if e, ok := parseEntry(line); ok && r.isNews(e.head) {
			entries = append(entries, e)
		}
	}
	r.add(entries)
}
