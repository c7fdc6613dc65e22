package tcmock

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
)

// controlHandler offers the Go API over HTTP, for tests that run the mock in another process.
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
	s.controlHolds(mux)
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

type holdID struct {
	ID string `json:"id"`
}

func (s *Server) controlHolds(mux *http.ServeMux) {
	var mu sync.Mutex
	byID := map[string]*Held{}
	take(mux, "POST /mock/holds", func(h Hold) (holdID, error) {
		if err := checkOperation(h.Operation); err != nil {
			return holdID{}, err
		}
		mu.Lock()
		defer mu.Unlock()
		id := strconv.Itoa(len(byID) + 1)
		byID[id] = s.Hold(h)
		return holdID{id}, nil
	})
	onHold := func(pattern string, do func(*http.Request, *Held) error) {
		show(mux, pattern, func(r *http.Request) (holdID, error) {
			id := holdID{r.PathValue("id")}
			mu.Lock()
			held := byID[id.ID]
			mu.Unlock()
			if held == nil {
				return id, fmt.Errorf("there is no hold %q", id.ID)
			}
			return id, do(r, held)
		})
	}
	onHold("DELETE /mock/holds/{id}", func(_ *http.Request, held *Held) error {
		held.Release()
		return nil
	})
	onHold("GET /mock/holds/{id}", func(r *http.Request, held *Held) error {
		select {
		case <-held.reached:
		case <-held.released:
		case <-r.Context().Done():
		case <-s.closing:
		}
		select {
		case <-held.reached:
			return nil
		default:
			return errors.New("the hold ended before a call reached it")
		}
	})
}

// Change is the body of POST /mock/change: what another user does to an object. Fields left out change nothing.
type Change struct {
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
		return struct{}{}, s.Seed(&seed)
	})
	take(mux, "POST /mock/change", func(change Change) (Ref, error) {
		if hasPath(change.File) {
			return Ref{}, errPathOverHTTP
		}
		return try(s, func(db *store) (Ref, error) { return db.change(change) })
	})
	show(mux, "GET /mock/states", func(*http.Request) (map[string]int, error) { return s.States(), nil })
	show(mux, "GET /mock/requests", func(r *http.Request) ([]Request, error) {
		return try(s, func(db *store) ([]Request, error) { return db.requestsIn(r.URL.Query()["state"]) })
	})
	show(mux, "GET /mock/datasets", func(r *http.Request) ([]Dataset, error) {
		return try(s, func(db *store) ([]Dataset, error) {
			query := r.URL.Query()
			if !query.Has("primary") {
				return db.datasets()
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

func (db *store) change(change Change) (Ref, error) {
	o, err := db.resolve(change.Object)
	if err != nil {
		return Ref{}, err
	}
	if change.File != nil {
		if o, err = db.versionZero(o.UID); err != nil {
			return Ref{}, err
		}
		err = db.addFiles(db.someone(), o, []File{*change.File}, true)
	}
	if change.CheckedOutBy != nil {
		err = cmp.Or(err, db.checkOut(o, *change.CheckedOutBy))
	}
	if change.Protected != nil {
		db.protect(o, *change.Protected)
	}
	return o.ref(), err
}
