// Package harness runs the real programs for the integration tests: roots with free
// ports, a mock Teamcenter, parts that can be killed and frozen, and a translator that
// does as the test says. It checks the outcome from Teamcenter's side. It needs Linux.
//
//	site := harness.New(t, harness.Options{})
//	root := site.Found("main")
//	root.Offer(harness.Service{Name: "upper"})
//	root.Start()
//	site.Submit("upper", 10)
//	site.Check()
package harness

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

// Patience is how long a wait may last before the test fails. It leaves room for an overloaded machine.
const Patience = 3 * time.Minute

// Options sets up a Site. The zero value is plain processes and a mock with no latency.
type Options struct {
	Mock tcmock.Options
	// Backend runs the parts; by default, as processes of this machine.
	Backend Backend
}

// Site is one Teamcenter and the roots that serve it. All of it ends with the test.
type Site struct {
	// TC is the mock. Its URL is set.
	TC *tcmock.Server
	// Dir is a temporary folder, with a path short enough for sockets.
	Dir string

	t       testing.TB
	backend Backend
	witness

	mu        sync.Mutex
	tcAddr    string
	tcServer  *http.Server
	roots     []*Root
	processes []*Process
	jobs      []*Job
}

// New starts a mock Teamcenter. If the test fails, the end of every part's log is printed.
func New(t testing.TB, options Options) *Site {
	if runtime.GOOS != "linux" {
		t.Skip("skipped: the integration tests need Linux")
	}
	Program(t, "tcdispatch")
	s := &Site{t: t, backend: options.Backend}
	if s.backend == nil {
		s.backend = local{}
	}
	var err error
	s.Dir, err = os.MkdirTemp("", "tcd")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(s.Dir) })
	s.TC, err = tcmock.New(options.Mock)
	require.NoError(t, err)
	s.tcAddr = net.JoinHostPort(s.backend.TestHost(), strconv.Itoa(FreePorts(t)))
	s.TC.URL = "http://" + s.tcAddr + "/tc"
	s.StartTeamcenter()
	t.Cleanup(s.close)
	return s
}

func (s *Site) close() {
	if s.t.Failed() {
		s.t.Logf("requests by state: %v", s.TC.States())
		s.logSuspects()
	}
	for _, p := range s.processes {
		p.Kill()
		if s.t.Failed() {
			s.t.Logf("--- %s\n%s", p.name, tail(p.Log(), 6000))
		}
	}
	for _, root := range s.roots {
		for _, pid := range root.PIDs() {
			if process, err := os.FindProcess(pid); err == nil {
				_ = process.Kill()
			}
		}
	}
	s.StopTeamcenter()
	_ = s.TC.Close()
}

// logSuspects prints the task logs of a few requests that are stuck or have failed.
func (s *Site) logSuspects() {
	suspects := s.TC.Requests(slices.Concat(inProgress[1:], []string{"TERMINAL"})...)
	for _, r := range suspects[:min(len(suspects), 3)] {
		s.t.Logf("--- %s: %v %v", r.TaskID, r.History, r.Args)
		for _, root := range s.roots {
			if _, err := os.Stat(root.Path("Logs")); err == nil {
				s.t.Log(root.Name, tail(root.Run("request", "logs", r.TaskID).Stdout, 3000))
			}
		}
	}
}

func tail(text string, n int) string { return text[max(0, len(text)-n):] }

// StopTeamcenter closes the mock's port and connections, and ends its sessions. Its data stays.
func (s *Site) StopTeamcenter() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tcServer != nil {
		_ = s.tcServer.Close()
		s.tcServer = nil
		s.TC.SetFaults(tcmock.Faults{ExpireSessions: true})
	}
}

// StartTeamcenter undoes StopTeamcenter.
func (s *Site) StartTeamcenter() {
	s.mu.Lock()
	defer s.mu.Unlock()
	listener, err := net.Listen("tcp", s.tcAddr)
	require.NoError(s.t, err)
	server := &http.Server{Handler: s.TC}
	s.tcServer = server
	go func() { _ = server.Serve(listener) }()
}

// FreePorts reserves seven ports from the one it gives, until the test ends. They lie below
// the ephemeral range, and the eighth is held as a lock, so they stay free while a part is down.
func FreePorts(t testing.TB) int {
	for {
		first := 20000 + 8*rand.IntN(1500)
		lock, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", first+7))
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = lock.Close() })
		for port := first; err == nil && port < first+7; port++ {
			// A listener would not do as the probe: a process being forked can hold it open after Close.
			if conn, refused := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port)); refused == nil {
				err = errors.Join(errors.New("in use"), conn.Close())
			}
		}
		if err == nil {
			return first
		}
	}
}

// Await waits until done is true, and gives how long that took. It fails the test after Patience.
func (s *Site) Await(what string, done func() bool) time.Duration {
	s.t.Helper()
	start := time.Now()
	for asked := start; !done(); asked = time.Now() {
		waited := time.Since(start)
		if waited > Patience || s.nearDeadline() {
			s.t.Fatalf("waited %v for %s", waited.Round(time.Second), what)
		}
		// A question that is slow to answer, as any is on a busy machine, is asked less often.
		time.Sleep(min(10*time.Millisecond+waited/10, 200*time.Millisecond) + min(2*time.Since(asked), time.Second))
	}
	return time.Since(start)
}

// AwaitState waits until a request, named by uid or task id, is in one of the states.
func (s *Site) AwaitState(id string, states ...string) (r tcmock.Request) {
	s.t.Helper()
	s.Await(fmt.Sprint("request ", id, " to be ", states), func() bool {
		r = s.TC.Request(id)
		for _, state := range states {
			if r.State == state {
				return true
			}
		}
		return false
	})
	return r
}

// nearDeadline is true shortly before go test would panic, which prints no logs and cleans nothing up.
func (s *Site) nearDeadline() bool {
	if t, ok := s.t.(*testing.T); ok {
		deadline, set := t.Deadline()
		return set && time.Until(deadline) < 20*time.Second
	}
	return false
}
