package config

import (
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/plugins/host"
	"github.com/tcdispatch/tcdispatch/plugins/script"
)

// script reads what an entry runs, and how it fails.
func (r entryReader) script() script.Command {
	c := script.Command{GoodExits: attribute(r, r.element, "ExclExitVal", nil, parseExits)}
	lists := readErrorLists(r.element, ownLists)
	if len(r.element.below(ownLists.errors)) == 0 {
		lists.stdout.Errors, lists.stderr.Errors = r.global.stdout.Errors, r.global.stderr.Errors
	}
	if len(r.element.below(ownLists.exclusions)) == 0 {
		lists.stdout.Exclusions, lists.stderr.Exclusions = r.global.stdout.Exclusions, r.global.stderr.Exclusions
	}
	c.Stdout, c.Stderr = lists.stdout, lists.stderr

	find := r.command
	if e := r.only("SysExecutable", "name"); e != nil {
		c.Interpreter = r.executable(e, r.command)
		find = func(name string) (string, error) { return r.program(name, false) }
	}
	e := r.only("TransExecutable", "name")
	if e == nil {
		r.fail(r.element, `there is nothing to run: add <TransExecutable dir="..." name="..."/>, or the attribute plugin`)
		return c
	}
	c.Program = r.executable(e, find)
	for _, child := range r.element.children {
		if child == e || child.name == "Options" {
			for _, option := range child.below("Option") {
				c.Options = append(c.Options, r.option(option))
			}
		}
	}
	return c
}

func (r entryReader) executable(e *element, find func(string) (string, error)) string {
	name := e.word("name")
	if dir := e.word("dir"); dir != "" && !filepath.IsAbs(name) {
		name = dir + "/" + name
	}
	path, err := find(name)
	if err != nil {
		r.fail(e, "%v", err)
	}
	return path
}

func (r entryReader) option(e *element) script.Option {
	o := script.Option{Name: e.word("name"), String: r.local(e.word("string")), Value: r.local(e.attr("value")), Key: e.word("optionkey")}
	if o.Name == "clientoption" && o.Key == "" {
		r.report(e.Warnf("%s: this clientoption has no optionkey, so no request can set it", r.Service))
	}
	if o.Value == "" && !slices.Contains(optionNames, o.Name) {
		if best, slip := misspelt(o.Name, optionNames); slip || o.String == "" {
			r.report(e.Warnf("%s: the option %q gets no value; the nearest known name is %s", r.Service, o.Name, best))
		}
	}
	return o
}

// local gives this machine's slashes to an argument that is a path in the root, as one that starts with &MODULEBASE; is.
func (l *loader) local(text string) string {
	if before, path, ok := strings.Cut(text, l.inRoot("Module")); ok && filepath.Separator == '/' {
		return before + l.inRoot("Module") + strings.ReplaceAll(path, `\`, "/")
	}
	return text
}

func parseExits(text string) ([]int, error) {
	var codes []int
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",; ", r) }) {
		code, err := between(math.MinInt32, math.MaxUint32)(item)
		if err != nil {
			return nil, err
		}
		codes = append(codes, int(uint32(code))) // Java shows a Windows exit code with a sign, and Go without
	}
	return codes, nil
}

func (r entryReader) daemon() *host.Daemon {
	e := r.only("Daemon", "exec")
	if e == nil {
		return nil
	}
	d := &host.Daemon{Exec: attribute(r, e, "exec", "", r.command)}
	// A blank in the root's own path parts nothing. XML cannot hold a NUL.
	for _, word := range Words(strings.ReplaceAll(e.attr("args"), r.inRoot("Module"), "\x00")) {
		d.Args = append(d.Args, r.local(strings.ReplaceAll(word, "\x00", r.inRoot("Module"))))
	}
	return d
}

var word = regexp.MustCompile(`(?:"[^"]*"?|[^\s"])+`)

// Words splits a command line at its blanks, except between double quotes. A backslash is an ordinary character.
func Words(line string) []string {
	words := word.FindAllString(line, -1)
	for i, w := range words {
		words[i] = strings.ReplaceAll(w, `"`, "")
	}
	return words
}

// errorLists is the error strings and exclusions of both streams.
type errorLists struct{ stdout, stderr script.ErrorStrings }

// listNames is the elements that hold errorLists. Dispatcher's "input stream" is the program's standard output.
type listNames struct{ prefix, errors, exclusions string }

var (
	globalLists = listNames{"", "ErrorStrings", "ErrorExclStrings"}
	ownLists    = listNames{"Trans", "TransErrorStrings", "TransErrorExclStrings"}
)

func readErrorLists(parent *element, names listNames) errorLists {
	read := func(list, item string) (texts []string) {
		for _, child := range parent.children {
			if child.name != list {
				continue
			}
			for _, e := range child.below(names.prefix + item) {
				if e.word("string") != "" { // an empty one would match every line
					texts = append(texts, e.attr("string"))
				}
			}
		}
		return texts
	}
	return errorLists{
		stdout: script.ErrorStrings{Errors: read(names.errors, "InputStream"), Exclusions: read(names.exclusions, "InputStreamExcl")},
		stderr: script.ErrorStrings{Errors: read(names.errors, "ErrorStream"), Exclusions: read(names.exclusions, "ErrorStreamExcl")},
	}
}

func (l errorLists) with(more errorLists) errorLists {
	join := func(a, b script.ErrorStrings) script.ErrorStrings {
		return script.ErrorStrings{Errors: slices.Concat(a.Errors, b.Errors), Exclusions: slices.Concat(a.Exclusions, b.Exclusions)}
	}
	return errorLists{join(l.stdout, more.stdout), join(l.stderr, more.stderr)}
}
