package record

import (
	"bytes"

	"github.com/nats-io/nats.go"
)

const (
	// sharePrefix names the journal's format too. No module's credential may use the subject.
	sharePrefix = "records.1."
	shareSize   = 512 << 10
)

// share tells the other clients what this one has learnt. What they miss, their census finds.
func (r *Record) share(entries []entry) {
	if len(entries) == 0 || r.Queue == nil || len(r.Queue.Roster().Clients) < 2 {
		return
	}
	var message []byte
	for i, e := range entries {
		if message = append(message, e.line...); len(message) > shareSize || i == len(entries)-1 {
			_ = r.Queue.JetStream().Conn().Publish(sharePrefix+r.Queue.Instance(), message)
			message = message[:0]
		}
	}
}

// listen takes in what the other clients share, until the function that it gives is called.
func (r *Record) listen() (stop func()) {
	if r.Queue == nil {
		return func() {}
	}
	sub, _ := r.Queue.JetStream().Conn().Subscribe(sharePrefix+"*", func(msg *nats.Msg) { // only a closed connection refuses
		if msg.Subject == sharePrefix+r.Queue.Instance() {
			return
		}
		r.writing.Lock()
		defer r.writing.Unlock()
		var entries []entry
		for line := range bytes.Lines(msg.Data) {
			if e, ok := parseEntry(line); ok && r.isNews(e.head) {
				entries = append(entries, e)
			}
		}
		r.add(entries)
	})
	return func() { _ = sub.Unsubscribe() }
}
