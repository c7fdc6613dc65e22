package indirect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// Store stores a Load's results by [datasets.Store], which is safe to repeat, and gives their datasets.
// They take their owner and volume from their sources if the settings say so, and of the sources'
// release statuses those that are named.
func Store(ctx context.Context, step *plugins.Step, results []datasets.Result, statuses ...string) ([]datasets.Dataset, error) {
	return datasets.Store(ctx, step.TC, step.Files, datasets.Set{
		Basis:     step.Basis,
		Sources:   step.Sources,
		Secondary: step.Request.Secondary,
		Results:   results,
		Log:       step.Log,
		Inherit: datasets.Inheritance{
			Owner:    step.Settings["Service.DataSetOwner"] == "CAD",
			Volume:   step.Settings["Service.StoreJTFilesInSourceVol"] == "true",
			Statuses: statuses,
		},
	})
}

// RevisionProperties reads properties of each source's item revision, as Teamcenter would show them.
// The values of a list are joined by commas.
func RevisionProperties(ctx context.Context, step *plugins.Step, sources []datasets.Source, names ...string) ([]map[string]string, error) {
	policy := soa.NewPolicy(soa.Type{Name: "ItemRevision", Properties: []string{"item_revision_id"}, Display: names})
	named := make([]string, len(sources))
	for i, s := range sources {
		named[i] = s.Container(step.Request.Secondary).UID
	}
	data, err := step.TC.Data.Load(ctx, policy, slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(named))), func(uid string) bool { return uid == "" })...)
	if err != nil {
		return nil, err
	}
	// A secondary object need not be a revision.
	var others []datasets.Source
	for i, s := range sources {
		if !data.Objects[named[i]].Has("item_revision_id") {
			others = append(others, s)
		}
	}
	found, _, err := datasets.Revisions(ctx, step.TC, policy, others)
	if err != nil {
		return nil, err
	}
	values := make([]map[string]string, len(sources))
	for i := range sources {
		revision := data.Objects[named[i]]
		if !revision.Has("item_revision_id") {
			revision, found = found[0], found[1:]
		}
		values[i] = map[string]string{}
		for _, name := range names {
			at := slices.IndexFunc(revision.Props, func(p soa.Property) bool { return p.Name == name })
			if at < 0 {
				return nil, fmt.Errorf("the item revision of %q has no property %q", sources[i].Name, name)
			}
			values[i][name] = strings.Join(revision.Props[at].Display, ", ")
		}
	}
	return values, nil
}
