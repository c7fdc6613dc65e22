package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

const codeUnknownRelation = 214116

// model checks the names in the settings against Teamcenter's data model. It asks about each name once.
type model struct {
	*exam
	tc *soa.Client
	// anchor is any object: only a call about one shows whether a relation type exists.
	anchor    soa.Ref
	types     map[string]answer
	relations map[string]error
}

type answer struct {
	references []string
	err        error
}

// finding takes what is wrong with one key or preference.
type finding func(fault error)

func (m *model) checkRoute(ctx context.Context, service request.Service) {
	route := m.client.Route(service)
	// A service that nothing here would claim is harmless, unless its module may be one that is not running.
	harmless := m.client.Filter.Omits(service) || route.IsJava()
	about := func(key, subject string) finding {
		return func(fault error) {
			if fault != nil {
				m.addAs(harmless, m.client.Where(config.RouteKey(service, key)).Errorf("%s: %v", subject, fault))
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(route.Settings)) {
		report := about(key, config.RouteKey(service, key))
		if name, ok := strings.CutPrefix(key, "Split."); ok {
			report(m.datasetType(ctx, name).err)
		}
		if fields := strings.Split(route.Settings[key], ","); strings.HasPrefix(key, "Result.") && len(fields) == 3 {
			m.checkResult(ctx, fields[0], fields[1], fields[2], report)
		}
	}
	for _, name := range route.SourceTypes {
		about("SourceTypes", config.RouteKey(service, "SourceTypes"))(m.datasetType(ctx, name).err)
	}
	if route.Load.Kind == config.Basic && resultKeys(route) == nil && route.SourceTypes == nil && slices.Contains(m.Claimed, service) {
		m.checkPreferences(ctx, service, about("Load", service.String()+", which has no Result key and so follows Teamcenter's preferences"))
	}
}

func (m *model) checkResult(ctx context.Context, datasetType, reference, relation string, report finding) {
	found := m.datasetType(ctx, datasetType)
	report(found.err)
	if found.err == nil && !slices.Contains(found.references, reference) {
		report(fmt.Errorf("the dataset type %s has no named reference %s: use one of %s", datasetType, reference, strings.Join(found.references, ", ")))
	}
	report(m.relation(ctx, relation))
}

// checkPreferences follows the mapping of Siemens' basic pair, whose names are inferred.
func (m *model) checkPreferences(ctx context.Context, service request.Service, report finding) {
	prefix := service.Provider + "_" + service.Name + "_"
	get := func(name string) []string {
		values, err := m.tc.Preferences.Get(ctx, name)
		if err == nil && len(values[name]) == 0 {
			err = fmt.Errorf("the preference %s is not set, so results cannot be stored: set it, or add %s", name, config.RouteKey(service, "Result.EXT"))
		}
		report(err)
		return values[name]
	}
	for _, source := range get(prefix + "ets_ds_types") {
		report(m.datasetType(ctx, source).err)
		var names []string
		for _, part := range []string{"ds", "nr", "relation"} {
			if values := get(prefix + source + "_ets_dst_" + part + "_type"); len(values) > 0 {
				names = append(names, values[0])
			}
		}
		if len(names) == 3 {
			m.checkResult(ctx, names[0], names[1], names[2], report)
		}
	}
}

func (m *model) datasetType(ctx context.Context, name string) answer {
	found, asked := m.types[name]
	if asked {
		return found
	}
	infos, err := m.tc.Data.DatasetType(ctx, name)
	for _, info := range infos {
		found.references = append(found.references, info.Name)
	}
	if errors.Is(err, soa.ErrNotFound) {
		found.err = fmt.Errorf("this Teamcenter has no dataset type %s: correct the name, or add the type with BMIDE", name)
	} else if err != nil {
		found.err = fmt.Errorf("the dataset type %s cannot be checked: %w", name, err)
	}
	m.types[name] = found
	return found
}

// relation infers from a refused expansion that a type is unknown. Any other answer counts in its favour.
func (m *model) relation(ctx context.Context, name string) error {
	fault, asked := m.relations[name]
	if asked {
		return fault
	}
	found, err := m.tc.Data.Secondaries(ctx, soa.NoProperties, []soa.Ref{m.anchor}, soa.RelationFilter{Relation: name})
	if err == nil {
		err = found[0].Data.Err()
	}
	if soa.HasCode(err, codeUnknownRelation) {
		fault = fmt.Errorf("this Teamcenter has no relation type %s: correct the name, such as IMAN_Rendering, or add the type with BMIDE", name)
	} else if soa.Transient(err) {
		fault = fmt.Errorf("the relation type %s cannot be checked: %w", name, err)
	}
	m.relations[name] = fault
	return fault
}
