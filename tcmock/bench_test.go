package tcmock_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

// The times include the test's client and a loopback connection.

const requestPolicy = `{"policy":{"types":[{"name":"DispatcherRequest","properties":[{"name":"currentState"},{"name":"taskID"},{"name":"priority"},
	{"name":"argumentKeys"},{"name":"argumentData"},{"name":"historyStates"},{"name":"primaryObjects"},{"name":"owning_user"},{"name":"creation_date"}]}]}}`

func BenchmarkRequests(b *testing.B) {
	for _, onRecord := range []int{10_000, 100_000} {
		s, c := start(b, tcmock.Options{})
		c.header = requestPolicy
		var updates []string
		for i := range onRecord {
			if uid := newRequest(s).UID; i < 100 {
				s.UpdateRequest(uid, "", "LOADING", nil)
				updates = append(updates, fmt.Sprintf(`{"requestToUpdate":{"uid":%q,"type":"DispatcherRequest"},"currentState":"LOADING","nextState":"LOADING",
					"type":"","keyValueArgs":[{"key":"token","value":"0123456789abcdef"}],"dataFiles":[]}`, uid))
			}
		}
		for _, call := range [][3]string{
			{"query 100", opQuery, `{"providers":["ACME"],"services":["topdf"],"states":["LOADING"],"unLoaded":true}`},
			{"query all", opQuery, `{"providers":["ACME"],"services":["topdf"],"states":["INITIAL"],"unLoaded":true}`},
			{"update 100", opUpdate, strings.Join(updates, ",")},
		} {
			b.Run(fmt.Sprint(call[0], " of ", onRecord), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					c.call(call[1], `{"inputs":[%s]}`, call[2])
				}
			})
		}
	}
}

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
