package datasets

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// tiePause is how long a load gives another to see that it has lost a tie.
const tiePause = 500 * time.Millisecond

// adopt decides which targets may replace the dataset of another program that was chosen for them.
//
// Until its description is written, such a dataset looks free to every source of the same name, and Teamcenter can
// guard no write to it. So a load first puts a bid beside it, an empty dataset, and then looks again. Of two that do
// so at least one sees the other's bid, and whoever does makes a dataset of its own. Nobody depends on another's
// next step, so a load that dies with its bid standing holds up no other.
func (s *store) adopt(ctx context.Context, found shelves, mayWait bool) error {
	var adopting []*target
	siblings := map[string]bool{}
	for _, t := range s.targets {
		if _, made := t.before.Origin(); !made && !t.before.IsNull() && t.bid() != "" {
			adopting, siblings[t.bid()] = append(adopting, t), true
		}
	}
	var bidders, tied []*target
	for _, t := range adopting {
		ours := found.bidsOf(t)
		t.created = t.created || len(ours) > 0
		// A bid is void once its source has a dataset.
		other := slices.IndexFunc(found.bids[t.slot], func(d Dataset) bool {
			origin, _ := d.Origin()
			return !siblings[d.Description] && len(found.owned[owner{t.slot, origin.Source}]) == 0
		})
		switch {
		case other < 0 && len(ours) == 0 && !t.cannotBid:
			bidders = append(bidders, t)
		case other < 0 && len(ours) == 0:
			if err := s.yieldToNamesake(ctx, t, found); err != nil {
				return err
			}
		case other < 0:
		case mayWait && len(ours) > 0 && ours[0].UID < found.bids[t.slot][other].UID:
			tied = append(tied, t) // were both to give way, the old result would stay beside the new ones
		default:
			t.before = Dataset{}
		}
	}
	switch {
	case len(bidders) > 0:
		return cmp.Or(s.placeBids(bidders), raced(bidders[0]))
	case len(tied) > 0:
		_ = pace.Sleep(ctx, tiePause) // the next look fails if ctx has ended
		return raced(tied[0])
	}
	return nil
}

// yieldToNamesake stands in for a bid where the container takes none: of its sources of one name
// that have no result yet, only the lowest uid may adopt.
func (s *store) yieldToNamesake(ctx context.Context, t *target, found shelves) error {
	query := s.Basis.Query
	query.Primary = []soa.Ref{t.container}
	sources, err := Sources(ctx, s.tc, query)
	if slices.ContainsFunc(sources, func(other Source) bool {
		_, isResult := found.byUID[other.UID]
		return other.Name == t.source.Name && other.UID < t.source.UID &&
			!isResult && !s.spared[other.UID] && len(found.owned[owner{t.slot, other.UID}]) == 0
	}) {
		t.before = Dataset{}
	}
	return err
}

// bid is the description of t's bid: an origin with no files.
func (t *target) bid() string {
	return Origin{Service: t.origin.Service, Source: t.origin.Source}.String()
}

func (s shelves) bidsOf(t *target) []Dataset {
	return slices.DeleteFunc(slices.Clone(s.bids[t.slot]), func(d Dataset) bool { return d.Description != t.bid() })
}

func (s *store) placeBids(targets []*target) error {
	inputs := make([]soa.NewDataset, len(targets))
	for i, t := range targets {
		t.created, inputs[i] = true, t.newDataset(t.bid(), nil)
	}
	created, failed := s.tc.Data.CreateDatasets(s.lasting, soa.NoProperties, inputs...)
	for i, t := range targets {
		err := failed
		if err == nil {
			err = created[i].Err
		}
		if soa.Transient(err) {
			return err
		}
		// A container that takes no new dataset, for whatever reason, may still hold one that can be replaced.
		t.cannotBid = err != nil
	}
	return nil
}

// withdraw deletes bids. One that may not be deleted, as when its revision has been released since, fails no load.
func (s *store) withdraw(bids []soa.Relation) error {
	err := s.delete(bids)
	if refusal, ok := errors.AsType[*soa.Error](err); ok && len(refusal.Codes) > 0 && !soa.Transient(err) {
		s.Log.Warn("an empty dataset stays beside the result, until a later load may delete it", "uid", bids[0].Secondary.UID, "cause", err)
		return nil
	}
	return err
}
