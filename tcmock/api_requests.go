package tcmock

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Request is a DispatcherRequest. CreateRequest reads the fields from Provider to Interval.
type Request struct {
	Provider  string            `json:"provider"`
	Service   string            `json:"service"`
	Priority  int               `json:"priority,omitzero"` // defaults to 2
	Type      string            `json:"type,omitzero"`
	Owner     string            `json:"owner,omitzero"`   // defaults to alice
	Primary   []string          `json:"primary,omitzero"` // uids
	Secondary []string          `json:"secondary,omitzero"`
	Args      map[string]string `json:"args,omitzero"`
	DataFiles map[string]File   `json:"dataFiles,omitzero"`
	Start     time.Time         `json:"start,omitzero"`
	End       time.Time         `json:"end,omitzero"`
	Interval  int               `json:"interval,omitzero"` // seconds

	UID    string `json:"uid,omitzero"`
	TaskID string `json:"taskID,omitzero"`
	State  string `json:"state,omitzero"`
	// History ends with State. Its Dates are exact, where SOA shows whole seconds.
	History []string    `json:"history,omitzero"`
	Dates   []time.Time `json:"dates,omitzero"`
}

// Ref returns the reference to the request.
func (r Request) Ref() Ref { return Ref{r.UID, requestClass.name} }

// CreateRequest creates a request in the state INITIAL.
func (s *Server) CreateRequest(r Request) Request {
	return get(s, func(db *store) (Request, error) {
		o, err := db.addRequest(r)
		if err != nil {
			return Request{}, err
		}
		return db.describeRequest(o)
	})
}

// Request returns the request with that uid or task id. It is the zero value if there is none, as after a deletion.
func (s *Server) Request(id string) Request {
	return get(s, func(db *store) (Request, error) { return db.request(id) })
}

// Requests returns the requests in these states, or all of them, oldest first.
func (s *Server) Requests(states ...string) []Request {
	return get(s, func(db *store) ([]Request, error) { return db.requestsIn(states) })
}

// States counts the requests in each state. It is cheap however many there are.
func (s *Server) States() map[string]int {
	return get(s, func(db *store) (map[string]int, error) {
		counts := map[string]int{}
		for _, lanes := range db.requests.byService {
			for l, set := range lanes {
				counts[l.state] += len(set)
			}
		}
		return counts, nil
	})
}

// UpdateRequest changes a request as another program would: if it is in the state from, it goes to the state to and
// args are merged. A blank from matches any state, and a blank to keeps it. The result tells whether it matched.
func (s *Server) UpdateRequest(uid, from, to string, args map[string]string) (updated bool) {
	s.on(uid, requestClass, func(db *store, o *object) error {
		if updated = from == "" || from == o.Request.state(); updated {
			db.updateRequest(db.someone(), o, to, sortedArguments(args), nil)
		}
		return nil
	})
	return updated
}

// nextChange returns a channel that is closed at the next change to any object. Call it before testing a condition.
func (s *Server) nextChange() <-chan struct{} {
	return get(s, func(db *store) (chan struct{}, error) {
		if db.changed == nil {
			db.changed = make(chan struct{})
		}
		return db.changed, nil
	})
}

// Await waits until the request with that uid or task id is in one of the states.
func (s *Server) Await(ctx context.Context, id string, states ...string) (Request, error) {
	for {
		changed := s.nextChange()
		r := s.Request(id)
		if slices.Contains(states, r.State) {
			return r, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return r, fmt.Errorf("request %s did not reach %v; its history is %v and its arguments are %v: %w", id, states, r.History, r.Args, ctx.Err())
		}
	}
}

func sortedArguments(args map[string]string) (list []argument) {
	for _, key := range slices.Sorted(maps.Keys(args)) {
		list = append(list, argument{key, args[key]})
	}
	return list
}

func (db *store) addRequest(r Request) (*object, error) {
	by, err := db.as(r.Owner)
	if err != nil {
		return nil, err
	}
	data := &requestData{
		Provider: r.Provider, Service: r.Service, Type: r.Type, Priority: cmp.Or(r.Priority, 2), Interval: r.Interval,
		Start: nanos(r.Start), End: nanos(r.End), Primary: slices.Clone(r.Primary), Secondary: slices.Clone(r.Secondary),
	}
	for _, key := range slices.Sorted(maps.Keys(r.DataFiles)) {
		file, err := db.addFile(by, r.DataFiles[key])
		if err != nil {
			return nil, err
		}
		data.Files = append(data.Files, namedRef{key, file.UID})
	}
	return db.createRequest(by, data, sortedArguments(r.Args))
}

func (db *store) request(id string) (Request, error) {
	if o := cmp.Or(db.objects[id], cmp.Or(db.requests.byTask[id]...)); o != nil && o.Request != nil {
		return db.describeRequest(o)
	}
	return Request{}, nil
}

func (db *store) requestsIn(states []string) (found []Request, err error) {
	for _, o := range db.requests.query(&criteria{states: states}) {
		r, err := db.describeRequest(o)
		if err != nil {
			return nil, err
		}
		found = append(found, r)
	}
	return found, nil
}

func (db *store) describeRequest(o *object) (r Request, err error) {
	d := o.Request
	r = Request{
		UID: o.UID, TaskID: o.ID, Provider: d.Provider, Service: d.Service, Priority: d.Priority, Type: d.Type,
		Owner: db.nameOf(o.Owner), Primary: slices.Clone(d.Primary), Secondary: slices.Clone(d.Secondary),
		Start: timeOf(d.Start), End: timeOf(d.End), Interval: d.Interval, State: d.state(), History: slices.Clone(d.States),
		Args: map[string]string{}, DataFiles: map[string]File{},
	}
	for _, date := range d.Dates {
		r.Dates = append(r.Dates, timeOf(date))
	}
	for i, key := range d.Keys {
		r.Args[key] = d.Values[i]
	}
	for _, ref := range d.Files {
		if file := db.objects[ref.UID]; file != nil {
			if r.DataFiles[ref.Name], err = db.describeFile(file, ""); err != nil {
				break
			}
		}
	}
	return r, err
}

// nanos and timeOf keep the zero time and 0 for each other. Times that nanoseconds cannot hold are clamped.
func nanos(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return int64(t.Sub(time.Unix(0, 0)))
}

func timeOf(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos)
}
