package soa

import (
	"encoding/json"
	"slices"
)

// Policy says which properties come back on the objects of a reply. It is the JSON that is sent, so build it once
// with [NewPolicy]. Only calls with equal policies are merged.
type Policy string

// NoProperties asks for bare references.
const NoProperties Policy = ""

// Type is a policy's entry for one type and its subtypes.
type Type struct {
	Name       string
	Properties []string // come with their values
	Follow     []string // the same, and the objects they refer to come with their properties too (withProperties)
	Display    []string // come with their display values too
}

// NewPolicy builds a policy. It leaves out display values unless asked, which halves a reply.
func NewPolicy(types ...Type) Policy {
	type modifier struct {
		Name  string `json:"name"`
		Value string `json:"Value"`
	}
	type property struct {
		Name      string     `json:"name"`
		Modifiers []modifier `json:"modifiers,omitempty"`
	}
	entries := []params{}
	for _, t := range types {
		properties := []property{}
		names := slices.Concat(t.Properties, t.Follow, t.Display)
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			p := property{Name: name}
			if slices.Contains(t.Follow, name) {
				p.Modifiers = append(p.Modifiers, modifier{"withProperties", "true"})
			}
			if !slices.Contains(t.Display, name) {
				p.Modifiers = append(p.Modifiers, modifier{"excludeUiValues", "true"})
			}
			properties = append(properties, p)
		}
		entries = append(entries, params{"name": t.Name, "properties": properties})
	}
	text, _ := json.Marshal(params{"useRefCount": false, "types": entries}) // strings always encode
	return Policy(text)
}
