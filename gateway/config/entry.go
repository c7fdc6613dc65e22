package config

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/host"
)

const plainWrapper = "com.teamcenter.tstk.translator.DefaultTranslator"

// isName refuses what would split a name in PROVIDER/service, a filter list or a key.
func isName(text string) bool {
	return utf8.RuneCountInString(text) <= 128 &&
		!strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(` /\,;=`, r) })
}

// entryReader turns one entry into a Spec, noting every fault on the way.
type entryReader struct {
	*loader
	*Entry
	module *Module
}

func (r entryReader) fail(e *element, format string, args ...any) {
	if len(r.Faults) < maxProblems {
		r.Faults = append(r.Faults, e.Errorf("%s: %s", clip(r.Service.String()), fmt.Sprintf(format, args...)))
	}
}

// attribute gives a parsed attribute, or the fallback if it is empty, missing or wrong.
func attribute[T any](r entryReader, e *element, name string, fallback T, parse func(string) (T, error)) T {
	text := e.word(name)
	if text == "" {
		return fallback
	}
	parsed, err := parse(text)
	if err != nil {
		r.fail(e, "%s: %v", name, err)
		return fallback
	}
	return parsed
}

// read fills in an entry's Spec or its Faults, once. depth counts the Postprocess steps that led here.
func (m *Module) read(entry *Entry, depth int) {
	if entry.begun {
		return
	}
	entry.begun = true
	r := entryReader{m.keys.loader, entry, m}
	entry.element.walk(func(e *element) {
		if e.unusable != "" {
			r.fail(e, "%s", undeclared(e.unusable))
		}
	})
	if entry.Faults != nil {
		return
	}
	r.warnNames(entry.element)
	if spec := r.spec(depth); entry.Faults == nil {
		entry.Spec = spec
	}
}

func (r entryReader) spec(depth int) *host.Spec {
	e := r.element
	if !isName(r.Service.Provider) || !isName(r.Service.Name) {
		r.fail(e, `provider and service must each have at most 128 characters, with no blank and none of / \ , ; =`)
	}
	attribute(r, e, "isactive", false, parseBool)
	progress := attribute(r, e, "MaximumProgress", r.module.maximumProgress, between(1, maxProgress))
	watchdog := time.Duration(min(float64(progress)*float64(r.module.monitorInterval), float64(maxDuration)))
	spec := &host.Spec{
		Service:            r.Service,
		Plugin:             attribute(r, e, "plugin", "", r.plugin),
		Checksum:           attribute(r, e, "sha256", "", parseChecksum),
		SettingsFile:       attribute(r, e, "settings", "", r.resolve),
		Timeout:            attribute(r, e, "timeout", watchdog, parseDuration),
		Tries:              max(1, attribute(r, e, "NoOfTries", 1, between(0, maxTries))),
		WaitTimeForReTries: attribute(r, e, "WaitTimeForReTries", 0, countOf(time.Second)),
		WaitTimeBetTrans:   attribute(r, e, "WaitTimeBetTrans", 0, countOf(time.Second)),
		MaxLimit:           attribute(r, e, "maxlimit", 1, between(1, maxSlots)),
		Licence:            cmp.Or(e.word("licence"), e.word("license")),
		OutputNeeded:       attribute(r, e, "OutputNeeded", true, parseBool),
		InputExtensions:    extensions(e, "InputExtension"),
		OutputExtensions:   extensions(e, "OutputExtension"),
		Postprocess:        r.postprocess(depth),
		Daemon:             r.daemon(),
	}
	if spec.Checksum != "" && (e.word("plugin") == "" || spec.Plugin != "" && host.Bundled(spec.Plugin)) {
		r.fail(e, "sha256 pins a plugin's binary, and this entry names none: give plugin a path, or remove sha256")
	}
	if spec.SettingsFile != "" {
		spec.Settings = r.settings(spec.SettingsFile)
	}
	switch class := e.word("wrapperclass"); {
	case e.word("plugin") != "":
	case class != "" && class != plainWrapper:
		r.fail(e, "wrapperclass is the Java class %s, which cannot run here, so the service is never claimed: "+
			`leave it to Siemens' Dispatcher with isactive="false", or remove wrapperclass if the program needs no wrapper`, clip(class))
	default:
		spec.Script = r.script()
	}
	return spec
}

func parseChecksum(text string) (string, error) {
	if sum, err := hex.DecodeString(text); err != nil || len(sum) != 32 {
		return "", errors.New("the value must be 64 hexadecimal digits, as sha256sum prints them")
	}
	return strings.ToLower(text), nil
}

// extensions gives each with its dot, or none if one of them admits any file.
func extensions(entry *element, name string) []string {
	var all []string
	for _, e := range entry.below(name) {
		switch extension := strings.TrimPrefix(strings.TrimPrefix(e.word("extension"), "*"), "."); {
		case extension == "*" || e.word("extension") == "*":
			return nil
		case extension != "":
			all = append(all, "."+extension)
		}
	}
	return all
}

// only gives the entry's one child of that name that has the attribute, or nil.
func (r entryReader) only(name, attr string) (found *element) {
	for _, e := range r.element.children {
		switch {
		case e.name != name || e.word(attr) == "":
		case found != nil:
			r.fail(e, "an entry has one <%s> at most: remove the other", name)
		default:
			found = e
		}
	}
	return found
}

func (r entryReader) postprocess(depth int) *host.Spec {
	e := r.only("Postprocess", "service")
	if e == nil {
		return nil
	}
	service := request.Service{Provider: cmp.Or(e.word("provider"), r.Service.Provider), Name: e.word("service")}
	next, ok := r.module.byService[service]
	if !ok {
		r.fail(e, "its Postprocess %s has no entry: add one, which need not be active", clip(service.String()))
		return nil
	}
	if depth < maxDepth {
		r.module.read(next, depth+1)
	}
	switch {
	case next.Spec != nil && steps(next.Spec) <= maxDepth:
	case next.Faults != nil && !next.Active: // nothing else reports these
		r.fail(e, "its Postprocess cannot run: %v", next.Faults[0])
	case next.Faults != nil:
		r.fail(e, "its Postprocess %s cannot run: see %s", service, next.Faults[0].Place())
	default:
		r.fail(e, "its Postprocess %s leads in a circle, or through more than the limit of %d steps: end the chain", service, maxDepth)
	}
	return next.Spec
}

func steps(spec *host.Spec) (n int) {
	for ; spec != nil; spec = spec.Postprocess {
		n++
	}
	return n
}

// settings reads the properties file of one plugin. The login's paths are made absolute, since a plugin has no root.
func (r entryReader) settings(path string) map[string]string {
	p := r.properties(path)
	p.fail = func(problem Problem) { r.fail(&element{Place: problem.Place()}, "%s", problem.Message) }
	if !p.addFile(path) {
		r.fail(r.element, "the settings file %s is missing: put it there, or correct the path", path)
	}
	settings := map[string]string{}
	for _, key := range p.order {
		switch entry := p.byKey[key]; key {
		case "Tc.URL":
			settings[key] = value(p, key, "", ParseTeamcenterURL)
		case "Service.Tc.Proxy":
			settings[key] = value(p, key, "", parseURL)
		case "Service.Tc.User", "Service.Tc.Group":
			settings[key] = p.text(key)
		case "Service.Tc.PasswordFile", "Service.Tc.CAFile":
			settings[key] = p.path(key, "")
		default:
			if err := entry.check(); err != nil {
				p.fail(entry.Errorf("%s: %v", clip(key), err))
			}
			settings[key] = entry.value
		}
	}
	return settings
}
