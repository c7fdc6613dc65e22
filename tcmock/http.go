package tcmock

import (
	"net/http"
	"strconv"
)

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

func origin(r *http.Request) string {
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
