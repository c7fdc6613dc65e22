// Package soa speaks Teamcenter's JSON SOA protocol, and needs nothing else of tcdispatch.
//
// A [Client] has one field for each Teamcenter service. It stands on a [Caller], normally a [Pool] of sessions
// that merges concurrent calls into batches. Methods take lists. Their error means that the call as a whole
// failed; what went wrong with one input is in that input's result, or in [ServiceData.PartialErrors].
package soa

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/tidwall/gjson"
)

// Caller sends one call and returns Teamcenter's reply. An exception is returned as an error.
type Caller interface {
	Call(ctx context.Context, call Call) (json.RawMessage, error)
}

// Call is one SOA operation with its parameters.
type Call struct {
	// Operation is the service and the operation, such as "Core-2007-09-DataManagement/loadObjects".
	Operation string          `json:"operation"`
	Policy    Policy          `json:"policy,omitempty"`
	State     State           `json:"state,omitzero"`
	Body      json.RawMessage `json:"body,omitempty"`
}

// State is the session state that travels in a call's header. Blank fields are the login's.
type State struct {
	GroupMember string `json:"groupMember,omitempty"` // a uid
	Role        string `json:"role,omitempty"`
	Locale      string `json:"locale,omitempty"`
	Volume      string `json:"volume,omitempty"` // the uid of the volume that new files go to; the key is inferred
}

// Client holds the typed services. It is safe for concurrent use.
type Client struct {
	Session     SessionService
	Preferences PreferenceService
	Data        DataService
	Files       FileService
	Dispatcher  DispatcherService
	Workflow    WorkflowService
	Raw         RawService
}

// New returns the typed services over caller.
func New(caller Caller) *Client { return newClient(service{caller: caller}) }

func newClient(s service) *Client {
	return &Client{SessionService{s}, PreferenceService{s}, DataService{s}, FileService{s}, DispatcherService{s}, WorkflowService{s}, RawService{s}}
}

// With returns a client whose calls carry state.
func (c *Client) With(state State) *Client { return newClient(service{c.Raw.caller, state}) }

// Caller returns what the client stands on.
func (c *Client) Caller() Caller { return c.Raw.caller }

// RawService reaches the operations that have no typed method.
type RawService struct{ service }

// Call sends body, encoded as JSON, and decodes the reply into out unless that is nil. An operation that this
// package does not know counts as a write: it is neither merged nor sent twice.
func (s RawService) Call(ctx context.Context, operation string, policy Policy, body, out any) (*ServiceData, error) {
	raw, err := s.send(ctx, operation, policy, body)
	if err != nil {
		return nil, err
	}
	if out != nil {
		if err := json.Unmarshal(raw, out); err != nil {
			return nil, fmt.Errorf("decode the reply to %s: %w", operation, err)
		}
	}
	return parseReply(string(raw), "").data(), nil
}

// service is the one path from a typed method to the Caller.
type service struct {
	caller Caller
	state  State
}

// params are an operation's parameters by name.
type params map[string]any

func (s service) send(ctx context.Context, operation string, policy Policy, body any) (json.RawMessage, error) {
	call := Call{Operation: operation, Policy: policy, State: s.state}
	if body != nil {
		var err error
		if call.Body, err = json.Marshal(body); err != nil {
			return nil, fmt.Errorf("encode the parameters of %s: %w", operation, err)
		}
	}
	return s.caller.Call(ctx, call)
}

// call returns the operation's output member and its ServiceData.
func (s service) call(ctx context.Context, op *operation, policy Policy, body params) (gjson.Result, *ServiceData, error) {
	raw, err := s.send(ctx, op.name, policy, body)
	if err != nil {
		return gjson.Result{}, nil, err
	}
	r := parseReply(string(raw), op.output)
	return r.output, r.data(), nil
}

// callList is call for an operation that takes a list, beside any other parameters. An empty list needs no call.
func callList[T any](ctx context.Context, s service, op *operation, policy Policy, inputs []T, others params) (gjson.Result, *ServiceData, error) {
	if len(inputs) == 0 {
		return gjson.Result{}, &ServiceData{}, nil
	}
	body := params{op.list: inputs}
	maps.Copy(body, others)
	return s.call(ctx, op, policy, body)
}

// bare is the answer of an operation that has no output but its ServiceData.
func bare(_ gjson.Result, data *ServiceData, err error) (*ServiceData, error) { return data, err }

// list keeps a nil slice from being sent as null: Teamcenter's own clients send every member with its zero value.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
