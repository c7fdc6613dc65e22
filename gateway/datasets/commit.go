package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// upload sends every file, and then makes sure that the results are still wanted. If not, it takes the files back.
// Once a commit is sent none is rolled back, since that might delete a file which a dataset holds.
func (s *store) upload(ctx context.Context) error {
	var files []localFile
	var tickets []soa.DatasetFile
	for _, t := range s.targets {
		files, tickets = append(files, t.files...), append(tickets, t.upload.Files...)
	}
	err := each(ctx, len(files), func(ctx context.Context, i int) error {
		if err := s.files.Upload(ctx, tickets[i].Ticket, files[i].Path); err != nil {
			return fmt.Errorf("upload %q: %w", files[i].Name, err)
		}
		return nil
	})
	if err == nil {
		v, unread := s.Basis.look(ctx, s.tc, s.reading, nil)
		err = errors.Join(unread, v.mismatch, ctx.Err())
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(s.lasting, grace)
		defer cancel()
		if err := each(ctx, len(files), func(ctx context.Context, i int) error { return s.files.RollBack(ctx, tickets[i].Ticket) }); err != nil {
			s.Log.Warn("uploads that were never committed stay on Teamcenter's volume", "cause", err)
		}
	}
	return err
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
		d.Files, d.Description = ours, t.description(d)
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
