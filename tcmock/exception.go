package tcmock

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"net/http"
)

const (
	schemas             = "http://teamcenter.com/Schemas/"
	exceptionsNamespace = schemas + "Soa/2006-03/Exceptions"
)

// serviceException marks an error as the failure of a whole operation, not of the framework around it.
type serviceException struct{ error }

func (e serviceException) Unwrap() error { return e.error }

// exceptionName returns the name of the exception that carries err.
func exceptionName(err error) string {
	switch code := codeOf(err); {
	case errors.As(err, new(serviceException)):
		return "ServiceException"
	case code == codeNoSession:
		return "InvalidUserException"
	case code == codeBadLogin || code == codeBadGroup:
		return "InvalidCredentialsException"
	}
	return "InternalServerException"
}

func writeException(w http.ResponseWriter, switches *Switches, err error) {
	name, status := exceptionName(err), cmp.Or(switches.ExceptionStatus, http.StatusOK)
	switch switches.ExceptionBody {
	case "html":
		send(w, status, "text/html", []byte(`<!DOCTYPE html><html><head><title>Sign in</title></head><body><form method="post"><input name="user"><input name="password" type="password"></form></body></html>`))
	case "xml": // the shape is invented
		send(w, status, "text/xml", fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-8"?><%s xmlns=%q code="%d" level="3"><message>mock: %s</message></%[1]s>`,
			name, exceptionsNamespace, codeOf(err), html.EscapeString(err.Error())))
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
