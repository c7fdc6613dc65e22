package config

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

// element is an XML element with its line. Dispatcher's format keeps everything in attributes.
type element struct {
	Place
	name     string
	attrs    []xml.Attr
	children []*element
	unusable string // an entity in its own attributes or text that has no value
}

func (e *element) attr(name string) string {
	for _, attr := range e.attrs {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

// word gives an attribute in which blanks at either end mean nothing.
func (e *element) word(name string) string { return strings.TrimSpace(e.attr(name)) }

// walk visits an element and all below it, in document order.
func (e *element) walk(visit func(*element)) {
	visit(e)
	for _, child := range e.children {
		child.walk(visit)
	}
}

// below gives the elements of a name, at any depth, in document order.
func (e *element) below(name string) (found []*element) {
	for _, child := range e.children {
		child.walk(func(e *element) {
			if e.name == name {
				found = append(found, e)
			}
		})
	}
	return found
}

// parseXML gives a file's root element, or a Problem as the error.
func (l *loader) parseXML(file string, data []byte) (*element, error) {
	text := decode(data)
	decoder := xml.NewDecoder(strings.NewReader(lineEnds.Replace(string(text)))) // it counts lines by LF alone
	decoder.CharsetReader = charset.NewReaderLabel
	if !bytes.Equal(text, data) {
		// A byte order mark outranks the declaration, and the text must not be decoded twice.
		decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	}
	entities := newEntities(l.inRoot("Module"), text)
	decoder.Entity = entities.values
	open := []*element{{Place: Place{File: file}}}
	for {
		line, _ := decoder.InputPos()
		at, parent := Place{file, line}, open[len(open)-1]
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return onlyChild(open[0])
		}
		if err != nil {
			at.Line, _ = decoder.InputPos()
			return nil, at.Errorf("the file is not well-formed XML: %s", syntaxMessage(err))
		}
		switch token := token.(type) {
		case xml.Directive:
			if entities.declared != nil {
				return nil, at.Errorf("the file has a second DOCTYPE: declare all entities in the first")
			}
			for _, fault := range entities.declare(string(token)) {
				l.report(at.Errorf("%v", fault))
			}
			if entities.expansion() > maxExpansion {
				return nil, at.Errorf("the entities expand to more than the limit of %d MiB in all", maxExpansion>>20)
			}
		case xml.StartElement:
			if len(open) > maxDepth {
				return nil, at.Errorf("the elements nest deeper than the limit of %d", maxDepth)
			}
			child := newElement(at, token)
			parent.children, open = append(parent.children, child), append(open, child)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			parent.noteUnusable(string(token))
		}
	}
}

func newElement(at Place, start xml.StartElement) *element {
	e := &element{Place: at, name: start.Name.Local, attrs: start.Attr}
	for i, attr := range e.attrs {
		e.noteUnusable(attr.Value)
		// XML turns line ends and tabs in an attribute into spaces; encoding/xml does not.
		e.attrs[i].Value = strings.Map(func(r rune) rune {
			if r == '\n' || r == '\t' {
				return ' '
			}
			return r
		}, attr.Value)
	}
	return e
}

func (e *element) noteUnusable(text string) {
	if name := unusableIn(text); name != "" {
		e.unusable = name
	}
}

func onlyChild(document *element) (*element, error) {
	switch len(document.children) {
	case 0:
		return nil, document.Errorf("the file has no element: it needs <Translators> around its entries")
	case 1:
		return document.children[0], nil
	}
	second := document.children[1]
	return nil, second.Errorf("<%s> stands after the end of the root element: move it inside <Translators>", clip(second.name))
}

func syntaxMessage(err error) string {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	switch {
	case !ok:
		return clip(err.Error())
	case syntax.Msg == "invalid UTF-8":
		return `it is not UTF-8 text. Save it as UTF-8, or declare its encoding, as in <?xml version="1.0" encoding="ISO-8859-1"?>`
	case strings.HasPrefix(syntax.Msg, "invalid character entity"):
		return fmt.Sprintf("%s; write a plain & as &amp;", clip(syntax.Msg))
	}
	return clip(syntax.Msg)
}
