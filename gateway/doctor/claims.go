package doctor

import (
	"maps"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// routeFaults gives what keeps the client from claiming a service, its filters aside.
func (e *exam) routeFaults(service request.Service, outputNeeded bool) []config.Problem {
	route := e.client.Route(service)
	faults := slices.Clone(route.Faults(outputNeeded))
	for _, step := range []struct {
		key string
		config.Stage
	}{{"Prepare", route.Prepare}, {"Load", route.Load}} {
		if fault := e.pluginFault(step.Path); step.Kind == config.Plugin && fault != "" {
			key := config.RouteKey(service, step.key)
			faults = append(faults, e.client.Where(key).Errorf("%s: %s", key, fault))
		}
	}
	return faults
}

// routeObstacle reports the faults of an offered service's keys. They are only warnings if a filter leaves it to Siemens' client.
func (e *exam) routeObstacle(service request.Service, outputNeeded bool) string {
	faults := e.routeFaults(service, outputNeeded)
	e.addAs(e.client.Filter.Omits(service), faults...)
	if len(faults) > 0 {
		return gist(faults[0], config.RouteKey(service, ""))
	}
	if e.client.Filter.Omits(service) {
		return "TranslatorFilter does not list it"
	}
	if e.client.Filter.Offers(service) != nil {
		return "a filter cannot be read"
	}
	return ""
}

// addAs makes warnings of problems that are harmless.
func (e *exam) addAs(harmless bool, problems ...config.Problem) {
	for _, p := range problems {
		if harmless {
			p.Severity = config.Warning
		}
		e.add(p)
	}
}

// checkRoutes looks at the services that no entry of this root offers.
func (e *exam) checkRoutes() {
	settled := map[request.Service]bool{}
	for _, t := range e.Translators {
		if settled[t.Service] = true; t.Obstacle == "" {
			e.Claimed = append(e.Claimed, t.Service)
		}
	}
	if e.roster != nil {
		for service, offer := range e.roster.Offers() {
			if !slices.Contains(e.Claimed, service) && e.routeObstacle(service, offer.OutputNeeded) == "" {
				e.Claimed = append(e.Claimed, service)
			}
			settled[service] = true
		}
	}
	for _, service := range e.client.Routed() {
		if !settled[service] {
			unused := e.client.Filter.Omits(service) || e.Translators != nil && e.client.Route(service).IsJava()
			e.addAs(unused, e.routeFaults(service, false)...)
		}
	}
	e.add(e.client.Slips(e.module)...)
}

// divide finds what Siemens' client must go on claiming.
func (e *exam) divide() {
	left := map[request.Service]bool{}
	for _, service := range slices.Concat(e.client.Routed(), e.client.Filter.Listed()) {
		left[service] = true
	}
	for _, t := range e.Translators {
		left[t.Service] = true
	}
	for _, service := range e.Claimed {
		if left[service] = true; !e.client.Filter.Narrows(service) {
			delete(left, service)
		}
	}
	e.Left = slices.SortedFunc(maps.Keys(left), config.CompareServices)
	slices.SortFunc(e.Claimed, config.CompareServices)
}

// FilterLines gives the lines of Service.properties with which a client, ours or Siemens', claims only these services.
func FilterLines(services []request.Service) []string {
	var providers, names []string
	for _, service := range services {
		providers, names = append(providers, service.Provider), append(names, service.Name)
	}
	return []string{
		"Service.Filters=TranslatorFilter",
		"Service.TranslatorFilter.Provider=" + strings.Join(providers, ","),
		"Service.TranslatorFilter.Translator=" + strings.Join(names, ","),
	}
}
