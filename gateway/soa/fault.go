package soa

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/xml"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// fault is a failed call, with what the pool needs to decide on its next step.
type fault struct {
	err       *Error
	notRun    bool // the operation did not start, so even a write may be sent again
	retry     bool // another attempt in a moment may work
	loggedOut bool // a new login may cure it
	status    int  // of a reply that is neither SOA nor an exception of Teamcenter's
}

func (f *fault) Error() string { return f.err.Message }
func (f *fault) Unwrap() error { return f.err }

// unreachable describes a call that got no whole reply.
func (s *session) unreachable(err error) *fault {
	for {
		e, ok := errors.AsType[*url.Error](err)
		if !ok {
			break
		}
		err = e.Err
	}
	base := s.pool.base
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &fault{notRun: true, err: errorf(ErrAway, "the certificate of Teamcenter at %s is not trusted: %v; if the site has its own CA, name its PEM file in the settings", base, err)}
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return &fault{notRun: true, err: errorf(ErrAway, "Teamcenter at %s does not speak HTTPS: check the URL", base)}
	}
	if e, ok := errors.AsType[*net.OpError](err); ok && (e.Op == "dial" || e.Op == "proxyconnect") {
		return &fault{notRun: true, retry: !e.Timeout(), err: errorf(ErrAway, "cannot reach Teamcenter at %s: %v; check the URL, and that the server is running", base, err)}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return &fault{err: errorf(ErrAway, "Teamcenter at %s did not answer within %v", base, s.pool.config.Timeout)}
	}
	return &fault{retry: true, err: errorf(ErrAway, "the connection to Teamcenter at %s broke before it answered: %v", base, err)}
}

// classify returns nil only for a real SOA reply. It goes by the body first: which status an exception has is unknown.
func (s *session) classify(op *operation, response *http.Response, body []byte) *fault {
	status, base := response.StatusCode, s.pool.base
	var qname string
	valid := gjson.ValidBytes(body)
	if valid {
		qname = gjson.GetBytes(body, `\.QName`).Str
	}
	name, messages := qname[strings.LastIndexByte(qname, '.')+1:], []Message(nil)
	if !valid {
		name, messages = parseXML(body)
	}
	switch {
	case strings.HasSuffix(name, "Exception"):
		if valid {
			if messages = parseMessages(gjson.GetBytes(body, "messages")); messages == nil {
				messages = []Message{parseMessage(gjson.ParseBytes(body))}
			}
		}
		return exception(op, name, refusal(messages))
	// How a scalar result is wrapped is unknown, so an operation outside the table may answer with any JSON.
	case status == http.StatusOK && valid && (qname != "" || operations[op.name] == nil):
		return nil
	}

	f := &fault{status: status}
	page := strings.HasPrefix(http.DetectContentType(body), "text/html") || strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
	switch {
	case status >= 300 && status < 400:
		target := "another address"
		if to, err := response.Location(); err == nil {
			// The query and path parameters of a sign-on address hold tokens.
			path, _, _ := strings.Cut(to.EscapedPath(), ";")
			target = to.Scheme + "://" + to.Host + path
		}
		f.notRun, f.loggedOut = true, true
		f.err = errorf(ErrAway, "%s redirects to %s (HTTP %d): use Teamcenter's final URL, and one that needs no single sign-on", base, target, status)
	case status == http.StatusForbidden:
		f.notRun, f.loggedOut = true, true
		f.err = errorf(ErrAway, "%s forbids the call (HTTP 403): a gateway did not accept our XSRF token, or a proxy does not admit this machine", base)
	case status == http.StatusProxyAuthRequired:
		f.notRun = true
		f.err = errorf(ErrAway, "the proxy before %s wants a login (HTTP 407): put its user and password in its URL", base)
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		f.notRun = true
		f.err = errorf(ErrAway, "%s has no SOA service %s (HTTP %d): check the URL, which normally ends in /tc, and that the web tier has started", base, op.short(), status)
	case status == http.StatusRequestEntityTooLarge:
		f.notRun = true
		f.err = errorf("", "%s refuses a call of this size to %s (HTTP 413): send fewer inputs", base, op.short())
	case page && (status == http.StatusOK || status == http.StatusUnauthorized || status == http.StatusInternalServerError):
		f.loggedOut = true
		f.err = errorf(ErrAway, "%s answered with an HTML page (HTTP %d), probably a login page, instead of a SOA reply: use a Teamcenter URL that needs no single sign-on", base, status)
	case status >= 500 || status == http.StatusTooManyRequests:
		f.retry = true
		f.err = errorf(ErrAway, "Teamcenter at %s cannot serve calls now (HTTP %d %s)", base, status, http.StatusText(status))
	default:
		f.loggedOut = true
		f.err = errorf(ErrAway, "%s did not answer %s with a SOA reply (HTTP %d, %d bytes): check that the URL is Teamcenter's", base, op.short(), status, len(body))
	}
	return f
}

// exception sorts Teamcenter's exceptions. The codes for a busy or dead pool manager are unknown, so an
// InternalServerException counts as an outage unless its code says that the call itself is wrong.
func exception(op *operation, name string, e *Error) *fault {
	f := &fault{err: e}
	switch {
	case name == "InvalidCredentialsException" || op == opLogin && e.has(515142, 515143, 515144):
		e.Kind, f.notRun = ErrLoginRefused, true
		return f
	case name == "InvalidUserException" || e.has(214017, 214082): // no session; another user's server; after logout
		e.Kind, f.notRun, f.loggedOut = ErrAway, true, true
	case e.has(214016): // server reassigned: Teamcenter's own runtime sends the call again
		e.Kind, f.notRun, f.retry = ErrAway, true, true
	case e.has(214013, 214081, 214020, 214022, 214083, 214084): // no such operation or service; did not parse
		f.notRun = true
	case e.has(214005, 214012): // too many property values
		e.Kind = ErrTooLarge
	case name == "InternalServerException":
		e.Kind, f.retry = ErrAway, true
	case op.read && e.has(notFoundCodes...):
		e.Kind = ErrNotFound
	}
	if e.Kind == ErrAway {
		e.Message = "Teamcenter cannot serve " + op.short() + " now: " + e.Message
	} else {
		e.Message = "Teamcenter refused " + op.short() + ": " + e.Message
	}
	return f
}

// parseXML reads an exception that came back as XML, as some do on JSON calls. Its shape is inferred from the JSON.
func parseXML(body []byte) (name string, messages []Message) {
	decoder := xml.NewDecoder(bytes.NewReader(body))
	for {
		token, err := decoder.Token()
		if err != nil {
			return name, messages
		}
		switch t := token.(type) {
		case xml.StartElement:
			if strings.HasSuffix(t.Name.Local, "Exception") {
				name = t.Name.Local
			}
			var m Message
			for _, a := range t.Attr {
				switch a.Name.Local {
				case "code":
					m.Code, _ = strconv.Atoi(a.Value)
				case "message":
					m.Text = a.Value
				}
			}
			if m.Code != 0 {
				messages = append(messages, m)
			}
		case xml.CharData:
			if len(messages) > 0 {
				messages[len(messages)-1].Text += string(t)
			}
		}
	}
}
