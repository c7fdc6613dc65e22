package basic

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// destination is where a result file goes.
type destination struct{ datasetType, reference, relation string }

// mapping says what a service stages and where its results go. It comes from the
// service's SourceTypes and Result keys or, if it has neither, from Teamcenter's preferences.
type mapping struct {
	provider, service string
	// types are those of the sources. With none, any type is one.
	types []string
	// byExtension is keyed in lower case, without the first dot.
	byExtension map[string]destination
	// preferences is nil unless they are what holds.
	preferences map[string][]string
}

// The preferences of one source type are named PROVIDER_service_TYPE and one of these. The names are unconfirmed.
const (
	sourceReferences = "_ets_nr_types"
	resultType       = "_ets_dst_ds_type"
	resultReference  = "_ets_dst_nr_type"
	resultRelation   = "_ets_dst_relation_type"
)

func (p *Pair) mapping(ctx context.Context, step *plugins.Step) (mapping, error) {
	m := mapping{provider: step.Request.Provider, service: step.Request.Service,
		types: list(step.Settings["SourceTypes"]), byExtension: map[string]destination{}}
	for key, value := range step.Settings {
		if extension, ok := strings.CutPrefix(key, "Result."); ok {
			fields := list(value)
			if len(fields) != 3 {
				return m, fmt.Errorf("%s must be DatasetType,NamedReference,Relation", m.key(key))
			}
			m.byExtension[strings.ToLower(extension)] = destination{fields[0], fields[1], fields[2]}
		}
	}
	if len(m.types) > 0 || len(m.byExtension) > 0 {
		return m, nil
	}
	typesName := m.provider + "_" + m.service + "_ets_ds_types"
	values, err := p.preferences.get(ctx, step.TC, typesName)
	if m.types = values[typesName]; err != nil || len(m.types) == 0 {
		return m, err
	}
	var names []string
	for _, t := range m.types {
		for _, suffix := range []string{sourceReferences, resultType, resultReference, resultRelation} {
			names = append(names, m.preference(t, suffix))
		}
	}
	m.preferences, err = p.preferences.get(ctx, step.TC, names...)
	return m, err
}

func (m mapping) key(name string) string {
	return "Translator." + m.provider + "." + m.service + "." + name
}

func (m mapping) preference(sourceType, suffix string) string {
	return m.provider + "_" + m.service + "_" + sourceType + suffix
}

// stageable gives the sources of the wanted types, with their files of the wanted named references.
func (m mapping) stageable(all []datasets.Source) []datasets.Source {
	var sources []datasets.Source
	for _, s := range all {
		if len(m.types) > 0 && !slices.Contains(m.types, s.Type) {
			continue
		}
		if references := m.preferences[m.preference(s.Type, sourceReferences)]; len(references) > 0 {
			s.Files = slices.DeleteFunc(slices.Clone(s.Files), func(f datasets.File) bool { return !slices.Contains(references, f.Reference) })
		}
		sources = append(sources, s)
	}
	return sources
}

// results says where each file of one run goes. Store joins those that share a dataset.
func (m mapping) results(source datasets.Source, run plugins.Result) ([]datasets.Result, error) {
	if len(run.Files) == 0 && !source.IsNull() {
		return nil, request.NoResult.Mark(fmt.Errorf("the translator made no file from the source %q", source.Name))
	}
	if m.preferences != nil && len(run.Files) > 1 {
		return nil, fmt.Errorf("the translator made %d files, among them %q and %q, but a mapping by preferences loads exactly one: use %s keys",
			len(run.Files), run.Files[0], run.Files[1], m.key("Result.EXT"))
	}
	results := make([]datasets.Result, len(run.Files))
	for i, file := range run.Files {
		to, err := m.destination(source, file)
		if err != nil {
			return nil, err
		}
		results[i] = datasets.Result{Source: source, Name: cmp.Or(source.Name, stem(run.Files[0])), Type: to.datasetType, Relation: to.relation,
			Files: []datasets.Upload{{Path: filepath.Join(run.Dir, file), Reference: to.reference}}}
	}
	return results, nil
}

func stem(file string) string {
	name := path.Base(file)
	return cmp.Or(strings.TrimSuffix(name, path.Ext(name)), name)
}

func (m mapping) destination(source datasets.Source, file string) (destination, error) {
	if m.preferences != nil {
		var fields [3]string
		for i, suffix := range []string{resultType, resultReference, resultRelation} {
			name := m.preference(source.Type, suffix)
			if len(m.preferences[name]) == 0 {
				return destination{}, request.UnmappedResult.Mark(fmt.Errorf("the result file %q has nowhere to go: set the preference %s", file, name))
			}
			fields[i] = m.preferences[name][0]
		}
		return destination{fields[0], fields[1], fields[2]}, nil
	}
	// The longest extension comes first: tar.gz before gz.
	for rest, dotted := strings.ToLower(path.Base(file)), true; dotted; {
		if _, rest, dotted = strings.Cut(rest, "."); dotted && m.byExtension[rest] != (destination{}) {
			return m.byExtension[rest], nil
		}
	}
	if to, ok := m.byExtension["*"]; ok {
		return to, nil
	}
	return destination{}, request.UnmappedResult.Mark(fmt.Errorf("the result file %q has nowhere to go, so nothing was stored: add %s=DatasetType,NamedReference,Relation to Service.properties",
		file, m.key("Result."+cmp.Or(strings.TrimPrefix(path.Ext(file), "."), "*"))))
}
