package tcmock

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type argument struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// createRequest stores r, which has its references but no arguments or history yet, in the state INITIAL.
func (db *store) createRequest(by actor, r *requestData, args []argument) (*object, error) {
	switch {
	case r.Provider == "" || r.Service == "":
		return nil, refuse(codeBadParameter, "a request needs a provider and a service")
	case r.Priority < 0 || r.Priority > 3:
		return nil, refuse(codeBadParameter, "the priority is %d: use 0 to 3", r.Priority)
	case r.Interval < 0:
		return nil, refuse(codeBadParameter, "the interval cannot be negative")
	}
	for _, uid := range without(slices.Concat(r.Primary, r.Secondary), "") {
		if _, err := db.find(uid, businessObject); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(by.mayCreate(), db.checkAttachments(args, r.Files)); err != nil {
		return nil, err
	}
	fileKeys := map[string]bool{}
	for _, file := range r.Files {
		fileKeys[file.Name] = true
	}
	if r.merge(args); len(r.Keys) < len(args) || len(fileKeys) < len(r.Files) {
		return nil, refuse(codeDuplicateKey, "two arguments, or two data files, have the same key")
	}
	r.States, r.Dates = []string{"INITIAL"}, []int64{db.now}
	// The format of a task id is invented.
	id := fmt.Sprintf("U%08x%s%06x", db.now/1e9, strings.ToLower(db.site.Suffix[:4]), db.next)
	return db.add(by, requestClass, &object{ID: id, Request: r}), nil
}

func (db *store) checkAttachments(args []argument, files []namedRef) error {
	for _, arg := range args {
		if err := cmp.Or(db.checkLength("key", arg.Key, argumentLimit), db.checkLength("argument", arg.Value, argumentLimit)); err != nil {
			return err
		}
	}
	for _, file := range files {
		if _, err := db.find(file.UID, fileClass); err != nil {
			return refuse(codeNoFileForKey, "data file %q: %v", file.Name, err)
		}
	}
	return nil
}

func (r *requestData) merge(args []argument) {
	for _, arg := range args {
		if i := slices.Index(r.Keys, arg.Key); i >= 0 {
			r.Values[i] = arg.Value
		} else {
			r.Keys, r.Values = append(r.Keys, arg.Key), append(r.Values, arg.Value)
		}
	}
}

// updateRequest moves a request to a state, or leaves it if that is blank, and merges arguments and files by key.
func (db *store) updateRequest(by actor, o *object, state string, args []argument, files []namedRef) {
	r := o.Request
	if state != "" && state != r.state() {
		db.requests.leave(o)
		r.States, r.Dates = append(r.States, state), append(r.Dates, db.now)
		db.requests.enter(o)
	}
	r.merge(args)
	db.hold(files)
	for _, file := range files {
		if i := slices.IndexFunc(r.Files, func(f namedRef) bool { return f.Name == file.Name }); i >= 0 {
			db.release(r.Files[i:i+1], true)
			r.Files[i] = file
		} else {
			r.Files = append(r.Files, file)
		}
	}
	db.touch(by, o)
}
