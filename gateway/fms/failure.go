package fms

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// finalCode is the FSC error code at or below which Teamcenter's own gateway tries no other FSC.
const finalCode = -9000

// failure is an attempt that may go better on another route, or in a moment.
type failure struct {
	error
	away      bool // FMS's fault rather than this file's
	elsewhere bool // this route will never take the file
	loggedOut bool
}

func (f failure) Unwrap() error { return f.error }

// broken describes a transfer that got no whole answer. It leaves out the request's URL, which may hold the ticket.
func broken(w *watch, r route, err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	if cause := context.Cause(w.ctx); cause != nil {
		err = cause
	}
	return failure{error: fmt.Errorf("cannot reach FMS at %s: %w", r.url, err), away: true}
}

func isPage(response *http.Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
}

func signOnPage(r route) error {
	return failure{error: fmt.Errorf("FMS at %s answered with an HTML page, probably a login page: it must be reachable with no single sign-on", r.url), away: true, loggedOut: r.gateway}
}

// refusal explains a status other than success. The codes for a bad or expired ticket are unknown.
func refusal(r route, response *http.Response, ticket string) error {
	status := response.StatusCode
	detail := fmt.Sprintf("HTTP %d", status)
	code := response.Header.Get("X-FSC-ERROR-CODE")
	if code != "" {
		detail += fmt.Sprintf(", FSC error %.20q: %.300q", code, hide(response.Header.Get("X-FSC-ERROR-MSG"), ticket))
	}
	switch number, _ := strconv.Atoi(code); {
	case (status >= http.StatusInternalServerError || status == http.StatusTooManyRequests) && number > finalCode:
		return failure{error: fmt.Errorf("FMS at %s cannot serve files now (%s)", r.url, detail), away: true}
	case status == http.StatusProxyAuthRequired:
		return failure{error: fmt.Errorf("the proxy before FMS at %s wants a login (%s): put its user and password in its URL", r.url, detail), away: true}
	case status >= 300 && status < 400:
		return failure{error: fmt.Errorf("FMS at %s redirects (%s): it must be reachable with no single sign-on", r.url, detail), away: true, loggedOut: r.gateway}
	case r.gateway && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		return failure{error: fmt.Errorf("the gateway at %s refused the session or the ticket (%s): the ticket must be the logged-in user's", r.url, detail), loggedOut: true}
	case r.gateway && response.Request.Method == http.MethodPost && (status == http.StatusRequestedRangeNotSatisfiable || status == http.StatusRequestEntityTooLarge):
		return failure{error: fmt.Errorf("the file is larger than the gateway at %s takes (%s; 128 MiB by default): raise its limit, or let this machine reach an FSC in %s", r.url, detail, bootstrapPreference), elsewhere: true}
	}
	return fmt.Errorf("FMS at %s refused the file or its ticket (%s)", r.url, detail)
}

// hide removes the ticket from a server's text, however it is encoded there.
func hide(text, ticket string) string {
	decoded, _ := url.QueryUnescape(ticket)
	for _, secret := range []string{url.QueryEscape(ticket), ticket, decoded} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}
