package console

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/console/record"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

const (
	// maxBulk is the most requests that one action changes.
	maxBulk = 5000
	// actionWait bounds an action, which Teamcenter may be away for.
	actionWait = 2 * time.Minute
)

// plan is what an action would do and, once Results is set, has done.
type plan struct {
	Action   request.Action   `json:"action"`
	Requests []record.Summary `json:"requests"`
	// Skipped counts the selected requests whose state the action does not apply to.
	Skipped int `json:"skipped"`
	// Left counts those beyond the limit of one action.
	Left int `json:"left"`
	// Coverage says what a filter may have missed.
	Coverage record.Coverage `json:"coverage"`
	Results  []request.Done  `json:"results,omitzero"`
}

func (c *Console) plan(ctx context.Context, name string, s selection) (plan, error) {
	p := plan{Action: request.Action(name), Coverage: c.record.Coverage()}
	if !slices.Contains([]request.Action{request.Cancel, request.Resubmit, request.Remove}, p.Action) {
		return p, refuse(http.StatusBadRequest, "the action must be cancel, resubmit or delete")
	}
	var err error
	if p.Requests, err = c.pick(ctx, s); err != nil {
		return p, err
	}
	picked := len(p.Requests)
	p.Requests = slices.DeleteFunc(p.Requests, func(s record.Summary) bool { return p.Action.Refusal(s.State) != nil })
	p.Skipped, p.Left = picked-len(p.Requests), max(0, len(p.Requests)-maxBulk)
	p.Requests = p.Requests[p.Left:]
	return p, nil
}

func (c *Console) pick(ctx context.Context, s selection) ([]record.Summary, error) {
	if len(s.IDs) == 0 {
		filter, err := s.filter()
		if err != nil {
			return nil, err
		}
		all, _ := c.record.Find(filter, 0, record.Limit)
		return all, nil
	}
	found := c.record.Lookup(s.IDs)
	if missing := absent(s.IDs, found); len(missing) > 0 {
		if err := c.fetch(ctx, missing); err != nil {
			return nil, err
		}
		found = c.record.Lookup(s.IDs)
	}
	if missing := absent(s.IDs, found); len(missing) > 0 {
		return nil, refuse(http.StatusNotFound, "Teamcenter has no request %q, so nothing was changed.", missing[0])
	}
	return found, nil
}

func absent(ids []string, found []record.Summary) []string {
	known := map[string]bool{}
	for _, s := range found {
		known[s.UID], known[s.TaskID] = true, true
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return known[id] })
}

// carryOut goes on if the caller leaves, so that an action is not cut short by a closed tab.
// A request that was picked by one of the states, and has left them since the record saw it, is skipped.
func (c *Console) carryOut(r *http.Request, p plan, states []request.State) (plan, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), actionWait)
	defer cancel()
	uids := make([]string, len(p.Requests))
	for i, s := range p.Requests {
		uids[len(uids)-1-i] = s.UID
	}
	requests, err := c.store.Load(ctx, uids)
	if err != nil {
		return p, err
	}
	requests = slices.DeleteFunc(requests, func(now request.Request) bool {
		if states == nil || slices.Contains(states, now.State) {
			return false
		}
		c.record.Take(now)
		p.Requests, p.Skipped = slices.DeleteFunc(p.Requests, func(s record.Summary) bool { return s.UID == now.UID }), p.Skipped+1
		return true
	})
	p.Results = c.store.DoAll(ctx, p.Action, requests)
	var kept []string
	for i, result := range p.Results {
		if p.Results[i].Error = mask.Line(result.Error); result.Removed {
			c.record.Drop(requests[i].UID)
		} else {
			kept = append(kept, requests[i].UID)
		}
	}
	requests, _ = c.store.Load(ctx, kept) // else the census catches up
	c.record.Take(requests...)
	c.log.Info("an operator used the console", "action", string(p.Action), "requests", len(p.Results), "from", r.RemoteAddr)
	return p, nil
}

func (c *Console) preview(r *http.Request) (plan, error) {
	query := r.URL.Query()
	s := selectionOf(query)
	if query.Get("scope") == "all" {
		s.IDs = nil
	} else if len(s.IDs) == 0 {
		return plan{}, refuse(http.StatusBadRequest, "No request is ticked. Go back and tick some, or choose all that match.")
	}
	return c.plan(r.Context(), query.Get("action"), s)
}

// actByForm changes only the requests that the preview named, whatever has come to match its filter since.
func (c *Console) actByForm(r *http.Request) (plan, error) {
	ids := strings.Fields(r.PostFormValue("ids"))
	if len(ids) == 0 {
		return plan{}, refuse(http.StatusBadRequest, "No request was named.")
	}
	p, err := c.plan(r.Context(), r.PathValue("action"), selection{IDs: ids})
	if err != nil {
		return p, err
	}
	return c.carryOut(r, p, nil)
}

func (c *Console) actByAPI(r *http.Request) (plan, error) {
	var body struct {
		selection
		DryRun bool `json:"dryRun"`
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields() // a misspelt filter would select too much
	if err := decoder.Decode(&body); err != nil {
		return plan{}, refuse(http.StatusBadRequest, `the body must be JSON such as {"ids":["TASKID"]} or {"states":["TERMINAL"],"dryRun":true}: %v`, err)
	}
	if body.Filtered() == (body.IDs != nil) || body.IDs != nil && len(body.IDs) == 0 {
		return plan{}, refuse(http.StatusBadRequest, "give either ids, or at least one of states, service, user and search")
	}
	p, err := c.plan(r.Context(), r.PathValue("action"), body.selection)
	if err != nil || body.DryRun {
		return p, err
	}
	filter, _ := body.filter() // plan has checked it
	return c.carryOut(r, p, filter.States)
}

// Verb gives the action with a capital.
func (p plan) Verb() string { return strings.ToUpper(string(p.Action[:1])) + string(p.Action[1:]) }

// Failures gives the results that are errors.
func (p plan) Failures() []request.Done {
	return slices.DeleteFunc(slices.Clone(p.Results), func(d request.Done) bool { return d.Error == "" })
}

// Changed counts the others.
func (p plan) Changed() int { return len(p.Results) - len(p.Failures()) }

// Sample gives as many of the requests as a page shows.
func (p plan) Sample() []record.Summary { return p.Requests[:min(len(p.Requests), 2*pageSize)] }
