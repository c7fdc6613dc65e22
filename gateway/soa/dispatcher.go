package soa

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"
)

// DispatcherService is Core DispatcherManagement. Query and Update are unpublished operations, and no recording of
// any of the three exists: their shapes come from public bindings.
type DispatcherService struct{ service }

// NewRequest describes a DispatcherRequest to create.
type NewRequest struct {
	Provider, Service, Type string
	Priority                int // 1 low to 3 high
	Primary, Secondary      []Ref
	Start, End              time.Time // sent to the minute, in their own zone: which zone the server reads is unknown
	Interval                int       // seconds between repeats (inferred)
	Args                    map[string]string
	DataFiles               map[string]Ref
}

// Create calls createDispatcherRequest. A request has no client id, so give it a Type by which it can be found
// after ErrOutcomeUnknown.
func (s DispatcherService) Create(ctx context.Context, policy Policy, requests ...NewRequest) ([]Created, error) {
	inputs := make([]params, len(requests))
	for i, r := range requests {
		inputs[i] = params{"providerName": r.Provider, "serviceName": r.Service, "type": r.Type, "priority": r.Priority,
			"primaryObjects": wireRefs(r.Primary), "secondaryObjects": wireRefs(r.Secondary), "startTime": minute(r.Start), "endTime": minute(r.End),
			"interval": r.Interval, "keyValueArgs": keyValues(r.Args), "dataFiles": keyFiles(r.DataFiles)}
	}
	output, data, err := callList(ctx, s.service, opCreateRequests, policy, inputs, nil)
	if err != nil {
		return nil, err
	}
	outputs, ok := byPosition(output, len(requests), data.PartialErrors)
	if !ok {
		return nil, errorf(ErrOutcomeUnknown, "Teamcenter created some of the requests and does not say which: %v", cmp.Or(data.Err(), errors.New("it gave no error")))
	}
	results := make([]Created, len(requests))
	for i, v := range outputs {
		results[i] = data.created(opCreateRequests, i, "", v)
	}
	return results, nil
}

// RequestQuery matches requests that have one of the values of each field that is set. It needs at least one.
type RequestQuery struct {
	Providers, Services, States []string
	Priorities                  []int
	Primary                     []Ref
	TaskIDs, Types              []string
	ModifiedBefore              time.Time // sent like NewRequest.Start (inferred)
}

// Found is the result for one RequestQuery, in no order. The requests' properties are in Data.Objects.
type Found struct {
	Requests []Ref
	Data     *ServiceData
}

// Query calls queryDispatcherRequests, which has no limit or paging. With NoProperties the requests are not loaded.
// A query that fails is the call's error, so that it cannot pass for an empty queue.
func (s DispatcherService) Query(ctx context.Context, policy Policy, queries ...RequestQuery) ([]Found, error) {
	type input struct {
		Providers  []string `json:"providers"`
		Services   []string `json:"services"`
		States     []string `json:"states"`
		Priorities []int    `json:"priorities"`
		Modified   string   `json:"modifiedDate"`
		Primary    []Ref    `json:"primaryObjects"`
		TaskIDs    []string `json:"taskID"`
		Types      []string `json:"type"`
		Unloaded   bool     `json:"unLoaded"`
	}
	inputs := make([]input, len(queries))
	for i, q := range queries {
		if len(q.Providers)+len(q.Services)+len(q.States)+len(q.Priorities)+len(q.Primary)+len(q.TaskIDs)+len(q.Types) == 0 && q.ModifiedBefore.IsZero() {
			return nil, errorf("", "a query for requests needs at least one criterion: Teamcenter skips one that has none")
		}
		inputs[i] = input{list(q.Providers), list(q.Services), list(q.States), list(q.Priorities), minute(q.ModifiedBefore),
			wireRefs(q.Primary), list(q.TaskIDs), list(q.Types), policy == NoProperties}
	}
	output, data, err := callList(ctx, s.service, opQueryRequests, policy, inputs, nil)
	if err != nil {
		return nil, err
	}
	// An error that names an object is about one of the requests found, or about a primary object, not about the query.
	if err := data.errWhere(func(p PartialError) bool { return p.UID == "" || !output.IsArray() }); err != nil {
		return nil, err
	}
	outputs, ok := byPosition(output, len(queries), data.PartialErrors)
	if !ok {
		return nil, errorf("", "Teamcenter's reply to %s does not have one output for each of the %d queries", opQueryRequests.short(), len(queries))
	}
	results := make([]Found, len(queries))
	for i, v := range outputs {
		if !v.Exists() && data.Err() != nil {
			return nil, data.whyMissing(opQueryRequests, i, "")
		}
		results[i].Data = data
		for _, request := range elements(v.Get("queriedRequests")) {
			results[i].Requests = append(results[i].Requests, parseRef(request))
		}
	}
	return results, nil
}

