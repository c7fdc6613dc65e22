// Package requester does what a Teamcenter user does around a translation: put a file
// in, ask, wait for the request, and take the results out.
package requester

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// Requester acts as one Teamcenter user.
type Requester struct {
	request.Store
	Files fms.Mover
}

// Objects finds objects by their uids.
func (q Requester) Objects(ctx context.Context, uids []string) ([]soa.Ref, error) {
	data, err := q.TC.Data.Load(ctx, soa.NoProperties, uids...)
	if err != nil {
		return nil, err
	}
	refs := make([]soa.Ref, len(uids))
	for i, uid := range uids {
		o, err := data.Get(uid)
		if err != nil {
			return nil, err
		}
		refs[i] = o.Ref
	}
	return refs, nil
}

// Revision finds ID/REV, or the newest revision of ID.
func (q Requester) Revision(ctx context.Context, name string) (soa.Ref, error) {
	id, revision := name, ""
	if i := strings.LastIndexByte(name, '/'); i >= 0 {
		id, revision = name[:i], name[i+1:]
	}
	found, err := q.TC.Data.FindItem(ctx, soa.NoProperties, id, revision)
	return found.Revision.Ref, err
}

// Ask creates a request, and reads it back.
func (q Requester) Ask(ctx context.Context, draft request.Draft) (request.Request, error) {
	uids, err := q.Create(ctx, draft)
	if errors.Is(err, soa.ErrOutcomeUnknown) {
		err = fmt.Errorf("the request may or may not exist, so list the requests before you ask again: %w", err)
	}
	if err != nil {
		return request.Request{}, err
	}
	requests, err := q.Load(ctx, uids)
	if len(requests) == 0 {
		return request.Request{}, errors.Join(fmt.Errorf("request %s was created, and cannot be read back", uids[0]), err)
	}
	return requests[0], nil
}
