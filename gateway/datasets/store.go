package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

const (
	// rounds is how often a store starts again after a bid, a lost reply or a lost race, before its caller must.
	rounds = 4
	// grace is how long a store goes on, once its context has ended, to leave nothing half done.
	grace = 30 * time.Second
)

// again marks an error after which starting the store anew may well succeed.
type again struct{ error }

func (a again) Unwrap() error { return a.error }

// outdated marks a write that may have failed only because another load got there first: a new look will tell.
type outdated struct{ error }

func (o outdated) Unwrap() error { return o.error }

// raced is transient, so that a caller tries again when the rounds are spent.
func raced(t *target) error {
	return again{&soa.Error{Kind: soa.ErrOutcomeUnknown, Message: fmt.Sprintf("another load is writing %v", t)}}
}

// store is one call of Store.
type store struct {
	Set
	tc      *soa.Client
	files   fms.Mover
	reading soa.Policy
	// lasting outlives the caller's context by grace. Every write uses it, so that none is abandoned in flight.
	lasting context.Context
	targets []*target
	// spared are the uids of the sources.
	spared map[string]bool
	// deleted says that a dataset was deleted which another load might have been filling.
	deleted bool
}

// Store stores a set of results, and gives their datasets as it read them back.
//
// It uploads every file, checks the basis, commits, then reads back and checks again. Last it removes what
// is left of earlier results. It may be repeated or interrupted at any point: in the end each result is one
// dataset with one copy of each file, and an earlier result stays until its replacement is committed.
//
// If the source turns out to have changed after the commit, Store takes its own files back, and the error is
// ErrUndone too. If only the claim was lost by then, the files are right and stay; the error is request.ErrNotOurs.
func Store(ctx context.Context, tc *soa.Client, files fms.Mover, set Set) ([]Dataset, error) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	set.Log = cmp.Or(set.Log, slog.New(slog.DiscardHandler))
	s := &store{Set: set, tc: tc, files: files, reading: set.policy(), lasting: lasting, spared: map[string]bool{}}
	for _, source := range set.Sources {
		s.spared[source.UID] = true
	}
	for _, r := range set.Results {
		s.spared[r.Source.UID] = true
	}

	stored, err := s.run(ctx)
	if err != nil && (!soa.Transient(err) || ctx.Err() != nil) {
		err = s.explain(ctx, err)
		s.discardEmpty()
	}
	if s.deleted {
		err = s.recheck(err)
	}
	if err != nil {
		return nil, err
	}
	for _, d := range stored {
		s.Log.Info("stored", "dataset", d.Name, "type", d.Type, "uid", d.UID, "files", len(d.Files))
	}
	s.checkVolumes(ctx, stored)
	return stored, nil
}

func (s *store) run(ctx context.Context) ([]Dataset, error) {
	results, data, err := s.locate(ctx, s.tc, s.reading)
	if err != nil {
		return nil, err
	}
	if s.targets, err = s.Set.targets(results); err != nil {
		return nil, err
	}
	found, err := readShelves(ctx, s.tc, data, s.places())
	if err != nil {
		return nil, err
	}
	for round := 1; ; round++ {
		stored, err := s.round(ctx, found, round < rounds)
		if round == rounds || !errors.As(err, new(again)) && !errors.Is(err, soa.ErrOutcomeUnknown) {
			return stored, err
		}
		var mismatch error
		if found, mismatch, err = s.look(ctx); err != nil || mismatch != nil {
			return nil, errors.Join(err, mismatch)
		}
	}
}

// round is the whole of a store, if nothing gets in its way.
func (s *store) round(ctx context.Context, found shelves, mayWait bool) ([]Dataset, error) {
	if err := s.open(ctx, found, mayWait); err != nil {
		return nil, err
	}
	if err := s.upload(ctx); err != nil {
		return nil, err
	}
	refusals := s.commit()

	var stored []Dataset
	err := s.settle(func(found shelves, mismatch error) error {
		s.noteCommitted(found)
		if errors.Is(mismatch, ErrSourceChanged) {
			return s.undo(found)
		}
		var landed []*target
		var failure error
		stored = nil
		for _, t := range s.targets {
			if d, err := s.verify(t, found, refusals[t]); err == nil {
				landed, stored = append(landed, t), append(stored, d)
			} else if failure == nil {
				failure = err
			}
		}
		if err := s.tidy(landed, found); err != nil {
			return outdated{err}
		}
		if mismatch != nil {
			return mismatch
		}
		return failure
	})
	return stored, err
}

func (s *store) places() []place {
	places := make([]place, len(s.targets))
	for i, t := range s.targets {
		places[i] = t.place
	}
	return places
}

// look reads the basis and the targets' places in one call.
func (s *store) look(ctx context.Context) (found shelves, mismatch, err error) {
	places := s.places()
	containers := make([]soa.Ref, len(places))
	for i, p := range places {
		containers[i] = p.container
	}
	v, err := s.Basis.look(ctx, s.tc, s.reading, containers)
	if err != nil {
		return shelves{}, nil, err
	}
	found, err = readShelves(ctx, s.tc, v.data, places)
	return found, v.mismatch, err
}

// settle looks, and has step make the writes that what it saw calls for. After a lost reply it looks again
// rather than resend. It sits out a short outage, since the next load cannot tell which files were ours.
func (s *store) settle(step func(found shelves, mismatch error) error) error {
	for try, pause := 1, 10*time.Millisecond; ; try, pause = try+1, pause*2 {
		found, mismatch, err := s.look(s.lasting)
		if err == nil {
			err = step(found, mismatch)
		}
		away := soa.Transient(err) && !errors.As(err, new(again)) && pause < grace/2
		if overtaken := errors.As(err, new(outdated)) && try < rounds; !away && !overtaken {
			return err
		}
		if pace.Sleep(s.lasting, pause) != nil {
			return err
		}
	}
}

// explain prefers a mismatch to an error that it may have caused, as when the source was deleted.
func (s *store) explain(ctx context.Context, err error) error {
	if !isMismatch(err) && ctx.Err() == nil {
		if mismatch := s.Basis.Check(ctx, s.tc); isMismatch(mismatch) {
			return mismatch
		}
	}
	return err
}

// recheck follows the deletion of a dataset. A process that was frozen just before may have deleted one
// that a newer load had filled meanwhile.
func (s *store) recheck(err error) error {
	if errors.Is(err, ErrUndone) {
		return err
	}
	switch v, unread := s.Basis.look(s.lasting, s.tc, s.reading, nil); {
	case unread != nil:
		return cmp.Or(err, unread)
	case !errors.Is(v.mismatch, ErrSourceChanged):
		return err
	case v.claim == nil:
		return ErrSourceChanged // our own request runs again, which repairs it
	}
	return errUndone
}

func isMismatch(err error) bool {
	return errors.Is(err, ErrSourceChanged) || errors.Is(err, request.ErrNotOurs)
}
