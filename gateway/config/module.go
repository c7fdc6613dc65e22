package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/host"
)

// Module is the settings of transmodule.properties, translator.xml and translator.d.
type Module struct {
	Part
	MaximumTasks int
	// Translators is the active entries that can run, in the files' order. A reload keeps the pointer of one that is unchanged.
	Translators []*host.Spec
	// Entries has one entry for each service that the files name, active or not.
	Entries []*Entry

	maximumProgress int
	monitorInterval time.Duration
	byService       map[request.Service]*Entry
	documents       map[string]*element // by path: each file as it last parsed
}

// Entry is a translator's element in translator.xml or a drop-in file.
type Entry struct {
	Place
	Service request.Service
	Active  bool
	// OutputNeeded is known even where there are Faults.
	OutputNeeded bool
	// Spec is nil if the entry cannot run. An inactive entry is read only as another's Postprocess.
	Spec   *host.Spec
	Faults []Problem

	element *element
	global  errorLists
	begun   bool
}

// LoadModule reads the module's settings. It never opens Service.properties.
func LoadModule(root string) (*Module, error) { return loadModule(root, &Module{}) }

func loadModule(root string, previous *Module) (*Module, error) {
	l := newLoader(root)
	p := l.properties(l.inRoot(ModuleFile))
	p.addFile(p.file)
	m := &Module{
		Part:            p.part(),
		MaximumTasks:    value(p, "MaximumTasks", 3, between(1, maxSlots)),
		maximumProgress: value(p, "MaximumProgress", 100, between(1, maxProgress)),
		monitorInterval: value(p, "MonitorInterval", 30*time.Second, positive(countOf(time.Minute))),
		byService:       map[request.Service]*Entry{},
		documents:       map[string]*element{},
	}
	global := m.addFile(l.inRoot(TranslatorsFile), errorLists{}, previous, l.refuse)
	for _, path := range l.list(l.inRoot(DropInDir), ".xml") {
		m.addFile(path, global, previous, l.report)
	}
	for _, entry := range m.Entries {
		if entry.Active {
			m.offer(entry, previous.byService[entry.Service])
		}
	}
	return m, m.finish()
}

// Translator gives a service's entry, or the reason why this module does not offer it.
func (m *Module) Translator(service request.Service) (*host.Spec, error) {
	entry, ok := m.byService[service]
	switch {
	case !ok:
		return nil, fmt.Errorf("%s is in neither %s nor %s", service, m.keys.inRoot(TranslatorsFile), filepath.Base(DropInDir))
	case !entry.Active:
		return nil, entry.Errorf(`%s is not active: set isactive="true"`, service)
	case entry.Spec == nil:
		return nil, entry.Faults[0]
	}
	return entry.Spec, nil
}

// addFile takes in a file's entries, and gives the error strings that apply to them.
func (m *Module) addFile(path string, global errorLists, previous *Module, fail func(Problem)) errorLists {
	root, err := m.keys.readXML(path)
	if problem, broken := errors.AsType[Problem](err); broken {
		if root = previous.documents[path]; root != nil {
			problem.Message += "; the file's last good settings stay in force"
			fail = m.keys.report
		}
		fail(problem)
	}
	if root == nil {
		return global
	}
	m.documents[path] = root
	if isEntry(root) { // a drop-in may be one bare entry
		m.addEntry(root, global)
		return global
	}
	global = global.with(readErrorLists(root, globalLists))
	for _, child := range root.children {
		if isEntry(child) {
			m.addEntry(child, global)
		} else {
			m.checkOther(child)
		}
	}
	if root.unusable != "" {
		m.keys.report(root.Errorf("%s", undeclared(root.unusable)))
	}
	return global
}

// readXML gives nothing for a missing file, and otherwise a Problem as its error.
func (l *loader) readXML(path string) (*element, error) {
	data, err := l.read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, Place{File: path}.Errorf("the file cannot be read: %v", cause(err))
	}
	return l.parseXML(path, data)
}

func isEntry(e *element) bool { return e.word("provider") != "" && e.word("service") != "" }

// checkOther looks at a child of the root that is no entry. Sites add their own, so only a near miss is reported.
func (m *Module) checkOther(e *element) {
	switch {
	case e.word("provider")+e.word("service")+e.word("isactive") != "" && !isFalse(e.word("isactive")):
		m.keys.report(e.Errorf("<%s> is not read as a translator: give it both provider and service", clip(e.name)))
	case e.name == globalLists.errors || e.name == globalLists.exclusions:
		e.walk(func(e *element) {
			if e.unusable != "" {
				m.keys.report(e.Errorf("%s", undeclared(e.unusable)))
			}
			m.keys.warnSlips(e)
		})
	default:
		m.keys.warnSlips(e)
	}
}

func (m *Module) addEntry(e *element, global errorLists) {
	entry := &Entry{
		Place:        e.Place,
		Service:      request.Service{Provider: e.word("provider"), Name: e.word("service")},
		Active:       e.word("isactive") != "" && !isFalse(e.word("isactive")), // so that a mistyped true is reported
		OutputNeeded: !isFalse(e.word("OutputNeeded")),
		element:      e,
		global:       global,
	}
	if e.word("isactive") == "" {
		m.keys.report(e.Warnf(`%s is not offered, because it has no isactive: add isactive="true" or "false"`, clip(entry.Service.String())))
		m.keys.warnNames(e)
	}
	switch first, again := m.byService[entry.Service]; {
	case !again:
		m.byService[entry.Service], m.Entries = entry, append(m.Entries, entry)
	case first.Active && entry.Active:
		m.keys.report(e.Errorf("%s is already active at %s, so this entry is ignored: remove one", clip(entry.Service.String()), first.Place))
	case entry.Active:
		*first = *entry
	}
}

// offer reads an active entry. If an edit has broken it, it goes on as it last was.
func (m *Module) offer(entry, was *Entry) {
	m.read(entry, 0)
	var last *host.Spec
	if was != nil && was.Active {
		last = was.Spec
	}
	spec, outcome := entry.Spec, ""
	if spec == nil && last != nil && stillThere(last) {
		spec, outcome = last, "; its last good settings stay in force"
	}
	for _, fault := range entry.Faults {
		fault.Message += outcome
		m.keys.report(fault)
	}
	if spec == nil {
		return
	}
	if reflect.DeepEqual(spec, last) {
		spec = last
	}
	entry.Spec, m.Translators = spec, append(m.Translators, spec)
}

func stillThere(spec *host.Spec) bool {
	path := cmp.Or(spec.Plugin, spec.Script.Program)
	_, err := os.Stat(path)
	return err == nil || host.Bundled(path)
}
