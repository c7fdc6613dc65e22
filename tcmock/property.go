package tcmock

import (
	"strconv"
	"time"
)

type kind int

const (
	plainKind kind = iota // strings and integers
	boolKind
	dateKind
	refKind
)

// property reads one property as dbValues. A null scalar is a blank value.
type property struct {
	name  string
	kind  kind
	array bool
	get   func(*view, *object) []string
	set   func(*object, string) // nil if it cannot be set
	limit int                   // on the length of what is set
}

// view is the database as one user sees it.
type view struct {
	db      *store
	by      actor
	scratch []string // what a property returns is valid until the next one is read
}

func (c *class) property(name string) (*property, error) {
	for level := c; level != nil; level = level.parent {
		if p := properties[level][name]; p != nil {
			return p, nil
		}
	}
	return nil, refuse(codeNoProperty, "the type %s has no property %q", c.name, name)
}

func derived(k kind, get func(*view, *object) string) *property {
	return &property{kind: k, get: func(v *view, o *object) []string {
		v.scratch = append(v.scratch[:0], get(v, o))
		return v.scratch
	}}
}

func scalar(k kind, get func(*object) string) *property {
	return derived(k, func(_ *view, o *object) string { return get(o) })
}

func text(get func(*object) string) *property      { return scalar(plainKind, get) }
func reference(get func(*object) string) *property { return scalar(refKind, get) }
func constant(k kind, value string) *property {
	return scalar(k, func(*object) string { return value })
}

func number(get func(*object) int) *property {
	return text(func(o *object) string { return strconv.Itoa(get(o)) })
}

func date(get func(*object) int64) *property {
	return scalar(dateKind, func(o *object) string { return formatDate(get(o)) })
}

func array(k kind, get func(*object) []string) *property {
	return &property{kind: k, array: true, get: func(_ *view, o *object) []string { return get(o) }}
}

// column is an array with one value for each row that value accepts.
func column[T any](k kind, rows func(*object) []T, value func(T) (string, bool)) *property {
	return &property{kind: k, array: true, get: func(v *view, o *object) []string {
		v.scratch = v.scratch[:0]
		for _, row := range rows(o) {
			if text, ok := value(row); ok {
				v.scratch = append(v.scratch, text)
			}
		}
		return v.scratch
	}}
}

func (p *property) settable(limit int, set func(*object, string)) *property {
	p.limit, p.set = limit, set
	return p
}

func formatDate(nanos int64) string {
	if nanos == 0 {
		return ""
	}
	return time.Unix(0, nanos).Format(dateLayout)
}

func formatBool(b bool) string {
	if b {
		return "1"
	}
	return "0"
}

// display turns a dbValue into a uiValue.
func (db *store) display(k kind, value string) string {
	switch {
	case value == "" || k == plainKind:
		return value
	case k == dateKind: // 2026-03-30T03:57:22-07:00 shows as 30-Mar-2026 03:57
		month, _ := strconv.Atoi(value[5:7])
		return value[8:10] + "-" + time.Month(month).String()[:3] + "-" + value[:4] + " " + value[11:16]
	case k == refKind:
		return db.title(db.objects[value])
	case value == "1":
		return "True"
	}
	return "False"
}

// title is an object's object_string.
func (db *store) title(o *object) string {
	switch {
	case o == nil:
		return ""
	case o.User != nil:
		return o.Name + " (" + o.Name + ")"
	case o.Request != nil:
		return o.ID
	case o.class.is(itemClass):
		return o.ID + "-" + o.Name
	case o.class.is(revisionClass):
		return db.parent(o).ID + "/" + o.ID + ";1-" + o.Name
	}
	return o.Name
}
