package tcmock

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// writer builds a reply. Its methods take a member's name, which is blank inside an array. Replies are written member
// by member, not from structs, so that each operation shows its wire names, a switch can change a reply's form, and a
// list of 100,000 objects is never held twice.
type writer struct {
	buf       []byte
	open      []container
	omitEmpty bool
}

type container struct {
	closer byte
	start  int // where to cut back to, if it is an empty array that is to be left out; else -1
}

func appendString(buf []byte, text string) []byte {
	buf, _ = jsontext.AppendQuote(buf, text) // its one error reports invalid UTF-8, which it has replaced
	return buf
}

func (w *writer) name(name string) {
	if cap(w.buf)-len(w.buf) < 256 { // append alone grows by a quarter, and would copy a long reply five times over
		w.buf = slices.Grow(w.buf, len(w.buf)+4096)
	}
	if n := len(w.buf); n > 0 && w.buf[n-1] != '{' && w.buf[n-1] != '[' && w.buf[n-1] != ':' {
		w.buf = append(w.buf, ',')
	}
	if name != "" {
		w.buf = append(appendString(w.buf, name), ':')
	}
}

func (w *writer) object(name string) {
	w.name(name)
	w.buf, w.open = append(w.buf, '{'), append(w.open, container{'}', -1})
}

// array opens an array that Switches.OmitEmptyArrays applies to.
func (w *writer) array(name string) { w.openArray(name, w.omitEmpty && name != "") }

// optionalArray opens an array that is left out if it stays empty.
func (w *writer) optionalArray(name string) { w.openArray(name, true) }

func (w *writer) openArray(name string, optional bool) {
	start := -1
	if optional {
		start = len(w.buf)
	}
	w.name(name)
	w.buf, w.open = append(w.buf, '['), append(w.open, container{']', start})
}

// end closes the n innermost objects and arrays.
func (w *writer) end(n int) {
	for range n {
		c := w.open[len(w.open)-1]
		w.open = w.open[:len(w.open)-1]
		if c.start >= 0 && w.buf[len(w.buf)-1] == '[' {
			w.buf = w.buf[:c.start]
		} else {
			w.buf = append(w.buf, c.closer)
		}
	}
}

func (w *writer) text(name, value string) {
	w.name(name)
	w.buf = appendString(w.buf, value)
}

// members writes names and texts, given in turn.
func (w *writer) members(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		w.text(pairs[i], pairs[i+1])
	}
}

func (w *writer) texts(name string, values []string) {
	w.array(name)
	for _, value := range values {
		w.text("", value)
	}
	w.end(1)
}

func (w *writer) number(name string, value int) {
	w.name(name)
	w.buf = strconv.AppendInt(w.buf, int64(value), 10)
}

func (w *writer) boolean(name string, value bool) {
	w.name(name)
	w.buf = strconv.AppendBool(w.buf, value)
}

// raw appends JSON that needs no escaping.
func (w *writer) raw(parts ...string) {
	for _, part := range parts {
		w.buf = append(w.buf, part...)
	}
}

// ref writes a reference, or the null one for nil.
func (w *writer) ref(name string, o *object) {
	w.name(name)
	if o == nil {
		w.raw(`{"objectID":"","cParamID":"","uid":"` + nullUID + `","className":"unknownClass","type":"unknownType"}`)
	} else {
		w.raw(`{"uid":"`, o.UID, o.class.refTail, "}")
	}
}

func (w *writer) refs(name string, objects []*object) {
	w.buf = slices.Grow(w.buf, 96*len(objects))
	w.array(name)
	for _, o := range objects {
		w.ref("", o)
	}
	w.end(1)
}
