package tcmock

// The wire protocol is not written yet; these stand in so that callers compile.

import (
	"crypto/tls"
	"errors"
	"net/http"
	"sync/atomic"
)

type (
	site        struct{ Suffix string }
	journal     struct{}
	pool        struct{}
	policyCache struct{}
	view        struct {
		db *store
		by actor
	}
	property struct{ get func(view, *object) []string }
)

var errPending = errors.New("not written yet")

func (*journal) record(*store) error                               { return errPending }
func (*journal) close() error                                      { return errPending }
func (*pool) expire(string)                                        {}
func (*pool) reassign(string)                                      {}
func (*pool) size() int                                            { return 0 }
func (*class) property(string) (*property, error)                  { return nil, errPending }
func (*Server) controlHandler() http.Handler                       { return nil }
func (*Server) serveGateway(http.ResponseWriter, *http.Request)    {}
func (*Server) serveSOA(http.ResponseWriter, *http.Request)        {}
func (*Server) serveFSC(http.ResponseWriter, *http.Request)        {}
func isSOA(string) bool                                            { return false }
func checkOperation(string) error                                  { return nil }
func appendString(b []byte, s string) []byte                       { return b }
func openStore(Options, *atomic.Pointer[Switches]) (*store, error) { return nil, errPending }
func loadCertificate(string, []string) (tls.Certificate, string, error) {
	return tls.Certificate{}, "", errPending
}
