package config

import (
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// CompareServices orders services by their names.
func CompareServices(a, b request.Service) int { return strings.Compare(a.String(), b.String()) }

// Slips gives the services in keys and filters that have no entry, but nearly the name of one that lacks keys or is not listed.
// Any other may be a module's on another machine, unless its keys stop short of a Load.
func (c *Client) Slips(m *Module) (problems []Problem) {
	unnamed := func(named []request.Service) (names []string) {
		for _, entry := range m.Entries {
			if entry.Active && len(names) < maxCompared && !slices.Contains(named, entry.Service) {
				names = append(names, entry.Service.String())
			}
		}
		return names
	}
	check := func(service request.Service, at Place, names []string) {
		if m.byService[service] != nil {
			return
		}
		if best, slip := misspelt(service.String(), names); slip {
			problems = append(problems, at.Warnf("no translator is named %s; the nearest is %s", clip(service.String()), best))
		}
	}
	routed, listed := c.Routed(), c.Filter.Listed()
	all, unrouted, unlisted := unnamed(nil), unnamed(routed), unnamed(listed)
	for _, service := range routed[:min(len(routed), maxCompared)] {
		if route := c.routes[service]; route.Load.Kind == None {
			check(service, route.first, all)
		} else {
			check(service, route.first, unrouted)
		}
	}
	for _, service := range listed[:min(len(listed), maxCompared)] {
		check(service, c.Where(translatorKeys+"Translator"), unlisted)
	}
	return problems
}
