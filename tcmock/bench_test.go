package tcmock_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

const requestPolicy = `{"policy":{"types":[{"name":"DispatcherRequest","properties":[{"name":"currentState"},{"name":"taskID"},{"name":"priority"},
	{"name":"argumentKeys"},{"name":"argumentData"},{"name":"historyStates"},{"name":"primaryObjects"},{"name":"owning_user"},{"name":"creation_date"}]}]}}`

// unread serves a call in the caller's goroutine and drops the reply, so that only the mock is timed.
type unread struct{ *tcmock.Server }

func (s unread) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	reply.Body = nil
	s.ServeHTTP(reply, r)
	return reply.Result(), nil
}

func BenchmarkRequests(b *testing.B) {
	for _, waiting := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(waiting, " waiting"), func(b *testing.B) {
			s, c := start(b, tcmock.Options{})
			c.header, c.http.Transport = requestPolicy, unread{s}
			updates := make([]string, waiting)
			for i := range updates {
				dataset := s.AddDataset(s.AddItem("").Revision.UID, tcmock.Dataset{Name: "part"})
				uid := s.CreateRequest(tcmock.Request{Provider: "ACME", Service: "topdf", Primary: []string{dataset.UID}}).UID
				updates[i] = `{"requestToUpdate":"` + uid + `","nextState":"%[1]s","keyValueArgs":[{"key":"token","value":"0123456789abcdef"}]}`
			}
			b.Run("list all", func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					c.call(opQuery, `{"inputs":[{"states":["INITIAL"],"unLoaded":true}]}`)
				}
			})
			b.Run("claim 100, list and return them", func(b *testing.B) {
				b.ReportAllocs()
				for first := 0; b.Loop(); first = (first + 100) % waiting {
					update := `{"inputs":[` + strings.Join(updates[first:first+100], ",") + `]}`
					c.call(opUpdate, update, "PREPARING")
					c.call(opQuery, `{"inputs":[{"providers":["ACME"],"services":["topdf"],"states":["PREPARING"],"unLoaded":true}]}`)
					c.call(opUpdate, update, "INITIAL")
				}
			})
		})
	}
}

// The times include the client and a loopback connection.
func BenchmarkTransfer10KiB(b *testing.B) {
	s, c := start(b, tcmock.Options{})
	content := strings.Repeat("x", 10<<10)
	_, d := s.AddSource("Text", "a.txt", content)
	read := c.readTicket(d.Files[0].UID)
	_, write := c.writeTicket(d.UID, "b.txt", false, false)
	b.Run("download", func(b *testing.B) {
		for b.Loop() {
			c.do("GET", "/", "", "X-Ticket", read)
		}
	})
	b.Run("upload", func(b *testing.B) {
		for b.Loop() {
			c.upload(write, content)
		}
	})
}
