package datasets

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// shelves are the datasets at some places at one moment. Each list is in the order of their uids.
type shelves struct {
	byUID map[string]Dataset
	// owned holds results by their slot and source, and unowned the datasets that Store did not write.
	owned   map[owner][]Dataset
	unowned map[slot][]Dataset
	made    map[making][]Dataset
	bids    map[slot][]Dataset
}

type owner struct {
	slot
	source string
}

type making struct {
	place
	service request.Service
	source  string
}

// readShelves takes the places from a reply that holds their containers. Only where a relation is
// no property of its container does that need another call.
func readShelves(ctx context.Context, tc *soa.Client, data *soa.ServiceData, places []place) (shelves, error) {
	s := shelves{map[string]Dataset{}, map[owner][]Dataset{}, map[slot][]Dataset{}, map[making][]Dataset{}, map[slot][]Dataset{}}
	seen, unread := map[place]bool{}, map[string][]soa.Ref{}
	for _, p := range places {
		if seen[p] {
			continue
		}
		seen[p] = true
		switch container, err := data.Get(p.container.UID); {
		case err != nil:
			return s, fmt.Errorf("read the object that is to hold the result: %w", err)
		case container.Has(p.relation):
			s.add(p, readDatasets(data, data.Follow(container, p.relation)))
		default:
			unread[p.relation] = append(unread[p.relation], p.container)
		}
	}
	for relation, containers := range unread {
		found, err := tc.Data.Secondaries(ctx, policyFor(nil), containers, soa.RelationFilter{Relation: relation})
		for i, e := range found {
			err = cmp.Or(err, e.Err)
			s.add(place{containers[i], relation}, expanded(e))
		}
		if err != nil {
			return s, request.DestinationRefused.Mark(fmt.Errorf("look for earlier results by the relation %q: %w", relation, err))
		}
	}
	return s, nil
}

func (s shelves) add(p place, found []Dataset) {
	slices.SortFunc(found, func(a, b Dataset) int { return cmp.Compare(a.UID, b.UID) })
	for _, d := range found {
		s.byUID[d.UID] = d
		at := slot{p, d.Name, d.Type}
		switch origin, made := d.Origin(); {
		case !made:
			s.unowned[at] = append(s.unowned[at], d)
		case origin.Files == 0:
			s.bids[at] = append(s.bids[at], d)
		default:
			o, m := owner{at, origin.Source}, making{p, origin.Service, origin.Source}
			s.owned[o], s.made[m] = append(s.owned[o], d), append(s.made[m], d)
		}
	}
}

// rivals gives the results of t's source in t's slot, but for those in spared. There are several only when
// loads have raced to create one. Every load takes the first for the survivor, so they never delete each other's.
func (s shelves) rivals(t *target, spared map[string]bool) []Dataset {
	return slices.DeleteFunc(slices.Clone(s.owned[owner{t.slot, t.source.UID}]), func(d Dataset) bool { return spared[d.UID] })
}

// choose gives the dataset that t replaces, or a zero one. It hands out each unowned dataset once.
func (s shelves) choose(t *target, spared map[string]bool) Dataset {
	if own := s.rivals(t, spared); len(own) > 0 {
		return own[0]
	}
	for len(s.unowned[t.slot]) > 0 {
		d := s.unowned[t.slot][0]
		if s.unowned[t.slot] = s.unowned[t.slot][1:]; !spared[d.UID] {
			return d
		}
	}
	return Dataset{}
}
