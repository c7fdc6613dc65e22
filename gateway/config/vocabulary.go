package config

import (
	"maps"
	"slices"
)

var entryAttributes = []string{
	"provider", "service", "isactive", "maxlimit", "NoOfTries", "WaitTimeForReTries", "WaitTimeBetTrans", "OutputNeeded",
	"MaximumProgress", "ExclExitVal", "wrapperclass", "timeout", "licence", "license", "plugin", "sha256", "settings",
}

// optionNames is the names of an Option that is no literal.
var optionNames = []string{"inputpath", "eachinput", "outputdir", "outputpath", "clientoption"}

// elements gives the attributes of each element of translator.xml that has a fixed name.
var elements = map[string][]string{
	"TransExecutable": {"dir", "name"}, "SysExecutable": {"dir", "name"},
	"Options": nil, "Option": {"name", "string", "value", "optionkey"},
	"FileExtensions": nil, "InputExtensions": nil, "OutputExtensions": nil,
	"InputExtension": {"extension"}, "OutputExtension": {"extension"},
	"TransErrorStrings": nil, "TransInputStream": {"string"}, "TransErrorStream": {"string"},
	"TransErrorExclStrings": nil, "TransInputStreamExcl": {"string"}, "TransErrorStreamExcl": {"string"},
	"ErrorStrings": nil, "InputStream": {"string"}, "ErrorStream": {"string"},
	"ErrorExclStrings": nil, "InputStreamExcl": {"string"}, "ErrorStreamExcl": {"string"},
	"Postprocess": {"provider", "service"}, "Daemon": {"exec", "args"},
}

var elementNames = slices.Sorted(maps.Keys(elements))

// warnNames reports an entry's unknown attributes, and the slips below it.
func (l *loader) warnNames(entry *element) {
	for _, attr := range entry.attrs {
		if name := attr.Name.Local; !slices.Contains(entryAttributes, name) && !l.full() {
			l.warnAttribute(entry, name, entryAttributes)
		}
	}
	for _, child := range entry.children {
		if child.name == "Option" {
			l.report(child.Warnf("<Option> is ignored here: it must stand inside <Options>"))
		}
		child.walk(func(e *element) {
			l.warnSlips(e)
			if _, own := elements["Trans"+e.name]; own {
				l.report(e.Warnf("<%s> is ignored inside an entry, where its name is <Trans%[1]s>", e.name))
			}
		})
	}
}

// warnSlips reports a name that is nearly one of ours. Any other is taken for the site's own.
func (l *loader) warnSlips(e *element) {
	known, ours := elements[e.name]
	if l.full() {
		return
	}
	if !ours {
		if best, slip := misspelt(e.name, elementNames); slip {
			l.report(e.Warnf("unknown element <%s> is ignored; the nearest known one is <%s>", clip(e.name), best))
		}
		return
	}
	for _, attr := range e.attrs {
		if _, slip := misspelt(attr.Name.Local, known); slip {
			l.warnAttribute(e, attr.Name.Local, known)
		}
	}
}

func (l *loader) warnAttribute(e *element, name string, known []string) {
	best, _ := nearest(name, known)
	l.report(e.Warnf("unknown attribute %q is ignored; the nearest known one is %s", clip(name), best))
}
