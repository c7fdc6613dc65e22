package tcmock

import (
	"maps"
	"slices"
)

type objectSet map[*object]struct{}

// setsBy holds no empty set, so a set that once was large does not stay slow to walk.
type setsBy[K comparable] map[K]objectSet

func (s setsBy[K]) add(key K, o *object) {
	if s[key] == nil {
		s[key] = objectSet{}
	}
	s[key][o] = struct{}{}
}

func (s setsBy[K]) remove(key K, o *object) {
	if delete(s[key], o); len(s[key]) == 0 {
		delete(s, key)
	}
}

func (s setsBy[K]) pick(keys []K) (sets []objectSet) {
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

// requestIndex lets a query cost what it returns, not what is on record.
type requestIndex struct {
	byService         map[string]setsBy[lane]
	byPrimary, byType setsBy[string]
	byTask            map[string]*object
}

func newRequestIndex() requestIndex {
	return requestIndex{map[string]setsBy[lane]{}, setsBy[string]{}, setsBy[string]{}, map[string]*object{}}
}

func (r *requestData) lane() lane { return lane{r.Provider, r.state(), r.Priority} }

func (x *requestIndex) enter(o *object) { x.byService[o.Request.Service].add(o.Request.lane(), o) }
func (x *requestIndex) leave(o *object) { x.byService[o.Request.Service].remove(o.Request.lane(), o) }

func (x *requestIndex) add(o *object) {
	r := o.Request
	if x.byService[r.Service] == nil {
		x.byService[r.Service] = setsBy[lane]{}
	}
	x.enter(o)
	x.byTask[o.ID] = o
	x.byType.add(r.Type, o)
	for _, uid := range r.Primary {
		x.byPrimary.add(uid, o)
	}
}

func (x *requestIndex) remove(o *object) {
	x.leave(o)
	delete(x.byTask, o.ID)
	x.byType.remove(o.Request.Type, o)
	for _, uid := range o.Request.Primary {
		x.byPrimary.remove(uid, o)
	}
}

// criteria are joined by AND, and the values of one by OR (inferred). An empty one allows anything.
type criteria struct {
	providers, services, states, primary, tasks, types []string
	priorities                                         []int
	modifiedBefore, startedBy                          int64
}

func allows[T comparable](wanted []T, value T) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

func (q *criteria) allowsLane(l lane) bool {
	return allows(q.states, l.state) && allows(q.providers, l.provider) && allows(q.priorities, l.priority)
}

// matcher returns the test of a request. The lists that can be long become sets.
func (q *criteria) matcher() func(*object) bool {
	primary, tasks, types := anyOf(q.primary), anyOf(q.tasks), anyOf(q.types)
	return func(o *object) bool {
		r := o.Request
		return q.allowsLane(r.lane()) && allows(q.services, r.Service) && tasks(o.ID) && types(r.Type) &&
			(len(q.primary) == 0 || slices.ContainsFunc(r.Primary, primary)) &&
			(q.modifiedBefore == 0 || o.Modified < q.modifiedBefore) && (q.startedBy == 0 || r.Start <= q.startedBy)
	}
}

func anyOf(wanted []string) func(string) bool {
	if len(wanted) <= 8 {
		return func(value string) bool { return allows(wanted, value) }
	}
	set := make(map[string]bool, len(wanted))
	for _, value := range wanted {
		set[value] = true
	}
	return func(value string) bool { return set[value] }
}

// query returns the matching requests, oldest first.
func (x *requestIndex) query(q *criteria) []*object {
	sets, matches := x.candidates(q), q.matcher()
	var found []*object
	for _, set := range sets {
		for o := range set {
			if matches(o) {
				found = append(found, o)
			}
		}
	}
	return slices.Compact(oldestFirst(found))
}

// candidates picks the index that leaves the fewest requests to test.
func (x *requestIndex) candidates(q *criteria) []objectSet {
	if len(q.tasks) > 0 {
		set := objectSet{}
		for _, id := range q.tasks {
			if o := x.byTask[id]; o != nil {
				set[o] = struct{}{}
			}
		}
		return []objectSet{set}
	}
	services := q.services
	if len(services) == 0 {
		services = slices.Collect(maps.Keys(x.byService))
	}
	var best []objectSet
	for _, service := range services {
		for l, set := range x.byService[service] {
			if q.allowsLane(l) {
				best = append(best, set)
			}
		}
	}
	for _, sets := range [][]objectSet{x.byPrimary.pick(q.primary), x.byType.pick(q.types)} {
		if len(sets) > 0 && total(sets) < total(best) {
			best = sets
		}
	}
	return best
}

func total(sets []objectSet) (n int) {
	for _, set := range sets {
		n += len(set)
	}
	return n
}
