package soa

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

const patient, often = time.Minute, 5 * time.Millisecond

var requestPolicy = NewPolicy(
	Type{Name: "DispatcherRequest", Properties: []string{"currentState", "type"}, Follow: []string{"primaryObjects"}},
	Type{Name: "Dataset", Properties: []string{"object_name"}})

// connect makes a pool of one session, unless a change says otherwise.
func connect(t testing.TB, url string, changes ...func(*Config)) (*Pool, *Client) {
	config := Config{URL: url, User: "dcproxy", Password: func() (string, error) { return "dcproxy", nil }, Sessions: 1}
	for _, change := range changes {
		change(&config)
	}
	pool, err := NewPool(config)
	require.NoError(t, err)
	t.Cleanup(func() { pool.Close() })
	return pool, New(pool)
}

func (p *Pool) waiting() (n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.queue.lines {
		n += len(l.waiters)
	}
	return n
}

// together keeps the pool's one session busy until n calls wait behind it, so that they are merged.
func together(t *testing.T, mock *tcmock.Server, pool *Pool, n int, call func(i int)) {
	held := mock.Hold(tcmock.Hold{Operation: "getPreferences"})
	var calls sync.WaitGroup
	calls.Go(func() { _, _ = New(pool).Preferences.Get(t.Context(), "any") })
	<-held.Reached()
	for i := range n {
		calls.Go(func() { call(i) })
	}
	require.Eventually(t, func() bool { return pool.waiting() == n }, patient, often)
	held.Release()
	calls.Wait()
}

func newRequests(mock *tcmock.Server, n int) []Ref {
	refs := make([]Ref, n)
	for i := range refs {
		_, source := mock.AddSource("Text", "a.txt", "text")
		refs[i] = Ref(mock.CreateRequest(tcmock.Request{Provider: "ACME", Service: "upper", Primary: []string{source.UID}}).Ref())
	}
	return refs
}

// canned answers every call with one reply, and keeps the last call.
type canned struct {
	reply string
	last  Call
}

func (c *canned) Call(_ context.Context, call Call) (json.RawMessage, error) {
	c.last = call
	return json.RawMessage(c.reply), nil
}
