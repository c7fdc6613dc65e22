package tcmock

import (
	"maps"
	"slices"
)

// setsBy holds sets of requests, each oldest first, so that a long list needs no sorting. It holds no empty set.
type setsBy[K comparable] map[K][]*object

func (s setsBy[K]) add(key K, o *object) {
	if i, there := slices.BinarySearchFunc(s[key], o, byAge); !there {
		s[key] = slices.Insert(s[key], i, o)
	}
}

func (s setsBy[K]) remove(key K, o *object) {
	set := s[key]
	switch i, there := slices.BinarySearchFunc(set, o, byAge); {
	case !there:
	case len(set) == 1:
		delete(s, key)
	case i < len(set)/2: // a backlog drains from its front, so move the shorter side
		copy(set[1:], set[:i])
		set[0], s[key] = nil, set[1:]
	default:
		s[key] = slices.Delete(set, i, i+1)
	}
}

func (s setsBy[K]) pick(keys []K) (sets [][]*object) {
	for _, key := range keys {
		sets = append(sets, s[key])
	}
	return sets
}

// lane is the requests of one service that a poll cannot tell apart.
type lane struct {
	provider, state string
	priority        int
}

func (r *requestData) lane() lane { return lane{r.Provider, r.state(), r.Priority} }

// requestIndex lets a query cost what it returns, not what is on record.
type requestIndex struct {
	byService                 map[string]setsBy[lane]
	byPrimary, byType, byTask setsBy[string]
}

func newRequestIndex() requestIndex {
	return requestIndex{map[string]setsBy[lane]{}, setsBy[string]{}, setsBy[string]{}, setsBy[string]{}}
}

func (x *requestIndex) enter(o *object) { x.byService[o.Request.Service].add(o.Request.lane(), o) }
func (x *requestIndex) leave(o *object) { x.byService[o.Request.Service].remove(o.Request.lane(), o) }

func (x *requestIndex) add(o *object) {
	r := o.Request
	if x.byService[r.Service] == nil {
		x.byService[r.Service] = setsBy[lane]{}
	}
	x.enter(o)
	x.byTask.add(o.ID, o)
	x.byType.add(r.Type, o)
	for _, uid := range r.Primary {
		x.byPrimary.add(uid, o)
	}
}

func (x *requestIndex) remove(o *object) {
	x.leave(o)
	x.byTask.remove(o.ID, o)
	x.byType.remove(o.Request.Type, o)
	for _, uid := range o.Request.Primary {
		x.byPrimary.remove(uid, o)
	}
}

// criteria are joined by AND, and the values of one by OR (inferred). An empty one allows anything.
type criteria struct {
	providers, services, states []string
	priorities                  []int
	primary, tasks, types       []string // these can be long, so query sorts them
	modifiedBefore, startedBy   int64
}

func allows[T comparable](wanted []T, value T) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

func allowsSorted(wanted []string, value string) bool {
	_, there := slices.BinarySearch(wanted, value)
	return there || len(wanted) == 0
}

func (q *criteria) allowsLane(l lane) bool {
	return allows(q.states, l.state) && allows(q.providers, l.provider) && allows(q.priorities, l.priority)
}

func (q *criteria) matches(o *object) bool {
	r := o.Request
	return q.allowsLane(r.lane()) && allows(q.services, r.Service) && allowsSorted(q.tasks, o.ID) && allowsSorted(q.types, r.Type) &&
		(len(q.primary) == 0 || slices.ContainsFunc(r.Primary, func(uid string) bool { return allowsSorted(q.primary, uid) })) &&
		(q.modifiedBefore == 0 || o.Modified < q.modifiedBefore) && (q.startedBy == 0 || r.Start <= q.startedBy)
}

// query returns the matching requests, oldest first, from the index that leaves the fewest to test.
func (x *requestIndex) query(q *criteria) []*object {
	best, exact := x.lanes(q), q.modifiedBefore == 0 && q.startedBy == 0
	for _, sets := range [][][]*object{x.byPrimary.pick(q.primary), x.byTask.pick(q.tasks), x.byType.pick(q.types)} {
		if exact = exact && len(sets) == 0; len(sets) > 0 && total(sets) < total(best) {
			best = sets
		}
	}
	found := slices.Concat(best...)
	if !exact { // a poll asks for whole lanes, and need not look at each request
		slices.Sort(q.primary)
		slices.Sort(q.tasks)
		slices.Sort(q.types)
		found = slices.DeleteFunc(found, func(o *object) bool { return !q.matches(o) })
	}
	if len(best) > 1 {
		found = slices.Compact(oldestFirst(found))
	}
	return found
}

func (x *requestIndex) lanes(q *criteria) (sets [][]*object) {
	services := q.services
	if len(services) == 0 {
		services = slices.Collect(maps.Keys(x.byService))
	}
	for _, service := range services {
		for l, set := range x.byService[service] {
			if q.allowsLane(l) {
				sets = append(sets, set)
			}
		}
	}
	return sets
}

func total(sets [][]*object) (n int) {
	for _, set := range sets {
		n += len(set)
	}
	return n
}
