package basic

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// split gives a Split outcome if the keys Split.TYPE send any source to another service. Each
// service then gets one successor, and so does this one if any source is left to it.
func split(ctx context.Context, step *plugins.Step) error {
	routes := map[string]request.Service{}
	for key, value := range step.Settings {
		if datasetType, ok := strings.CutPrefix(key, "Split."); ok && value != "" {
			service, err := request.ParseService(value)
			if err != nil {
				return fmt.Errorf("the service's key %s: %w", key, err)
			}
			routes[datasetType] = service
		}
	}
	if len(routes) == 0 {
		return nil
	}
	sources, query := step.Sources, step.Basis.Query
	if len(query.Types) > 0 {
		// A type that is only passed on need not be among SourceTypes.
		query.Types = slices.AppendSeq(slices.Clone(query.Types), maps.Keys(routes))
		var err error
		if sources, err = datasets.Sources(ctx, step.TC, query); err != nil {
			return err
		}
	}

	own := request.Service{Provider: step.Request.Provider, Name: step.Request.Service}
	var successors []plugins.Successor
	index := map[request.Service]int{}
	for _, s := range sources {
		service, routed := routes[s.Type]
		if !routed {
			service = own
		}
		if _, ok := index[service]; !ok {
			index[service] = len(successors)
			successors = append(successors, plugins.Successor{Provider: service.Provider, Service: service.Name})
		}
		next := &successors[index[service]]
		next.Primary = append(next.Primary, s.Ref)
		// Nulls keep the two lists parallel. Left empty, this one would be the parent's.
		next.Secondary = append(next.Secondary, s.Container(step.Request.Secondary))
	}
	if _, stays := index[own]; len(index) == 0 || stays && len(index) == 1 {
		return nil
	}
	for i, next := range successors {
		if len(step.Request.Secondary) == 0 && !slices.ContainsFunc(next.Secondary, func(r soa.Ref) bool { return !r.IsNull() }) {
			successors[i].Secondary = nil
		}
	}
	return plugins.Split(successors...)
}
