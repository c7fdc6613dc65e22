package console

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/console/record"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

const pageSize, maxPageSize = 50, 1000

// selection picks requests: by id if it has any, and otherwise by its filters.
type selection struct {
	IDs []string `json:"ids"`
	// States may name phases too.
	States  []string `json:"states"`
	Service string   `json:"service"`
	User    string   `json:"user"`
	Search  string   `json:"search"`
}

func selectionOf(form url.Values) selection {
	return selection{
		IDs: form["id"], States: strings.FieldsFunc(strings.Join(form["state"], ","), func(r rune) bool { return r == ',' }),
		Service: strings.TrimSpace(form.Get("service")), User: strings.TrimSpace(form.Get("user")), Search: form.Get("search"),
	}
}

func (s selection) filter() (record.Filter, error) {
	f := record.Filter{Owner: s.User, Search: s.Search}
	for _, text := range s.States {
		states := request.States(request.Phase(text))
		if states == nil {
			state, err := request.ParseState(text)
			if err != nil {
				return f, refuse(http.StatusBadRequest, "%v", err)
			}
			states = append(states, state)
		}
		f.States = append(f.States, states...)
	}
	if s.Service == "" {
		return f, nil
	}
	var err error
	if f.Service, err = request.ParseService(s.Service); err != nil {
		return f, refuse(http.StatusBadRequest, "%v", err)
	}
	return f, nil
}

// Filtered reports whether any filter is set.
func (s selection) Filtered() bool {
	return s.State()+s.Service+s.User+strings.TrimSpace(s.Search) != ""
}

// State gives the states as one field of a form.
func (s selection) State() string { return strings.Join(s.States, ",") }

// listing is one page of requests.
type listing struct {
	Requests []record.Summary `json:"requests"`
	Total    int              `json:"total"`
	Offset   int              `json:"offset"`
	Limit    int              `json:"limit"`
	Coverage record.Coverage  `json:"coverage"`

	Selection selection `json:"-"`
	Services  []string  `json:"-"`
	query     url.Values
}

func (c *Console) list(r *http.Request) (listing, error) {
	l := listing{query: r.URL.Query(), Selection: selectionOf(r.URL.Query())}
	filter, err := l.Selection.filter()
	if err != nil {
		return l, err
	}
	if l.Offset, err = strconv.Atoi(cmp.Or(l.query.Get("offset"), "0")); err != nil || l.Offset < 0 {
		return l, refuse(http.StatusBadRequest, "offset must be a whole number, from 0 up")
	}
	if l.Limit, err = strconv.Atoi(cmp.Or(l.query.Get("limit"), strconv.Itoa(pageSize))); err != nil || l.Limit < 1 || l.Limit > maxPageSize {
		return l, refuse(http.StatusBadRequest, "limit must be from 1 to %d", maxPageSize)
	}
	l.Requests, l.Total = c.record.Find(filter, l.Offset, l.Limit)
	l.Coverage = c.record.Coverage()
	byService, _ := c.record.Counts()
	for service := range maps.Keys(byService) {
		l.Services = append(l.Services, service.String())
	}
	slices.Sort(l.Services)
	l.Services = l.Services[:min(len(l.Services), maxPageSize)]
	return l, nil
}

// First and Last number the page's rows.
func (l listing) First() int { return l.Offset + 1 }
func (l listing) Last() int  { return l.Offset + len(l.Requests) }

// Page gives the address of the page so many on from this one.
func (l listing) Page(step int) string {
	query := maps.Clone(l.query)
	query.Set("offset", strconv.Itoa(max(0, min(l.Offset, l.Total)+step*l.Limit)))
	return "/requests?" + query.Encode()
}
