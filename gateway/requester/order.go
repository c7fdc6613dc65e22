package requester

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// Order is a request as a user words it. Place fills in the draft's objects and data files.
type Order struct {
	request.Draft
	// Objects and Secondaries are uids. Items are ID/REV, or ID for its newest revision.
	Objects, Items, Secondaries []string
	// File is uploaded to a new item, in a dataset of DatasetType or else of a type that the service takes.
	File, DatasetType string
	// Attachments is the local files that become data files, by key.
	Attachments map[string]string
	// Out is the folder for the results, if they are to be downloaded.
	Out string
}

// Placed is an order's request.
type Placed struct {
	request.Request
	order  Order
	before snapshot
}

// Place uploads an order's files, creates its request, and reads that back.
func (q Requester) Place(ctx context.Context, o Order) (p Placed, err error) {
	if o.Out != "" {
		if err := os.MkdirAll(o.Out, 0o755); err != nil { // now, and not after an hour's translation
			return p, fmt.Errorf("no folder for the results: %w", err)
		}
	}
	if err := q.resolve(ctx, &o); err != nil {
		return p, err
	}
	if p.order = o; o.Out != "" {
		if p.before, err = q.snapshot(ctx, slices.Concat(o.Primary, o.Secondary)); err != nil {
			return p, err
		}
	}
	o.Type = "OnDemand"
	uids, err := q.Create(ctx, o.Draft)
	if errors.Is(err, soa.ErrOutcomeUnknown) {
		err = fmt.Errorf("the request may or may not exist, so list the requests before you ask again: %w", err)
	}
	if err != nil {
		return p, err
	}
	requests, err := q.Load(ctx, uids)
	if len(requests) == 0 {
		return p, errors.Join(fmt.Errorf("request %s was created, and cannot be read back", uids[0]), err)
	}
	p.Request = requests[0]
	return p, nil
}

// resolve uploads only once all that the order names has been found.
func (q Requester) resolve(ctx context.Context, o *Order) (err error) {
	if o.Primary, err = q.objects(ctx, o.Objects); err != nil {
		return err
	}
	if o.Secondary, err = q.objects(ctx, o.Secondaries); err != nil {
		return err
	}
	for _, id := range o.Items {
		var revision string
		if i := strings.LastIndexByte(id, '/'); i >= 0 {
			id, revision = id[:i], id[i+1:]
		}
		found, err := q.TC.Data.FindItem(ctx, soa.NoProperties, id, revision)
		if err != nil {
			return err
		}
		o.Primary = append(o.Primary, found.Revision.Ref)
	}
	o.DataFiles = map[string]soa.Ref{}
	for key, path := range o.Attachments {
		if o.DataFiles[key], err = q.Upload(ctx, q.Files, path); err != nil {
			return err
		}
	}
	if o.File == "" {
		return nil
	}
	types := q.Settings.Route(o.Service).SourceTypes
	if o.DatasetType != "" {
		types = []string{o.DatasetType}
	}
	dataset, err := q.newDataset(ctx, o.File, types)
	o.Primary = append(o.Primary, dataset)
	return err
}

func (q Requester) objects(ctx context.Context, uids []string) ([]soa.Ref, error) {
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
