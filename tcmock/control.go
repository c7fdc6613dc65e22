package tcmock

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
)

// controlHandler offers faults, switches and data over HTTP, for tests that run the mock in another process.
func (s *Server) controlHandler() http.Handler {
	mux := http.NewServeMux()
	show(mux, "GET /mock/stats", func(*http.Request) (Stats, error) { return s.Stats(), nil })
	show(mux, "GET /mock/faults", func(*http.Request) (Faults, error) {
		faults, _ := s.faults.current()
		return faults, nil
	})
	take(mux, "POST /mock/faults", func(f Faults) (Faults, error) { return f, s.setFaults(f) })
	show(mux, "GET /mock/switches", func(*http.Request) (*Switches, error) { return s.switches.Load(), nil })
	take(mux, "POST /mock/switches", func(w Switches) (Switches, error) { return w, s.setSwitches(w) })
	s.controlData(mux)
	return mux
}

// show serves the JSON of what answer returns.
func show[T any](mux *http.ServeMux, pattern string, answer func(*http.Request) (T, error)) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		result, err := answer(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if json.MarshalWrite(w, result, lenient, json.Deterministic(true)) == nil {
			fmt.Fprintln(w)
		}
	})
}

// take is show with a JSON body. It refuses an unknown member, which would otherwise be a test that tests nothing.
func take[In, Out any](mux *http.ServeMux, pattern string, answer func(In) (Out, error)) {
	show(mux, pattern, func(r *http.Request) (out Out, err error) {
		var in In
		if err := json.UnmarshalRead(http.MaxBytesReader(nil, r.Body, maxCallSize), &in, json.RejectUnknownMembers(true)); err != nil {
			return out, err
		}
		return answer(in)
	})
}

// change is the body of POST /mock/change: what another user does to an object. Fields left out change nothing.
type change struct {
	Object       string  `json:"object"` // a uid or a path, as for Find
	CheckedOutBy *string `json:"checkedOutBy,omitzero"`
	Protected    *bool   `json:"protected,omitzero"`
	File         *File   `json:"file,omitzero"` // as for PutFile
}

// A caller over HTTP must not make the server read its own disk.
var errPathOverHTTP = errors.New(`over HTTP a file is given by "text", not by "path"`)

func hasPath(f *File) bool { return f != nil && f.Path != "" }

func (s *Server) controlData(mux *http.ServeMux) {
	take(mux, "POST /mock/seed", func(seed Seed) (struct{}, error) {
		var paths bool
		if seed.eachFile(func(f *File) { paths = paths || hasPath(f) }); paths {
			return struct{}{}, errPathOverHTTP
		}
		return struct{}{}, s.db.transact(func() error { return s.db.seed(&seed) })
	})
	take(mux, "POST /mock/change", func(ch change) (Ref, error) {
		if hasPath(ch.File) {
			return Ref{}, errPathOverHTTP
		}
		return try(s, func(db *store) (Ref, error) { return db.apply(ch) })
	})
	show(mux, "GET /mock/states", func(*http.Request) (map[string]int, error) { return s.States(), nil })
	show(mux, "GET /mock/requests", func(r *http.Request) ([]Request, error) {
		return try(s, func(db *store) ([]Request, error) { return db.requestsIn(r.URL.Query()["state"]), nil })
	})
	show(mux, "GET /mock/datasets", func(r *http.Request) ([]Dataset, error) {
		return try(s, func(db *store) ([]Dataset, error) {
			query := r.URL.Query()
			if !query.Has("primary") {
				return db.datasets(), nil
			}
			primary, err := db.resolve(query.Get("primary"))
			if err != nil {
				return nil, err
			}
			return db.related(primary.UID, query.Get("relation"))
		})
	})
	mux.HandleFunc("GET /mock/files/{uid}", func(w http.ResponseWriter, r *http.Request) {
		file, err := try(s, func(db *store) (*object, error) { return db.find(r.PathValue("uid"), fileClass) })
		if err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeFile(w, r, s.db.blobPath(file.File.Blob))
	})
}

func (db *store) apply(ch change) (Ref, error) {
	o, err := db.resolve(ch.Object)
	if err != nil {
		return Ref{}, err
	}
	if ch.File != nil {
		if o, err = db.versionZero(o.UID); err != nil {
			return Ref{}, err
		}
		err = db.addFiles(db.someone(), o, []File{*ch.File}, true)
	}
	if ch.CheckedOutBy != nil {
		err = cmp.Or(err, db.checkOut(o, *ch.CheckedOutBy))
	}
	if ch.Protected != nil {
		db.protect(o, *ch.Protected)
	}
	return o.ref(), err
}
