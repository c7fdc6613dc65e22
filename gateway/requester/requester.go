// Package requester does what a Teamcenter user does around a translation: put a file
// in, ask, find the request again, wait for it, and take the results out. Or try it with no Teamcenter.
package requester

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// Requester acts as a root's proxy user.
type Requester struct{ *gateway.Session }

// Login gives one that must be closed.
func Login(root string) (Requester, error) {
	session, err := gateway.Login(root)
	return Requester{session}, err
}

// Selection picks the requests that fit each field that is set. The zero Selection picks all.
type Selection struct {
	TaskIDs []string
	States  []request.State
	Service request.Service
	User    string
}

// IsZero reports whether nothing narrows the selection.
func (s Selection) IsZero() bool { return !s.narrowed() && len(s.TaskIDs) == 0 && s.User == "" }

func (s Selection) narrowed() bool { return len(s.States) > 0 || s.Service != request.Service{} }

// Pick reads the selected requests, oldest first. A task id that Teamcenter does not know is an error, unless a filter may have hidden it.
func (q Requester) Pick(ctx context.Context, s Selection) ([]request.Request, error) {
	query := request.Query{TaskIDs: s.TaskIDs, States: s.States}.Of(s.Service)
	if !s.narrowed() && len(s.TaskIDs) == 0 {
		query.States = request.States() // Teamcenter refuses a query with no condition
	}
	requests, err := q.List(ctx, query)
	if err != nil {
		return nil, err
	}
	if missing := Missing(s.TaskIDs, requests); missing != nil && !s.narrowed() {
		return nil, missing
	}
	return slices.DeleteFunc(requests, func(r request.Request) bool {
		return s.User != "" && !strings.EqualFold(r.Requester(q.Settings.User), s.User)
	}), nil
}

// Missing names the task ids that none of the requests has, or is nil.
func Missing(taskIDs []string, requests []request.Request) error {
	found := make(map[string]bool, len(requests))
	for _, r := range requests {
		found[r.TaskID] = true
	}
	if ids := slices.DeleteFunc(slices.Clone(taskIDs), func(id string) bool { return found[id] }); len(ids) > 0 {
		return fmt.Errorf("no request matches the task id %q", strings.Join(ids, ", "))
	}
	return nil
}
