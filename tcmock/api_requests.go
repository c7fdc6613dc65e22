package tcmock

import (
	"cmp"
	"context"
	"fmt"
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
		return db.describeRequest(o), nil
	})
}

// Request returns the request with that uid or task id. It is the zero value if there is none, as after a deletion.
func (s *Server) Request(id string) Request {
	return get(s, func(db *store) (Request, error) {
		if o := cmp.Or(db.objects[id], cmp.Or(db.requests.byTask[id]...)); o != nil && o.Request != nil {
			return db.describeRequest(o), nil
		}
		return Request{}, nil
	})
}

// Requests returns the requests in these states, or all of them, oldest first.
func (s *Server) Requests(states ...string) []Request {
	return get(s, func(db *store) ([]Request, error) { return db.requestsIn(states), nil })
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