// RequestUpdate moves a request from one state to another, if it is still in the first. Args and DataFiles are
// merged by key; nothing removes a key.
type RequestUpdate struct {
	Request   Ref
	From, To  string
	Args      map[string]string
	DataFiles map[string]Ref
}

// Updated is the result for one RequestUpdate. A lost swap is Updated false with no Err, however the server put it.
type Updated struct {
	Updated bool
	Request Object // with the policy's properties, if the reply held them
	Data    *ServiceData
	Err     error
}

// Update calls updateDispatcherRequests. Only an explicit wasRequestUpdated:true counts as updated. If the server
// reports a lost swap by an exception, the other updates of that call get ErrOutcomeUnknown.
func (s DispatcherService) Update(ctx context.Context, policy Policy, updates ...RequestUpdate) ([]Updated, error) {
	type input struct {
		Request   Ref        `json:"requestToUpdate"`
		From      string     `json:"currentState"`
		To        string     `json:"nextState"`
		Type      string     `json:"type"`
		Args      []keyValue `json:"keyValueArgs"`
		DataFiles []keyFile  `json:"dataFiles"`
	}
	inputs := make([]input, len(updates))
	for i, u := range updates {
		inputs[i] = input{u.Request.wire(), u.From, u.To, "", keyValues(u.Args), keyFiles(u.DataFiles)}
	}
	output, data, err := callList(ctx, s.service, opUpdateRequests, policy, inputs, nil)
	if HasCode(err, codeStateMismatch) && !Transient(err) {
		if len(updates) > 1 {
			return nil, errorf(ErrOutcomeUnknown, "one of %d updates lost its swap, and Teamcenter does not say which: %v", len(updates), err)
		}
		data, err = &ServiceData{}, nil
	}
	if err != nil {
		return nil, err
	}
	outputs, results := byKey(opUpdateRequests, output), make([]Updated, len(updates))
	for i, u := range updates {
		r := Updated{Updated: outputs[u.Request.UID].Get("wasRequestUpdated").Bool(), Request: data.object(u.Request), Data: data}
		if !r.Updated {
			if r.Err = data.inputErr(i, u.Request.UID); r.Err == nil {
				r.Err = data.errWhere(func(p PartialError) bool { return p.Index < 0 && (p.UID == "" || len(updates) == 1) })
			}
			if HasCode(r.Err, codeStateMismatch) {
				r.Err = nil
			}
		}
		results[i] = r
	}
	return results, nil
}

type keyValue struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

type keyFile struct {
	Key  string `json:"key"`
	File Ref    `json:"file"`
}

func keyValues(args map[string]string) []keyValue {
	pairs := make([]keyValue, 0, len(args))
	for _, key := range slices.Sorted(maps.Keys(args)) {
		pairs = append(pairs, keyValue{key, args[key]})
	}
	return pairs
}

func keyFiles(files map[string]Ref) []keyFile {
	pairs := make([]keyFile, 0, len(files))
	for _, key := range slices.Sorted(maps.Keys(files)) {
		pairs = append(pairs, keyFile{key, files[key].wire()})
	}
	return pairs
}

func minute(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format("01/02/2006 15:04")
}
