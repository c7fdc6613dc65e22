package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// CompareServices orders services by their names.
func CompareServices(a, b request.Service) int { return strings.Compare(a.String(), b.String()) }

// Slips gives the services in keys and filters that have no entry, but nearly the name of one that has no keys or is not listed.
// Any other may be a module's on another machine.
func (c *Client) Slips(m *Module) (problems []Problem) {
	check := func(named []request.Service, where func(request.Service) Place) {
		unnamed := maps.Clone(m.byService)
		named = slices.DeleteFunc(named, func(service request.Service) bool {
			delete(unnamed, service)
			return m.byService[service] != nil
		})
		var names []string
		for _, entry := range m.Entries {
			if entry.Active && unnamed[entry.Service] != nil && len(names) < maxCompared {
				names = append(names, entry.Service.String())
			}
		}
		for _, service := range named[:min(len(named), maxCompared)] {
			if best, slip := misspelt(service.String(), names); slip {
				problems = append(problems, where(service).Warnf("no translator is named %s; the nearest is %s", clip(service.String()), best))
			}
		}
	}
	check(c.Routed(), func(service request.Service) Place { return c.routes[service].first })
	check(c.Filter.Listed(), func(request.Service) Place { return c.Where(translatorKeys + "Translator") })
	return problems
}
