// Package basic is the Prepare and Load that settings alone describe: stage each source, run the
// translator once for it, and store what it made under the source's item revision.
package basic

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/indirect"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// Pair is a [plugins.TaskPrep] and a [plugins.DatabaseOperation] for one Teamcenter, whose preferences
// it remembers for a second. The zero value is ready, and safe for concurrent use.
type Pair struct{ preferences preferences }

// Prepare stages the request's sources and data files, unless it splits the request or finds nothing to do.
func (p *Pair) Prepare(ctx context.Context, step *plugins.Step) (plugins.Plan, error) {
	if err := split(ctx, step); err != nil {
		return plugins.Plan{}, err
	}
	m, err := p.mapping(ctx, step)
	if err != nil {
		return plugins.Plan{}, err
	}
	sources := m.stageable(step.Sources)
	if len(sources) == 0 {
		if len(m.types) > 0 {
			return plugins.Plan{}, request.WrongType.Mark(plugins.Nothing("the request has no dataset of type " + strings.Join(m.types, " or ")))
		}
		if len(step.Request.Primary) > 0 && len(step.Request.DataFiles) == 0 {
			return plugins.Plan{}, request.WrongType.Mark(plugins.Nothing("the request's primary objects neither are nor hold a dataset"))
		}
	}
	if err := checkNeeded(ctx, step, sources); err != nil {
		return plugins.Plan{}, err
	}
	plan, err := indirect.Stage(ctx, step, sources)
	if err != nil {
		return plan, err
	}
	if names := list(step.Settings["RevisionProperties"]); len(names) > 0 {
		if len(sources) == 0 {
			// Otherwise a request's arguments could pass for the properties.
			return plan, fmt.Errorf("the service needs its source's %s, but the request has no source", strings.Join(names, ", "))
		}
		values, err := indirect.RevisionProperties(ctx, step, sources, names...)
		if err != nil {
			return plan, err
		}
		for i, run := range plan.Runs {
			maps.Copy(run.Options, values[i])
		}
	}
	return plan, nil
}

// checkNeeded gives Nothing if existing results are not to be updated, and all were made from these same files.
func checkNeeded(ctx context.Context, step *plugins.Step, sources []datasets.Source) error {
	update := step.Settings["Service.UpdateExistingVisualizationData"] != "false"
	switch override := strings.TrimSpace(step.Request.Args["ETSUpdOvr"]); strings.ToLower(override) {
	case "":
	case "true", "false":
		update = strings.EqualFold(override, "true")
	default:
		return fmt.Errorf("the argument ETSUpdOvr is %q, and must be true or false", override)
	}
	if update {
		return nil
	}
	current, err := datasets.Current(ctx, step.TC, step.Basis.Query, sources, step.Request.Secondary)
	if current {
		return plugins.Nothing("the existing result was made from these same files; the argument ETSUpdOvr=true makes it again")
	}
	return err
}

// Load stores every result file, or none.
func (p *Pair) Load(ctx context.Context, step *plugins.Step, plan plugins.Plan, results []plugins.Result) error {
	m, err := p.mapping(ctx, step)
	if err != nil {
		return err
	}
	sources, err := indirect.RunSources(step, plan)
	if err != nil {
		return err
	}
	var all []datasets.Result
	for _, result := range results {
		made, err := m.results(sources[result.Run], result)
		if err != nil {
			return err
		}
		all = append(all, made...)
	}
	if len(all) == 0 {
		return nil
	}
	values, err := p.preferences.get(ctx, step.TC, statusPreference)
	if err != nil {
		return err
	}
	_, err = indirect.Store(ctx, step, all, values[statusPreference]...)
	return err
}

func list(text string) []string {
	names := strings.Split(text, ",")
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
