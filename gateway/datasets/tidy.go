package datasets

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// tidy finishes the targets that have landed. It writes nothing after a first result, unless that inherits something.
func (s *store) tidy(landed []*target, found shelves) error {
	var removals []soa.Removal
	var changes []soa.PropertyChange
	var surplus, bids []soa.Relation
	kept := map[string]bool{}
	for _, t := range landed {
		kept[t.before.UID] = true
	}
	drop := func(t *target, datasets []Dataset) {
		for _, d := range datasets {
			if !kept[d.UID] && !s.spared[d.UID] {
				kept[d.UID] = true // so that it is listed once
				surplus = append(surplus, t.relationTo(d))
			}
		}
	}
	pruned := map[making]bool{}
	for _, t := range landed {
		d := found.byUID[t.before.UID]
		// A file that came after our commit is a later load's, which will remove ours. The earlier version keeps the leftovers.
		_, leftovers := t.split(t.after)
		removals = appendRemoval(removals, d, leftovers, false)
		if description := t.description(d); description != "" && d.Description != description {
			changes = append(changes, soa.PropertyChange{Object: d.Ref, Values: map[string][]string{"object_desc": {description}}})
		}
		for _, bid := range found.bidsOf(t) {
			bids = append(bids, t.relationTo(bid))
		}
		drop(t, found.rivals(t, s.spared))
		if m := (making{t.place, t.origin.Service, t.origin.Source}); s.Prune && len(landed) == len(s.targets) && !pruned[m] {
			pruned[m] = true
			drop(t, found.made[m])
		}
	}
	if err := wrote(s.tc.Data.RemoveReferences(s.lasting, removals...)); err != nil {
		return fmt.Errorf("remove the files of an earlier result: %w", err)
	}
	if err := wrote(s.tc.Data.SetProperties(s.lasting, changes...)); err != nil {
		return fmt.Errorf("describe the result: %w", err)
	}
	// Only now, since a bid must stand until the dataset that it won is described.
	if err := s.withdraw(bids); err != nil {
		return err
	}
	s.deleted = s.deleted || len(surplus) > 0
	if err := s.delete(surplus); err != nil {
		return fmt.Errorf("remove an earlier result: %w", err)
	}
	return s.inherit(landed)
}

var errUndone = fmt.Errorf("%w; %w", ErrSourceChanged, ErrUndone)

// undo takes back the files of our commit that are still there, and no others.
func (s *store) undo(found shelves) error {
	var removals []soa.Removal
	for _, t := range s.targets {
		ours, _ := t.split(t.after)
		removals = appendRemoval(removals, found.byUID[t.before.UID], ours, true)
	}
	if err := wrote(s.tc.Data.RemoveReferences(s.lasting, removals...)); err != nil {
		// It is ErrUndone all the same: only another run can put this right.
		return outdated{fmt.Errorf("%w in part: %w", errUndone, err)}
	}
	return errUndone
}

// discardEmpty deletes the datasets and bids that a failed store created for nothing. Should that fail, the next load uses them.
func (s *store) discardEmpty() {
	if !slices.ContainsFunc(s.targets, func(t *target) bool { return t.created }) {
		return
	}
	_ = s.settle(func(found shelves, mismatch error) error {
		if errors.Is(mismatch, errTakenOver) {
			return nil // the new owner may be filling them
		}
		var empty []soa.Relation
		for _, t := range s.targets {
			for _, d := range slices.Concat(found.rivals(t, s.spared), found.unowned[t.slot], found.bidsOf(t)) {
				if t.created && !s.spared[d.UID] && len(d.Files) == 0 && (d.Description == t.origin.String() || d.Description == t.bid()) {
					empty = append(empty, t.relationTo(d))
				}
			}
		}
		s.deleted = s.deleted || len(empty) > 0
		return s.delete(empty)
	})
}

func (t *target) relationTo(d Dataset) soa.Relation {
	return soa.Relation{Type: t.relation, Primary: t.container, Secondary: d.Ref}
}

// delete unrelates datasets and deletes them. One that something else refers to is only unrelated.
func (s *store) delete(relations []soa.Relation) error {
	if len(relations) == 0 {
		return nil
	}
	refs := make([]soa.Ref, len(relations))
	for i, r := range relations {
		refs[i] = r.Secondary
	}
	// Once unrelated a dataset cannot be found again, so the deletion is tried whatever the first reply. Both are safe to repeat.
	unrelated := wrote(s.tc.Data.DeleteRelations(s.lasting, relations...))
	var data *soa.ServiceData
	var err error
	for range rounds {
		if data, err = s.tc.Data.Delete(s.lasting, refs...); !soa.Transient(err) {
			break
		}
	}
	if err != nil {
		return err
	}
	for _, refusal := range data.PartialErrors {
		if err := refusal.Err(); err != nil && !errors.Is(err, soa.ErrNotFound) {
			return unrelated
		}
	}
	return nil
}

// appendRemoval asks for those of files that d still holds to be removed from it.
func appendRemoval(removals []soa.Removal, d Dataset, files []File, purge bool) []soa.Removal {
	unwanted := map[string]bool{}
	for _, f := range files {
		unwanted[f.UID] = true
	}
	removal := soa.Removal{Dataset: d.Ref, DeleteTarget: purge}
	for _, f := range d.Files {
		if unwanted[f.UID] {
			removal.References = append(removal.References, soa.NamedReference{Name: f.Reference, Target: f.Ref})
		}
	}
	if len(removal.References) == 0 {
		return removals
	}
	return append(removals, removal)
}

// wrote gives the error of a write, or of any of its inputs.
func wrote(data *soa.ServiceData, err error) error {
	if err != nil {
		return err
	}
	return data.Err()
}
