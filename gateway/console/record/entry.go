package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/client"
	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/stats"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// Summary is a request in a list. Its text is masked.
type Summary struct {
	request.Brief
	// Object names the first primary object.
	Object string `json:"object,omitempty"`
	// Reason is the start of what was said of its end.
	Reason  string    `json:"reason,omitempty"`
	Created time.Time `json:"created"`
	Changed time.Time `json:"changed"`
}

// Detail is all that is on record of a request. Its text is masked.
type Detail struct {
	explain.Subject
	Attempts []queue.Attempt `json:"attempts,omitempty"`
}

// head is what a row and the trend are made of.
type head struct {
	Summary
	// Steps is the length of the history.
	Steps int         `json:"steps"`
	Due   time.Time   `json:"due,omitzero"`
	Spent stats.Spent `json:"spent,omitzero"`
	// Held means that the news comes from the client that held the request, which knows the most.
	Held bool `json:"held,omitempty"`
	Gone bool `json:"gone,omitempty"`
}

// entry is a line of the journal: a head and a detail, in JSON, with a tab between them.
type entry struct {
	head
	line []byte
}

func headOf(e client.Event, proxyUser string) head {
	r := e.Request
	if e.Gone {
		return head{Summary: Summary{Brief: request.Brief{UID: r.UID}}, Gone: true}
	}
	h := head{Summary: Summary{Brief: r.Brief(), Created: r.Created}, Steps: len(r.History), Due: r.Due(), Held: e.Changed}
	h.Service, h.Owner, h.Reason = maskService(r.Service), mask.Line(r.Requester(proxyUser)), excerpt(r.Reason(), 160)
	if len(r.PrimaryNames) > 0 {
		h.Object = excerpt(r.PrimaryNames[0], 80)
	}
	if h.Changed = r.History[len(r.History)-1].Time; h.Changed.IsZero() {
		h.Changed = r.Modified
	}
	if r.State.Final() {
		h.Spent = stats.SpentIn(r.History, h.Due)
	}
	return h
}

func excerpt(text string, limit int) string {
	if text = mask.Line(text); len(text) > limit {
		if cut := fmt.Sprintf("%.*s", limit, text); cut != text {
			return cut + "…"
		}
	}
	return text
}

func maskService(s request.Service) request.Service {
	return request.Service{Provider: mask.Line(s.Provider), Name: mask.Line(s.Name)}
}

func detailOf(e client.Event) Detail {
	d := Detail{explain.Of(e.Request), e.Attempts}
	r := &d.Request
	r.Service, r.Type, d.Reason = maskService(r.Service), mask.Line(r.Type), mask.Line(d.Reason)
	r.PrimaryNames, r.SecondaryNames = maskAll(r.PrimaryNames), maskAll(r.SecondaryNames)
	r.Args = make(map[string]string, len(r.Args))
	for key, value := range e.Request.Args {
		if !request.IsOwnKey(key) && mask.SecretKey(key) {
			value = mask.Hidden
		}
		r.Args[mask.Line(key)] = mask.Line(value)
	}
	return d
}

func maskAll(names []string) []string {
	masked := make([]string, len(names))
	for i, name := range names {
		masked[i] = mask.Line(name)
	}
	return masked
}

func newEntry(h head, e client.Event) entry {
	// Only a time past the year 9999 fails to encode. A reader then passes over that half of the line.
	first, _ := json.Marshal(h)
	var second []byte
	if !h.Gone {
		second, _ = json.Marshal(detailOf(e))
	}
	return entry{h, bytes.Join([][]byte{first, {'\t'}, second, {'\n'}}, nil)}
}

func parseEntry(line []byte) (e entry, ok bool) {
	first, _, _ := bytes.Cut(line, []byte{'\t'})
	e.line = line
	ok = json.Unmarshal(first, &e.head) == nil
	return e, ok && e.UID != ""
}

func parseDetail(line []byte) (d Detail, ok bool) {
	_, second, _ := bytes.Cut(line, []byte{'\t'})
	ok = json.Unmarshal(second, &d) == nil
	return d, ok
}
