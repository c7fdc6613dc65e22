package soa

import (
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

// nullUID is the uid of no object, Teamcenter's NULLTAG.
const nullUID = "AAAAAAAAAAAAAA"

// Ref names an object. The zero Ref is the null reference.
type Ref struct {
	UID  string `json:"uid"`
	Type string `json:"type"`
}

// IsNull reports whether r names no object.
func (r Ref) IsNull() bool { return r.UID == "" || r.UID == nullUID }

// wire is r as a request spells it.
func (r Ref) wire() Ref {
	if r.IsNull() {
		r.UID, r.Type = nullUID, ""
	}
	if r.Type == "" {
		r.Type = "unknownType"
	}
	return r
}

func wireRefs(refs []Ref) []Ref {
	out := make([]Ref, len(refs))
	for i, r := range refs {
		out[i] = r.wire()
	}
	return out
}

func parseRef(v gjson.Result) Ref {
	r := Ref{UID: v.Get("uid").Str, Type: v.Get("type").Str}
	if r.IsNull() {
		return Ref{}
	}
	return r
}

// Object is an object with the properties that the call's policy asked for. A property that is absent, null or
// empty reads as the zero value.
type Object struct {
	Ref
	Class string     `json:"class,omitempty"` // the storage class, such as Dataset for the type PDF
	Props []Property `json:"props,omitempty"`
}

// Property holds values as Teamcenter sends them: always strings, with references as uids. A null is "".
type Property struct {
	Name    string   `json:"name"`
	Values  []string `json:"values,omitempty"`
	Display []string `json:"display,omitempty"`
}

func (o Object) property(name string) Property {
	for _, p := range o.Props {
		if p.Name == name {
			return p
		}
	}
	return Property{}
}

// Has reports whether the reply held the property at all.
func (o Object) Has(name string) bool { return o.property(name).Name != "" }

// Strings returns an array property. Nulls keep their place, so parallel arrays stay parallel.
func (o Object) Strings(name string) []string { return o.property(name).Values }

// String returns a property's first value.
func (o Object) String(name string) string { return first(o.Strings(name)) }

// Display returns a property's first value as Teamcenter would show it; see [Type.Display].
func (o Object) Display(name string) string { return first(o.property(name).Display) }

// Int returns an integer property.
func (o Object) Int(name string) int { return int(o.Int64(name)) }

// Int64 returns an integer property that may be large, such as byte_size.
func (o Object) Int64(name string) int64 {
	n, _ := strconv.ParseInt(o.String(name), 10, 64)
	return n
}

// Bool returns a logical property.
func (o Object) Bool(name string) bool { return o.String(name) == "1" }

// Time returns a date property.
func (o Object) Time(name string) time.Time { return parseTime(o.String(name)) }

// Times returns an array of dates.
func (o Object) Times(name string) []time.Time {
	values := o.Strings(name)
	times := make([]time.Time, len(values))
	for i, v := range values {
		times[i] = parseTime(v)
	}
	return times
}

func parseTime(value string) time.Time {
	t, err := time.Parse(time.RFC3339, value)
	if err != nil || t.Year() <= 1 {
		return time.Time{}
	}
	return t
}

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

func parseObject(uid string, v gjson.Result) Object {
	o := Object{Ref: Ref{UID: uid}}
	for key, member := range v.ForEach {
		switch key.Str {
		case "type":
			o.Type = member.Str
		case "className":
			o.Class = member.Str
		case "props":
			for name, p := range member.ForEach {
				o.Props = append(o.Props, parseProperty(name.Str, p))
			}
		}
	}
	return o
}

func parseProperty(name string, v gjson.Result) Property {
	p := Property{Name: name}
	var nulls gjson.Result
	for key, member := range v.ForEach {
		switch key.Str {
		case "dbValues":
			p.Values = texts(member)
		case "uiValues":
			p.Display = texts(member)
		case "isNulls":
			nulls = member
		}
	}
	for i, null := range elements(nulls) {
		if null.Bool() && i < len(p.Values) {
			p.Values[i] = ""
		}
	}
	for i, value := range p.Values {
		if value == nullUID {
			p.Values[i] = ""
		}
	}
	return p
}
