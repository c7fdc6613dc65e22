package request

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// loadChunk keeps a reply well within Teamcenter's limit on property values, which is unknown.
const loadChunk = 500

// Store reads and changes the requests in Teamcenter.
type Store struct{ TC *soa.Client }

// Query matches the requests that have one of the values of each field that is set. It needs at least one.
type Query struct {
	Provider string
	Services []string
	States   []State
	// Priorities, Primary, TaskIDs and Types are matched exactly.
	Priorities     []int
	Primary        []soa.Ref
	TaskIDs, Types []string
	ModifiedBefore time.Time
}

// Of narrows a query to one service, unless that is zero.
func (q Query) Of(service Service) Query {
	if service != (Service{}) {
		q.Provider, q.Services = service.Provider, []string{service.Name}
	}
	return q
}

// Find gives the uids that each query matches, in no order. Teamcenter has no limit or paging.
func (s Store) Find(ctx context.Context, queries ...Query) ([][]string, error) {
	inputs := make([]soa.RequestQuery, len(queries))
	for i, q := range queries {
		inputs[i] = soa.RequestQuery{
			Services: q.Services, States: spellings(q.States), Priorities: q.Priorities,
			Primary: q.Primary, TaskIDs: q.TaskIDs, Types: q.Types, ModifiedBefore: q.ModifiedBefore,
		}
		if q.Provider != "" {
			inputs[i].Providers = []string{q.Provider}
		}
	}
	found, err := s.TC.Dispatcher.Query(ctx, soa.NoProperties, inputs...)
	if err != nil {
		return nil, err
	}
	uids := make([][]string, len(found))
	for i, f := range found {
		uids[i] = make([]string, len(f.Requests))
		for j, ref := range f.Requests {
			uids[i][j] = ref.UID
		}
	}
	return uids, nil
}

// Load reads requests in the given order, and leaves out those that are gone or unreadable.
func (s Store) Load(ctx context.Context, uids []string) ([]Request, error) {
	requests := make([]Request, 0, len(uids))
	for uids := range slices.Chunk(uids, loadChunk) {
		data, err := s.TC.Data.Load(ctx, wholePolicy, uids...)
		if err != nil {
			return nil, err
		}
		for _, uid := range uids {
			if o := data.Objects[uid]; o.Has("currentState") {
				var r Request
				r.read(o, data)
				requests = append(requests, r)
			}
		}
	}
	return requests, nil
}

// List reads the requests that a query matches, oldest first.
func (s Store) List(ctx context.Context, q Query) ([]Request, error) {
	found, err := s.Find(ctx, q)
	if err != nil {
		return nil, err
	}
	requests, err := s.Load(ctx, found[0])
	slices.SortStableFunc(requests, func(a, b Request) int { return a.Created.Compare(b.Created) })
	return requests, err
}

// Get reads one request by its task id. The error is soa.ErrNotFound if there is none.
func (s Store) Get(ctx context.Context, taskID string) (Request, error) {
	requests, err := s.List(ctx, Query{TaskIDs: []string{taskID}})
	if err != nil || len(requests) == 0 {
		return Request{}, cmp.Or(err, notFound(taskID))
	}
	return requests[0], nil
}

func notFound(taskID string) error {
	return &soa.Error{Kind: soa.ErrNotFound, Message: fmt.Sprintf("Teamcenter has no request with the task id %q", taskID)}
}

// Reread brings r's state, history, arguments and data files up to date. The error is soa.ErrNotFound if r was deleted.
func (s Store) Reread(ctx context.Context, r *Request) error {
	data, err := s.TC.Data.Load(ctx, changingPolicy, r.UID)
	if err != nil {
		return err
	}
	o, err := data.Get(r.UID)
	if err == nil && !o.Has("currentState") {
		err = cmp.Or(data.Err(), fmt.Errorf("the state of request %s cannot be read", r.UID))
	}
	if err == nil {
		r.read(o, data)
	}
	return err
}

// Edit is what a swap writes beside the state. Both are merged by key; nothing removes a key.
type Edit struct {
	Args      map[string]string
	DataFiles map[string]soa.Ref
}

// Swap moves r to next if it is still in the state that r shows, and then brings r up to date.
func (s Store) Swap(ctx context.Context, r *Request, next State, edit Edit) (won bool, err error) {
	update := soa.RequestUpdate{Request: r.ref(), From: r.spelling, To: string(next), Args: edit.Args, DataFiles: edit.DataFiles}
	if next == r.State {
		update.To = r.spelling
	}
	results, err := s.TC.Dispatcher.Update(ctx, changingPolicy, update)
	switch {
	case err != nil:
		return false, err
	case !results[0].Updated:
		return false, results[0].Err
	case results[0].Request.Has("currentState"):
		r.read(results[0].Request, results[0].Data)
		return true, nil
	default: // that the reply holds the request is inferred
		err = s.Reread(ctx, r)
		return err == nil, err
	}
}

// Create makes requests and gives their uids. After soa.ErrOutcomeUnknown some may exist: see CreateOnce.
func (s Store) Create(ctx context.Context, drafts ...Draft) (uids []string, err error) {
	for drafts := range slices.Chunk(drafts, loadChunk) {
		inputs := make([]soa.NewRequest, len(drafts))
		for i, d := range drafts {
			inputs[i] = soa.NewRequest{
				Provider: d.Service.Provider, Service: d.Service.Name, Type: d.Type, Priority: d.Priority,
				Primary: d.Primary, Secondary: d.Secondary, Args: d.Args, DataFiles: d.DataFiles,
				Start: d.Start, End: d.End, Interval: d.Interval,
			}
		}
		created, err := s.TC.Dispatcher.Create(ctx, soa.NoProperties, inputs...)
		if err != nil {
			return uids, err
		}
		for _, c := range created {
			if c.Err != nil {
				return uids, c.Err
			}
			uids = append(uids, c.Object.UID)
		}
	}
	return uids, nil
}

// Upload makes a local file one that a request can hold as a data file.
func (s Store) Upload(ctx context.Context, files fms.Mover, path string) (soa.Ref, error) {
	file := soa.RegularFile{Name: filepath.Base(path)}
	tickets, err := s.TC.Files.RegularTickets(ctx, file)
	if err == nil {
		err = tickets[0].Err
	}
	if err != nil {
		return soa.Ref{}, err
	}
	file.Ticket = tickets[0].Ticket
	if err := files.Upload(ctx, file.Ticket, path); err != nil {
		return soa.Ref{}, err
	}
	committed, err := s.TC.Files.CommitRegular(ctx, file)
	if err != nil {
		return soa.Ref{}, err
	}
	return committed[0].Object.Ref, committed[0].Err
}
