package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// open finds or creates each target's dataset, and gets the tickets for its files.
func (s *store) open(ctx context.Context, found shelves, mayWait bool) error {
	var held []*target
	for _, t := range s.targets {
		if t.before, t.after = found.choose(t, s.spared), (Dataset{}); t.before.CheckedOut {
			held = append(held, t)
		}
	}
	if err := s.checkHolders(ctx, held); err != nil {
		return err
	}
	if err := s.adopt(ctx, found, mayWait); err != nil {
		return err
	}
	byVolume, err := s.byVolume(ctx)
	if err != nil {
		return err
	}
	for volume, targets := range byVolume {
		var fresh, existing []*target
		for _, t := range targets {
			if t.before.IsNull() {
				fresh = append(fresh, t)
			} else {
				existing = append(existing, t)
			}
		}
		tc := s.tc.With(soa.State{Volume: volume})
		if err := cmp.Or(reopen(ctx, tc, existing), ctx.Err()); err != nil {
			return err
		}
		if err := create(s.lasting, tc, fresh); err != nil {
			return err
		}
	}
	return nil
}

var holderPolicy = soa.NewPolicy(soa.Type{Name: "Dataset", Display: []string{"checked_out_user"}})

// checkHolders gives ErrCheckedOut unless it is our own user who holds these targets, as after a Prepare that took them.
func (s *store) checkHolders(ctx context.Context, held []*target) error {
	if len(held) == 0 {
		return nil
	}
	session, err := s.tc.Session.Info(ctx, soa.NoProperties)
	if err != nil {
		return err
	}
	refs := make([]soa.Ref, len(held))
	for i, t := range held {
		refs[i] = t.before.Ref
	}
	data, err := s.tc.Data.Load(ctx, holderPolicy, uids(refs)...)
	if err != nil {
		return err
	}
	for _, t := range held {
		if d := data.Objects[t.before.UID]; d.String("checked_out_user") != session.User.UID {
			return fmt.Errorf("%v is %w by %q, and cannot be replaced until it is checked in", t, ErrCheckedOut, d.Display("checked_out_user"))
		}
	}
	return nil
}

func (t *target) fileInfos() []soa.DatasetFile {
	infos := make([]soa.DatasetFile, len(t.files))
	for i, f := range t.files {
		infos[i] = soa.DatasetFile{Name: f.Name, Reference: f.Reference, Replace: true}
	}
	return infos
}

// refused names all that Teamcenter may have objected to, since its own text is localised and may name nothing.
func (t *target) refused(err error) error {
	if soa.Transient(err) || errors.Is(err, context.Canceled) {
		return err
	}
	files, references := strconv.Quote(t.files[0].Name), map[string]bool{}
	if len(t.files) > 1 {
		files += fmt.Sprintf(" and %d more", len(t.files)-1)
	}
	for _, f := range t.files {
		references[f.Reference] = true
	}
	err = request.DestinationRefused.Mark(fmt.Errorf("cannot store %s under the named reference %s of %v: %w", files, strings.Join(slices.Sorted(maps.Keys(references)), " or "), t, err))
	if !t.before.IsNull() && errors.Is(err, soa.ErrNotFound) {
		return again{err} // it lost a race, and was deleted
	}
	return err
}

func reopen(ctx context.Context, tc *soa.Client, targets []*target) error {
	uploads := make([]soa.Upload, len(targets))
	for i, t := range targets {
		uploads[i] = soa.Upload{Dataset: t.before.Ref, NewVersion: len(t.before.Files) > 0, Files: t.fileInfos()}
	}
	ticketed, err := tc.Files.WriteTickets(ctx, uploads...)
	if err != nil {
		return targets[0].refused(err)
	}
	for i, t := range targets {
		if t.upload = ticketed[i].Upload; ticketed[i].Err != nil {
			return t.refused(ticketed[i].Err)
		}
	}
	return nil
}

func (t *target) newDataset(description string, files []soa.DatasetFile) soa.NewDataset {
	return soa.NewDataset{Name: t.name, Type: t.datasetType, Description: description, Container: t.container, Relation: t.relation, Files: files}
}

// create makes each dataset related and described in one step, so that it can be found even if the reply is lost.
func create(ctx context.Context, tc *soa.Client, targets []*target) error {
	inputs := make([]soa.NewDataset, len(targets))
	for i, t := range targets {
		t.created, inputs[i] = true, t.newDataset(t.origin.String(), t.fileInfos())
	}
	created, err := tc.Data.CreateDatasets(ctx, soa.NoProperties, inputs...)
	if err != nil {
		return targets[0].refused(err)
	}
	for i, t := range targets {
		if created[i].Err != nil {
			return t.refused(created[i].Err)
		}
		t.before, t.upload = Dataset{Ref: created[i].Dataset.Ref}, created[i].Upload
	}
	return nil
}
