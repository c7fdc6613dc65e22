package tcmock

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"net/http"
	"strconv"
)

const (
	schemas             = "http://teamcenter.com/Schemas/"
	exceptionsNamespace = schemas + "Soa/2006-03/Exceptions"
)

// serviceException marks an error as the failure of a whole operation, not of the framework around it.
type serviceException struct{ error }

func (e serviceException) Unwrap() error { return e.error }

// exception returns the name of the exception that carries err, and its number.
func exception(err error) (name string, code int) {
	known := &refusal{code: codeStorage}
	errors.As(err, &known)
	switch {
	case errors.As(err, new(serviceException)):
		return "ServiceException", known.code
	case known.code == codeNoSession:
		return "InvalidUserException", known.code
	case known.code == codeBadLogin || known.code == codeBadGroup:
		return "InvalidCredentialsException", known.code
	}
	return "InternalServerException", known.code
}

func writeException(w http.ResponseWriter, switches *Switches, err error) {
	name, code := exception(err)
	status := cmp.Or(switches.ExceptionStatus, http.StatusOK)
	switch switches.ExceptionBody {
	case "html":
		send(w, status, "text/html", []byte(`<!DOCTYPE html><html><head><title>Sign in</title></head><body><form method="post"><input name="user"><input name="password" type="password"></form></body></html>`))
	case "xml": // the shape is invented
		send(w, status, "text/xml", fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-8"?><%s xmlns=%q code="%d" level="3"><message>mock: %s</message></%[1]s>`,
			name, exceptionsNamespace, code, html.EscapeString(err.Error())))
	default:
		send(w, status, jsonType, exceptionJSON(name, err))
	}
}

func exceptionJSON(name string, err error) []byte {
	var w writer
	w.object("")
	w.text(".QName", exceptionsNamespace+"."+name)
	switch name {
	case "InvalidUserException":
		w.errorValue(err)
		w.members("ssoServerURL", "", "ssoAppID", "")
	case "InvalidCredentialsException":
		w.errorValue(err)
	default:
		w.array("messages")
		w.object("")
		w.errorValue(err)
		w.end(2)
	}
	w.end(1)
	return w.buf
}

// jsonType is what a real web tier sends (recorded).
const jsonType = "text/json"

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // the caller may have gone
}

// hangUp closes the connection at once, and lets the handler go on.
func hangUp(w http.ResponseWriter) {
	if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
		connection.Close()
	}
}

// abort ends the handler and its connection, with no more of a reply.
func abort() { panic(http.ErrAbortHandler) }
