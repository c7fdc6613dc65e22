package soa

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// ServiceData is what a reply says about objects, and the errors of single inputs.
type ServiceData struct {
	Plain, Created, Updated, Deleted []string // uids
	Objects                          map[string]Object
	PartialErrors                    []PartialError
}

// PartialError is the failure of one input, or a warning about it.
type PartialError struct {
	UID      string
	ClientID string
	Index    int       // the input's position, or -1
	Messages []Message // root cause first
}

// Message is one entry of Teamcenter's error stack. Levels 1 and 2 are information and warning.
type Message struct {
	Code, Level int
	Text        string
}

// Err returns nil if p only informs or warns.
func (p PartialError) Err() error {
	if len(p.Messages) > 0 && !slices.ContainsFunc(p.Messages, func(m Message) bool { return m.Level != 1 && m.Level != 2 }) {
		return nil
	}
	e := refusal(p.Messages)
	if e.has(notFoundCodes...) {
		e.Kind = ErrNotFound
	}
	return e
}

func refusal(messages []Message) *Error {
	e := &Error{Message: "Teamcenter gave an error with no text"}
	var parts []string
	for _, m := range messages {
		e.Codes = append(e.Codes, m.Code)
		parts = append(parts, fmt.Sprintf("%s (Teamcenter error %d)", strings.Join(strings.Fields(m.Text), " "), m.Code))
	}
	if len(parts) > 0 {
		e.Message = strings.Join(parts, "; ")
	}
	return e
}

// Err returns the first partial error that is more than a warning.
func (d *ServiceData) Err() error { return d.errWhere(func(PartialError) bool { return true }) }

// ErrFor returns the first partial error that names uid.
func (d *ServiceData) ErrFor(uid string) error {
	return d.errWhere(func(p PartialError) bool { return p.UID == uid })
}

func (d *ServiceData) errWhere(match func(PartialError) bool) error {
	for _, p := range d.PartialErrors {
		if match(p) {
			if err := p.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Get returns the object, or why the reply lacks it: ErrNotFound if it has been deleted.
func (d *ServiceData) Get(uid string) (Object, error) {
	if o, ok := d.Objects[uid]; ok {
		return o, nil
	}
	if err := d.ErrFor(uid); err != nil {
		return Object{}, fmt.Errorf("object %q: %w", uid, err)
	}
	return Object{}, errorf(ErrNotFound, "Teamcenter has no object %q", uid)
}

// Follow returns the objects that a reference property of o names, in order. A null gives a zero Object, and an
// object that the reply lacks has its uid alone.
func (d *ServiceData) Follow(o Object, property string) []Object {
	uids := o.Strings(property)
	objects := make([]Object, len(uids))
	for i, uid := range uids {
		objects[i] = d.object(Ref{UID: uid})
	}
	return objects
}

// Refs is Follow without the properties.
func (d *ServiceData) Refs(o Object, property string) []Ref {
	uids := o.Strings(property)
	refs := make([]Ref, len(uids))
	for i, uid := range uids {
		refs[i] = d.object(Ref{UID: uid}).Ref
	}
	return refs
}

func (d *ServiceData) object(ref Ref) Object {
	if o, ok := d.Objects[ref.UID]; ok {
		return o
	}
	return Object{Ref: ref}
}

// Created is the result for one input of an operation that creates an object.
type Created struct {
	Object Object
	Err    error
}

func (d *ServiceData) created(op *operation, i int, key string, ref gjson.Result) Created {
	if o := d.object(parseRef(ref)); !o.IsNull() {
		return Created{Object: o}
	}
	return Created{Err: d.whyMissing(op, i, key)}
}

// whyMissing explains why input i, known by the given client id or uid, got no output. It is never nil.
func (d *ServiceData) whyMissing(op *operation, i int, key string) error {
	if err := d.inputErr(i, key); err != nil {
		return err
	}
	if err := d.errWhere(func(p PartialError) bool { return p.ClientID == "" && p.Index < 0 }); err != nil {
		return err
	}
	return errorf("", "Teamcenter's reply to %s has neither a result nor an error for input %d", op.short(), i+1)
}

func (d *ServiceData) inputErr(i int, key string) error {
	return d.errWhere(func(p PartialError) bool { return p.Index == i || key != "" && (p.ClientID == key || p.UID == key) })
}

func parsePartialError(v gjson.Result) PartialError {
	p := PartialError{UID: v.Get("uid").Str, ClientID: v.Get("clientId").Str, Index: -1, Messages: parseMessages(v.Get("errorValues"))}
	if p.UID == nullUID {
		p.UID = ""
	}
	// One public connector reads the second spelling.
	for _, name := range []string{"clientIndex", "clienetIndex"} {
		if index := v.Get(name); index.Type == gjson.Number {
			p.Index = int(index.Int())
		}
	}
	return p
}

func parseMessages(v gjson.Result) []Message {
	var messages []Message
	for _, m := range elements(v) {
		messages = append(messages, parseMessage(m))
	}
	return messages
}

func parseMessage(v gjson.Result) Message {
	return Message{Code: int(v.Get("code").Int()), Level: int(v.Get("level").Int()), Text: v.Get("message").Str}
}
