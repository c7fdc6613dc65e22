package fms

import (
	"context"
	"crypto/sha256"
	"net/http"
	"sync"
)

// RollBack implements Mover, for this client's own uploads. It is tried once. Only an FSC has a way to roll back, so it
// does nothing for a file that went through the gateway.
func (c *Client) RollBack(ctx context.Context, ticket string) error {
	kept, ok := c.receipts.get(ticket)
	if !ok {
		return nil
	}
	w := newWatch(ctx, c.stall)
	defer w.stop()
	fields := []field{{"FMS_FORMPART_ROLLBACK_FILESTOREID", kept.volume}, {"FMS_FORMPART_ROLLBACK_TICKET", ticket}}
	response, err := c.do(w, kept.route, http.MethodPost, "/", ticket, newForm(fields, "", http.NoBody, 0))
	if err != nil {
		return err
	}
	defer discard(response)
	_, err = confirmation(w, kept.route, response, ticket, "RESULT_ROLLBACK_SUCCESS")
	return err
}

// receipt is where an FSC said that it put an upload.
type receipt struct {
	route  route
	volume string
}

// receipts holds those of at least the last maxReceipts uploads. A commit does not pass through this package, so
// they can only be forgotten by age.
type receipts struct {
	mu           sync.Mutex
	newer, older map[[sha256.Size]byte]receipt // by a digest of the ticket, which is smaller and no secret
}

const maxReceipts = 8192

func (r *receipts) put(ticket string, kept receipt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer == nil || len(r.newer) == maxReceipts {
		r.older, r.newer = r.newer, map[[sha256.Size]byte]receipt{}
	}
	r.newer[sha256.Sum256([]byte(ticket))] = kept
}

func (r *receipts) get(ticket string) (kept receipt, ok bool) {
	key := sha256.Sum256([]byte(ticket))
	r.mu.Lock()
	defer r.mu.Unlock()
	if kept, ok = r.newer[key]; !ok {
		kept, ok = r.older[key]
	}
	return kept, ok
}
