package tcmock

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// serveGateway is Active Workspace's web gateway, with the web tier and the FSC behind it.
func (s *Server) serveGateway(w http.ResponseWriter, r *http.Request) {
	if !s.checkXSRF(w, r) {
		http.Error(w, "ForbiddenError: invalid csrf token", http.StatusForbidden)
		return
	}
	path := r.URL.Path
	download, upload := strings.HasPrefix(path, "/fms/fmsdownload/"), strings.TrimSuffix(path, "/") == "/fms/fmsupload"
	var err error
	switch user := s.pool.find(r).userName(); {
	case isSOA(path):
		s.serveSOA(w, r)
	case path == "/" && r.Method == http.MethodGet && r.Header.Get("X-Ticket") == "":
		send(w, http.StatusOK, "text/html", []byte("<!DOCTYPE html><title>tcmock</title>"))
	case path == "/ping":
		send(w, http.StatusOK, "text/plain", []byte("OK"))
	case path == "/getSessionDiscriminator":
		send(w, http.StatusOK, "text/plain", []byte(rand.Text()))
	case !download && !upload:
		http.NotFound(w, r)
	case user == "":
		http.Error(w, "there is no session: log in", http.StatusUnauthorized)
	case download && r.Method == http.MethodGet:
		err = s.download(w, queryTicket(r.URL), user)
	case upload && r.Method == http.MethodPost:
		err = s.uploadThroughGateway(r, user)
	default:
		err = errMethod
	}
	if err != nil {
		writeFailure(w, err)
	}
}

// checkXSRF sends a new token with every reply, and tells whether the request may pass. A token is good with the
// _csrf cookie that it was made for, and has a character that the cookie encodes.
func (s *Server) checkXSRF(w http.ResponseWriter, r *http.Request) bool {
	secret, err := r.Cookie("_csrf")
	if err != nil {
		secret = &http.Cookie{Name: "_csrf", Value: rand.Text(), Path: "/", HttpOnly: true}
		http.SetCookie(w, secret)
	}
	token := func(salt string) string { return salt + "=" + s.db.site.sign("xsrf "+salt+secret.Value) }
	http.SetCookie(w, &http.Cookie{Name: "XSRF-TOKEN", Value: url.QueryEscape(token(rand.Text()[:8])), Path: "/"})
	sent := r.Header.Get("X-XSRF-TOKEN")
	salt, _, _ := strings.Cut(sent, "=")
	return r.Method == http.MethodGet || r.Method == http.MethodHead || sent == token(salt)
}

// uploadThroughGateway takes the whole file before it looks at the ticket, since the parts come in either order.
func (s *Server) uploadThroughGateway(r *http.Request, user string) error {
	limit := cmp.Or(s.switches.Load().UploadLimit, 128<<20)
	var text string
	var data *fileData
	defer func() {
		if data != nil {
			os.Remove(s.db.blobPath(data.Blob))
		}
	}()
	err := readForm(r, func(name string, content io.Reader) (err error) {
		if name == "fmsTicket" {
			text = readField(content)
		} else if name == "fmsFile" && data == nil {
			data, err = s.receive(http.MaxBytesReader(nil, io.NopCloser(content), limit))
		}
		return err
	})
	if errors.As(err, new(*http.MaxBytesError)) {
		_, _ = io.Copy(io.Discard, r.Body) // so that a client which is still sending gets the status, not a reset
		return &fmsFailure{http.StatusRequestedRangeNotSatisfiable, -9006, "the file is over the gateway's upload limit"}
	}
	if err != nil || data == nil {
		return cmp.Or(err, badTransfer("the body has no part fmsFile"))
	}
	x, err := s.beginTransfer(Upload, text, user)
	if err != nil || x.fault == falseSuccess {
		return err
	}
	if x.fault == cutTransfer {
		abort()
	}
	kept := data
	data = nil
	return x.keep(kept)
}
