package config

import (
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
)

// entities holds what a DOCTYPE declares, which encoding/xml does not read.
//
// An entity with no usable value expands to its name between two marks. The file then still parses, and only the
// entries that use it are disabled.
type entities struct {
	values   map[string]string // for the decoder
	uses     map[string]int
	declared map[string]string
	resolved map[string]bool // false while it is being resolved
	size     int             // of all that has been resolved
	faults   []error
}

// unusableMark is a Unicode noncharacter, which XML allows and no real text holds.
const unusableMark = "\uFDD0"

func unusable(name string) string { return unusableMark + name + unusableMark }

func undeclared(name string) string {
	return fmt.Sprintf(`the entity &%s; has no value: declare it in this file's DOCTYPE, as <!ENTITY %[1]s "text">`, clip(name))
}

func unusableIn(text string) string {
	_, rest, _ := strings.Cut(text, unusableMark)
	name, _, _ := strings.Cut(rest, unusableMark)
	return name
}

var (
	reference   = regexp.MustCompile(`&#?[\w.:-]+;`)
	declaration = regexp.MustCompile(`<!ENTITY\s+(%\s+)?(\S+)\s+("[^"]*"|'[^']*'|\w+)`)
)

func newEntities(moduleBase string, text []byte) *entities {
	e := &entities{values: map[string]string{}, uses: map[string]int{}}
	for _, ref := range reference.FindAll(text, -1) {
		name := string(ref[1 : len(ref)-1])
		e.uses[name]++
		e.values[name] = unusable(name) // the decoder tries XML's own five first
	}
	e.values["MODULEBASE"] = moduleBase
	return e
}

// declare takes in a DOCTYPE, and gives the reasons for the entities that it refuses.
func (e *entities) declare(doctype string) []error {
	e.declared, e.resolved = map[string]string{}, map[string]bool{}
	var names []string
	for _, m := range declaration.FindAllStringSubmatch(doctype, -1) {
		parameter, name, literal := m[1] != "", m[2], m[3]
		if _, again := e.declared[name]; again {
			continue // the first one wins
		}
		switch {
		case parameter:
			e.faults = append(e.faults, fmt.Errorf("the parameter entity %%%s; is not read: declare its entities in this file", clip(name)))
			continue
		case literal[0] != '"' && literal[0] != '\'':
			e.refuse(name, errors.New("is external, and is not read: put its text here, or its translators in translator.d"))
		case strings.Contains(literal, "<"):
			e.refuse(name, errors.New("holds markup, which is not read: write the elements where it is used"))
		default:
			literal = literal[1 : len(literal)-1]
		}
		e.declared[name], names = literal, append(names, name)
	}
	for _, name := range names {
		e.resolve(name, 0)
	}
	return e.faults
}

func (e *entities) refuse(name string, why error) {
	e.faults = append(e.faults, fmt.Errorf("the entity &%s; %w", clip(name), why))
	e.values[name], e.resolved[name] = unusable(name), true
}

// resolve expands each entity once, so that the work is bounded by the limits whatever the nesting.
func (e *entities) resolve(name string, depth int) string {
	literal, declared := e.declared[name]
	done, begun := e.resolved[name]
	switch {
	case !declared || done || e.size > maxExpansion:
		return e.values[name]
	case begun || depth > maxDepth:
		e.refuse(name, fmt.Errorf("refers to itself, or nests deeper than the limit of %d", maxDepth))
		return e.values[name]
	}
	e.resolved[name] = false
	size := len(literal)
	value := reference.ReplaceAllStringFunc(literal, func(ref string) string {
		inner := ref[1 : len(ref)-1]
		if inner[0] == '#' || slices.Contains([]string{"amp", "lt", "gt", "quot", "apos"}, inner) {
			return html.UnescapeString(ref)
		}
		text := e.resolve(inner, depth+1)
		if size += len(text); size > maxEntity {
			return ""
		}
		return text
	})
	e.size += len(value)
	switch inner := unusableIn(value); {
	case size > maxEntity:
		e.refuse(name, fmt.Errorf("expands to more than the limit of %d KiB", maxEntity>>10))
	case inner != "":
		e.values[name], e.resolved[name] = unusable(inner), true
	default:
		e.values[name], e.resolved[name] = value, true
	}
	return e.values[name]
}

// expansion gives the bytes that the file's references will become, before any is expanded.
func (e *entities) expansion() int {
	total := e.size
	for name, count := range e.uses {
		total += count * len(e.values[name])
	}
	return total
}
