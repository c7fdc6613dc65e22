// Package tcmock is a mock Teamcenter: SOA over JSON, and FMS, with state. It serves any client that speaks the
// protocol, and has faults, holds and switches for testing one. docs/tcmock.md says which of its behaviour is known
// from real systems, which is inferred and which is invented.
//
// The methods of Server that arrange and inspect data act as another program would, with no access rules. Those that
// return no error treat a bad argument, such as an unknown uid, as a mistake in the test: they fail the test that was
// given to Start, or else panic.
package tcmock

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Server is a mock Teamcenter, and an http.Handler.
type Server struct {
	// URL is the SOA address, ending in /tc. Listen sets it.
	URL string
	// CAFile names the certificate that a client must trust. Listen sets it if Options.TLS is set.
	CAFile string

	options  Options
	fatal    func(...any)
	switches atomic.Pointer[Switches]
	db       *store
	pool     pool
	policies policyCache
	faults   injector
	holds    holds
	counts   counters
	control  http.Handler

	listener *http.Server
	serving  sync.RWMutex // read-locked by each call, so that Close can wait for them
	closing  chan struct{}
	close    func() error
}

// New returns a server that is not yet listening. Close it when done.
func New(options Options) (*Server, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	s := &Server{options: options, closing: make(chan struct{}), fatal: func(v ...any) { panic(fmt.Sprint(v...)) }}
	s.close = sync.OnceValue(s.shutDown)
	s.switches.Store(&options.Switches)
	s.counts.stats = Stats{Calls: map[string]int{}, Inputs: map[string]int{}, Transfers: map[string]int{}}
	s.control = s.controlHandler()
	var err error
	if s.db, err = openStore(options, &s.switches); err != nil {
		return nil, err
	}
	return s, nil
}

// T is the part of testing.TB that Start uses.
type T interface {
	Cleanup(func())
	Fatal(...any)
}

// Start returns a server that listens on a free loopback port until the test ends.
func Start(t T, options Options) *Server {
	s, err := New(options)
	if err != nil {
		t.Fatal("tcmock: ", err)
	}
	s.fatal = t.Fatal
	t.Cleanup(func() { s.must(s.Close()) })
	s.must(s.Listen("127.0.0.1:0"))
	return s
}

func (s *Server) must(err error) {
	if err != nil {
		s.fatal("tcmock: ", err)
	}
}

// Listen serves on a TCP address, in the background, until Close.
func (s *Server) Listen(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	scheme := "http"
	if s.options.TLS {
		certificate, caFile, err := loadCertificate(s.db.dir, s.options.TLSHosts)
		if err != nil {
			return errors.Join(err, listener.Close())
		}
		scheme, s.CAFile = "https", caFile
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}})
	}
	s.URL = scheme + "://" + listener.Addr().String() + "/tc"
	s.listener = &http.Server{
		Handler: s, ReadHeaderTimeout: time.Minute,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	go s.listener.Serve(listener) //nolint:errcheck // it ends with Close
	return nil
}

// Close ends all connections and holds. Unless Options.Data was set, it deletes the files.
func (s *Server) Close() error { return s.close() }

func (s *Server) shutDown() (err error) {
	if s.listener != nil {
		err = s.listener.Close()
	}
	close(s.closing)
	s.serving.Lock()
	defer s.serving.Unlock()
	if s.options.Data == "" {
		return cmp.Or(err, os.RemoveAll(s.db.dir))
	}
	return cmp.Or(err, s.db.journal.close())
}

// ServeHTTP serves SOA under /tc, the mock's own controls under /mock, and FMS.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.serving.RLock()
	defer s.serving.RUnlock()
	select {
	case <-s.closing:
		http.Error(w, "tcmock is closed", http.StatusServiceUnavailable)
		return
	default:
	}
	switch path := r.URL.Path; {
	case strings.HasPrefix(path, "/mock/"):
		s.control.ServeHTTP(w, r)
	case s.switches.Load().Gateway:
		s.serveGateway(w, r)
	case isSOA(path):
		s.serveSOA(w, r)
	default:
		s.serveFSC(w, r)
	}
}

// sleep waits, unless the server closes.
func (s *Server) sleep(d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-s.closing:
	}
}
