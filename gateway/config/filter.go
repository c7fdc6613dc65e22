package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// Filter is what Service.Filters lets a client claim. The zero Filter admits everything.
type Filter struct {
	unreadable error
	only       map[request.Service]bool // nil admits every service
	lowest     map[request.Service]int
	users      []string
}

// Offers gives the reason why no request of a service is claimed, or nil.
func (f Filter) Offers(service request.Service) error {
	switch {
	case f.unreadable != nil:
		return fmt.Errorf("nothing is claimed, because a filter cannot be read: %w", f.unreadable)
	case f.Omits(service):
		return fmt.Errorf("it is filtered out: TranslatorFilter does not list %s", service)
	}
	return nil
}

// Omits says whether TranslatorFilter leaves a service to another client.
func (f Filter) Omits(service request.Service) bool {
	return f.unreadable == nil && f.only != nil && !f.only[service]
}

// Listed gives the services in TranslatorFilter, sorted.
func (f Filter) Listed() []request.Service {
	return slices.SortedFunc(maps.Keys(f.only), CompareServices)
}

// Narrows says whether only some requests of a service are claimed.
func (f Filter) Narrows(service request.Service) bool { return f.lowest[service] > 0 || f.users != nil }

// LowestPriority gives the lowest priority of a service that is claimed.
func (f Filter) LowestPriority(service request.Service) int { return f.lowest[service] }

// Admits gives the reason why a request is not claimed, or nil.
func (f Filter) Admits(service request.Service, priority int, user string) error {
	if err := f.Offers(service); err != nil {
		return err
	}
	if lowest, listed := f.lowest[service]; listed && priority < lowest {
		return fmt.Errorf("it is filtered out: PriorityFilter takes %s from priority %d up, and this request has %d", service, lowest, priority)
	}
	if f.users != nil && !slices.ContainsFunc(f.users, func(admitted string) bool { return strings.EqualFold(admitted, user) }) {
		return fmt.Errorf("it is filtered out: OwningUserFilter takes only the requests of %s", strings.Join(f.users, ", "))
	}
	return nil
}

const (
	filtersKey     = "Service.Filters"
	translatorKeys = "Service.TranslatorFilter."
	priorityKeys   = "Service.PriorityFilter."
	userKey        = "Service.OwningUserFilter.User"
)

func readFilter(all *properties) Filter {
	var f Filter
	p := all.failingTo(func(problem Problem) {
		if f.unreadable == nil {
			f.unreadable = problem
		}
		problem.Message += "; until then nothing is claimed"
		all.report(problem)
	})
	names := p.list(filtersKey)
	for _, name := range names {
		switch name {
		case "TranslatorFilter":
			f.only = map[request.Service]bool{}
			for _, service := range readPairs(p, translatorKeys) {
				f.only[service] = true
			}
		case "PriorityFilter":
			f.lowest = readPriorities(p)
		case "OwningUserFilter":
			if f.users = p.list(userKey); f.users == nil {
				p.fail(p.place(filtersKey).Errorf("OwningUserFilter names no user: set %s", userKey))
			}
		case "":
		default:
			p.fail(p.place(filtersKey).Errorf("the filter %q cannot run here: use TranslatorFilter, PriorityFilter or OwningUserFilter", clip(name)))
		}
	}
	for _, key := range []string{
		translatorKeys + "Provider", translatorKeys + "Translator",
		priorityKeys + "Provider", priorityKeys + "Translator", priorityKeys + "Priority", userKey,
	} {
		p.known[key] = true
		if name := strings.Split(key, ".")[1]; p.byKey[key].value != "" && !slices.Contains(names, name) {
			p.report(p.place(key).Warnf("%s has no effect, because %s does not name %s", key, filtersKey, name))
		}
	}
	return f
}

// readPairs reads two lists that pair up by position.
func readPairs(p *properties, prefix string) []request.Service {
	providerKey, nameKey := prefix+"Provider", prefix+"Translator"
	providers, names := p.list(providerKey), p.list(nameKey)
	at := p.place(nameKey)
	if at.Line == 0 {
		at = p.place(filtersKey)
	}
	switch {
	case len(providers) != len(names):
		p.fail(at.Errorf("the filter lists are of unequal length: %s has %d names and %s has %d. "+
			"They pair up by position, so give a provider for each translator", providerKey, len(providers), nameKey, len(names)))
	case len(names) == 0:
		p.fail(at.Errorf("the filter lists no translator: set %s and %s, or take it out of %s", providerKey, nameKey, filtersKey))
	case slices.ContainsFunc(slices.Concat(providers, names), func(name string) bool { return name == "" || strings.ContainsAny(name, ";=") }):
		p.fail(at.Errorf("%s or %s has an empty or malformed name: separate the names by single commas", providerKey, nameKey))
	default:
		services := make([]request.Service, len(names))
		for i, name := range names {
			services[i] = request.Service{Provider: providers[i], Name: name}
		}
		return services
	}
	return nil
}

// readPriorities reads PriorityFilter, whose keys are inferred: one priority for all the pairs, or one for each.
func readPriorities(p *properties) map[request.Service]int {
	const key = priorityKeys + "Priority"
	services, priorities := readPairs(p, priorityKeys), p.list(key)
	if len(priorities) != 1 && len(priorities) != len(services) {
		p.fail(p.place(key).Errorf("%s must have one priority, or one for each of the %d translators", key, len(services)))
		return nil
	}
	lowest := map[request.Service]int{}
	for i, service := range services {
		priority, err := between(0, 3)(priorities[i%len(priorities)])
		if err != nil {
			p.fail(p.place(key).Errorf("%s: %v", key, err))
			break
		}
		lowest[service] = priority
	}
	return lowest
}
