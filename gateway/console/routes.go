package console

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

const (
	apiPrefix = "/api/v1"
	maxBody   = 1 << 20
)

//go:embed static templates openapi.yaml
var files embed.FS

// handler leaves the answer to a failure to its caller.
type handler func(http.ResponseWriter, *http.Request) error

// apiRoutes is what openapi.yaml describes.
func (c *Console) apiRoutes() map[string]handler {
	return map[string]handler{
		"GET /openapi.yaml":          serveOpenAPI,
		"GET /overview":              asJSON(c.overview),
		"GET /installation":          asJSON(c.parts),
		"GET /requests":              asJSON(c.list),
		"GET /requests/{id}":         asJSON(c.show),
		"GET /requests/{id}/explain": asJSON(c.explainOne),
		"GET /requests/{id}/log":     c.serveLog,
		"POST /actions/{action}":     asJSON(c.actByAPI),
		"POST /controls/{control}":   asJSON(c.control),
	}
}

func (c *Console) pageRoutes() map[string]handler {
	return map[string]handler{
		"GET /{$}":                 asPage(c, "overview", c.overview),
		"GET /requests":            asPage(c, "requests", c.list),
		"GET /requests/{id}":       asPage(c, "request", c.showWithLog),
		"GET /modules":             asPage(c, "modules", c.parts),
		"GET /preview":             asPage(c, "preview", c.preview),
		"POST /actions/{action}":   asPage(c, "done", c.actByForm),
		"POST /controls/{control}": c.controlByForm,
		"POST /logout":             c.logOut,
		"/": func(http.ResponseWriter, *http.Request) error {
			return refuse(http.StatusNotFound, "there is no such page")
		},
	}
}

func (c *Console) handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, h := range c.apiRoutes() {
		mux.Handle(strings.Replace(pattern, " ", " "+apiPrefix, 1), c.answer(c.guard(h)))
	}
	for pattern, h := range c.pageRoutes() {
		mux.Handle(pattern, c.answer(c.guard(h)))
	}
	// These need no login, and hold no request text.
	mux.Handle("GET /login", c.answer(c.logIn))
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.Handle("GET /metrics", c.metrics.handler())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", c.serveReady)

	protected := http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, maxBody))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "+
			"form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		protected.ServeHTTP(w, r)
	})
}

func (c *Console) serveReady(w http.ResponseWriter, _ *http.Request) {
	switch status := c.client.Status(); {
	case status.Draining:
		http.Error(w, "the client is stopping", http.StatusServiceUnavailable)
	case status.Problem != "": // its words are not for a stranger
		http.Error(w, explain.Trouble(status).Cause.Title(), http.StatusServiceUnavailable)
	default:
		fmt.Fprintln(w, "ready")
	}
}

func serveOpenAPI(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	http.ServeFileFS(w, r, files, "openapi.yaml")
	return nil
}

// refusal is a failure with its own status.
type refusal struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (r refusal) Error() string { return r.Message }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

// answer tells of a failure in JSON under /api, and in a page elsewhere.
func (c *Console) answer(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := h(w, r)
		if err == nil {
			return
		}
		failure, known := errors.AsType[refusal](err)
		switch {
		case known:
		case errors.Is(err, soa.ErrNotFound):
			failure.Status = http.StatusNotFound
		case soa.Transient(err), errors.Is(err, queue.ErrAway):
			failure.Status = http.StatusServiceUnavailable
		default:
			failure.Status = http.StatusInternalServerError
		}
		failure.Message = mask.Line(err.Error())
		if strings.HasPrefix(r.URL.Path, "/api/") {
			writeJSON(w, failure.Status, failure)
		} else if err := c.render(w, r, failure.Status, "error", failure); err != nil {
			http.Error(w, failure.Message, failure.Status)
		}
	}
}

func asJSON[T any](get func(*http.Request) (T, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		value, err := get(r)
		if err == nil {
			writeJSON(w, http.StatusOK, value)
		}
		return err
	}
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the caller has gone
}

func asPage[T any](c *Console, name string, get func(*http.Request) (T, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		value, err := get(r)
		if err != nil {
			return err
		}
		return c.render(w, r, http.StatusOK, name, value)
	}
}
