package gateway

import (
	"context"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/history"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

// survey finds out what it can of a root's installation, which may be down or may never have run.
func survey(ctx context.Context, settings *config.Client) explain.Installation {
	in := explain.Installation{Settings: settings}
	if identity, err := trust.Find(settings.Root); err == nil {
		in.ID = identity.Installation
	}
	for _, p := range localParts(settings.Root, queue.Client) {
		in.Roster.Clients = append(in.Roster.Clients, p.Status)
	}
	var conn *queue.Conn
	if conn, in.SchedulerAway = Connect(settings.Root); in.SchedulerAway == nil {
		defer conn.Close()
		in.Ask(ctx, conn)
	}
	in.Now = time.Now()
	return in
}

// Explain says why each request is where it is. With the gateway down it goes by Teamcenter and the settings alone.
func (s *Session) Explain(ctx context.Context, requests []request.Request) []explain.Explanation {
	var in explain.Installation
	if slices.ContainsFunc(requests, func(r request.Request) bool { return !r.State.Final() }) {
		in = survey(ctx, s.Settings)
	}
	places := map[request.Service]map[string]int{}
	in.Ahead = func(r request.Request) int {
		if places[r.Service] == nil {
			places[r.Service] = s.line(ctx, r.Service)
		}
		return places[r.Service][r.UID]
	}
	explanations := make([]explain.Explanation, len(requests))
	for i, r := range requests {
		explanations[i] = explain.Request(explain.Of(r), in)
	}
	return explanations
}

// line numbers a service's unclaimed requests from 0, by priority and then age. Past 500 of a priority
// it takes Teamcenter's own order for their age, as the client does.
func (s *Session) line(ctx context.Context, service request.Service) map[string]int {
	var queries []request.Query
	for priority := queue.MaxPriority; priority >= 0; priority-- {
		queries = append(queries, request.Query{States: []request.State{request.Initial}, Priorities: []int{priority}}.Of(service))
	}
	found, _ := s.Find(ctx, queries...) // without them a place counts only the claimed
	places := map[string]int{}
	for _, uids := range found {
		head := uids[:min(len(uids), 500)]
		requests, _ := s.Load(ctx, head)
		slices.SortStableFunc(requests, func(a, b request.Request) int { return a.Created.Compare(b.Created) })
		for _, r := range requests {
			if !r.Due().After(time.Now()) {
				places[r.UID] = len(places)
			}
		}
		for _, uid := range uids[len(head):] {
			places[uid] = len(places)
		}
	}
	return places
}

// ExplainUnread explains requests while Teamcenter is away, from what the clients hold and the last hour's history log.
func ExplainUnread(ctx context.Context, root string, taskIDs []string, why error) []explain.Explanation {
	settings, _ := config.LoadClient(root) // they were good enough to try the login
	in, last := survey(ctx, settings), map[string]request.Request{}
	for e, err := range history.Read(settings.LogDir, time.Now().Add(-time.Hour)) {
		if err == nil && slices.Contains(taskIDs, e.TaskID) {
			last[e.TaskID] = request.Request{State: e.State, Service: e.Service}
		}
	}
	for _, h := range in.Held {
		last[h.TaskID] = request.Request{UID: h.UID, State: h.State, Service: h.Service}
	}
	explanations := make([]explain.Explanation, len(taskIDs))
	for i, id := range taskIDs {
		r := last[id]
		r.TaskID = id
		explanations[i] = explain.Unread(r, why, in)
	}
	return explanations
}
