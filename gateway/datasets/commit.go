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
func (s *store) open(ctx context.Context, found shelves) error {
	var held []*target
	var unsure error
	for _, t := range s.targets {
		if t.before, t.after = found.choose(t, s.spared), (Dataset{}); t.before.CheckedOut {
			held = append(held, t)
		}
		unsure = cmp.Or(unsure, s.adopt(t))
	}
	if unsure != nil {
		return unsure
	}
	if err := s.checkHolders(ctx, held); err != nil {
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

// create makes each dataset related and described in one step, so that it can be found even if the reply is lost.
func create(ctx context.Context, tc *soa.Client, targets []*target) error {
	inputs := make([]soa.NewDataset, len(targets))
	for i, t := range targets {
		t.created = true
		inputs[i] = soa.NewDataset{Name: t.name, Type: t.datasetType, Description: t.origin.String(),
			Container: t.container, Relation: t.relation, Files: t.fileInfos()}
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

func (s *store) upload(ctx context.Context) error {
	type transfer struct {
		localFile
		ticket string
	}
	var all []transfer
	for _, t := range s.targets {
		for i, f := range t.files {
			all = append(all, transfer{f, t.upload.Files[i].Ticket})
		}
	}
	return each(ctx, len(all), func(ctx context.Context, i int) error {
		if err := s.files.Upload(ctx, all[i].ticket, all[i].Path); err != nil {
			return fmt.Errorf("upload %q: %w", all[i].Name, err)
		}
		return nil
	})
}

// commit gives what Teamcenter said against each target. Only the read-back shows what really happened.
func (s *store) commit() map[*target]error {
	uploads := make([]soa.Upload, len(s.targets))
	for i, t := range s.targets {
		uploads[i] = t.upload
	}
	data, err := s.tc.Files.Commit(s.lasting, policyFor(nil), uploads...)
	refusals := map[*target]error{}
	for _, t := range s.targets {
		if err != nil {
			refusals[t] = err
			continue
		}
		if len(data.PartialErrors) > 0 {
			refusals[t] = cmp.Or(data.ErrFor(t.before.UID), data.Err())
		}
		if o := data.Objects[t.before.UID]; isDataset(o) {
			t.after = readDataset(data, o)
		}
	}
	return refusals
}

// noteCommitted lets the read-back stand in for a commit's reply that was lost, or did not show the dataset.
func (s *store) noteCommitted(found shelves) {
	for _, t := range s.targets {
		if t.after.IsNull() {
			t.after = found.byUID[t.before.UID]
		}
	}
}

// split divides a dataset's files into those that are new and look like ours, and the rest.
func (t *target) split(d Dataset) (ours, others []File) {
	old := map[string]bool{}
	for _, f := range t.before.Files {
		old[f.UID] = true
	}
	wanted := map[File]bool{}
	for _, f := range t.files {
		wanted[File{Name: f.Name, Reference: f.Reference, Size: f.size}] = true
	}
	for _, f := range d.Files {
		if key := (File{Name: f.Name, Reference: f.Reference, Size: f.Size}); wanted[key] && !old[f.UID] {
			delete(wanted, key)
			ours = append(ours, f)
		} else {
			others = append(others, f)
		}
	}
	return ours, others
}

// verify gives t's dataset if the read-back shows every new file in it.
func (s *store) verify(t *target, found shelves, refusal error) (Dataset, error) {
	d, related := found.byUID[t.before.UID]
	rivals := found.rivals(t, s.spared)
	ours, _ := t.split(d)
	committed, _ := t.split(t.after)
	switch {
	case len(rivals) > 0 && rivals[0].UID != d.UID:
		return d, raced(t)
	case !related:
		return d, again{fmt.Errorf("%v is gone from its place", t)}
	case len(ours) == len(t.files):
		d.Files, d.Description = ours, t.origin.String()
		return d, nil
	case d.CheckedOut:
		// Such a commit reports success and adds no file.
		return d, fmt.Errorf("%v is %w, and cannot be replaced until it is checked in", t, ErrCheckedOut)
	case len(committed) == len(t.files):
		return d, raced(t)
	case soa.HasCode(refusal, soa.CodeAccessDenied):
		return d, t.refused(refusal)
	case refusal != nil:
		// The gateway can lose an upload and report success, which shows only here.
		return d, again{t.refused(refusal)}
	}
	return d, again{request.DestinationRefused.Mark(fmt.Errorf("%v holds %d of its %d new files, though Teamcenter accepted the commit: is it write-protected?", t, len(ours), len(t.files)))}
}
