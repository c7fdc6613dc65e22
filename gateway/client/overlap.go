package client

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// rivalPoll is how often a request looks again at one that another client holds.
const rivalPoll = 500 * time.Millisecond

// duplicateError ends a request whose work another one does.
type duplicateError struct{ survivor string }

func (e duplicateError) Error() string { return "request " + e.survivor + " does the same work" }

// rival is another request of the same service on one of the same objects.
type rival struct {
	request.Request
	claimID string // empty for a client that writes no token
	status  request.Status
	moved   <-chan struct{} // nil unless this client holds it
}

// meeting is the first sight of a rival in progress.
type meeting struct {
	claimID string
	at      time.Time
}

// takeTurn returns when no other request of the service is working on the same objects, or
// with a duplicateError. Each request shows itself as active before it looks, so of any two at least
// one sees the other. The younger then stands back; the older holds until it has done so, or has ended.
func (l *life) takeTurn(ctx context.Context) error {
	if r := l.view().r; l.hadTurn || r.State != request.Preparing || len(r.Primary) == 0 {
		return nil
	}
	met := map[string]meeting{}
	for {
		v := l.view()
		rivals, err := l.rivals(ctx, v.r, met)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(rivals, func(o rival) bool { return l.duplicates(v, o) }); i >= 0 {
			return duplicateError{rivals[i].TaskID}
		}
		blocker, blocked := blockerOf(v.r, rivals)
		if waiting := blocked && (v.status.Waiting || byAge(blocker.Request, v.r) < 0); waiting != v.status.Waiting {
			if err := l.setWaiting(ctx, waiting); err != nil {
				return err
			}
		} else if !blocked {
			break
		}
		if blocked {
			l.setWait(queue.OtherRequest, fmt.Sprintf("request %s is working on the same objects", blocker.TaskID))
			if err := blocker.awaitChange(ctx); err != nil {
				return err
			}
		}
	}
	l.hadTurn = true
	if len(met) == 0 {
		return nil
	}
	l.setWait("", "")
	return l.readSources(ctx)
}

// rivals gives, oldest first, those in progress and those met before that have since completed.
func (l *life) rivals(ctx context.Context, r request.Request, met map[string]meeting) ([]rival, error) {
	found, err := l.c.store.Find(ctx, request.Query{States: request.States(request.InProgress), Primary: r.Primary}.Of(r.Service))
	if err != nil {
		return nil, err
	}
	var rivals []rival
	unknown := maps.Clone(met)
	for _, uid := range found[0] {
		if other := l.c.lifeOf(uid); other == nil {
			unknown[uid] = meeting{}
		} else if other != l {
			v := other.view()
			rivals = append(rivals, rival{v.r, other.claim.ID, v.status, v.moved})
			delete(unknown, uid)
		}
	}
	loaded, err := l.c.store.Load(ctx, slices.Collect(maps.Keys(unknown)))
	if err != nil {
		return nil, err
	}
	for _, other := range loaded {
		token, _ := other.Token()
		first, known := met[other.UID]
		if other.State.Phase() == request.InProgress || other.State == request.Complete && (!known || first.claimID == token.ID) {
			rivals = append(rivals, rival{other, token.ID, token.Status, nil})
		} else {
			delete(met, other.UID)
		}
	}
	return slices.SortedFunc(func(yield func(rival) bool) {
		for _, other := range rivals {
			if first, known := met[other.UID]; !known || first.claimID != other.claimID {
				met[other.UID] = meeting{other.claimID, time.Now()}
			} else if other.claimID == "" && time.Since(first.at) > l.settings.Lease {
				continue // nobody may ever finish what Siemens' client left
			}
			if !yield(other) {
				return
			}
		}
	}, func(a, b rival) int { return byAge(a.Request, b.Request) }), nil
}

// duplicates reports whether other makes this request needless. It must be the older of the two,
// or past its turn: otherwise each could give way to the other.
func (l *life) duplicates(v view, other rival) bool {
	sameUID := func(a, b soa.Ref) bool { return a.UID == b.UID }
	return l.route.CheckDuplicates && v.r.Interval <= 0 && !v.r.IsRepair() &&
		other.status.Fingerprint == v.status.Fingerprint &&
		(other.State == request.Preparing && byAge(other.Request, v.r) < 0 ||
			request.Preparing.Before(other.State) && other.State.Before(request.Superseding) || other.State == request.Complete) &&
		slices.EqualFunc(other.Primary, v.r.Primary, sameUID) && slices.EqualFunc(other.Secondary, v.r.Secondary, sameUID) &&
		maps.Equal(other.UserArgs(), v.r.UserArgs()) && maps.EqualFunc(other.UserFiles(), v.r.UserFiles(), sameUID)
}

// blockerOf picks the rival to wait for: the nearest older one if there is one. An older waiter
// of this client counts too, which makes a line in which only the head asks Teamcenter.
func blockerOf(r request.Request, rivals []rival) (blocker rival, blocked bool) {
	for _, other := range rivals {
		older := byAge(other.Request, r) < 0
		if other.State.Final() && other.moved == nil || other.status.Waiting && (other.moved == nil || !older) {
			continue
		}
		if older || !blocked {
			blocker, blocked = other, true
		}
	}
	return blocker, blocked
}

func (o rival) awaitChange(ctx context.Context) error {
	if o.moved == nil || o.status.Holder == "" {
		return pace.Sleep(ctx, rivalPoll)
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-o.moved:
		return nil
	}
}

func byAge(a, b request.Request) int {
	return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.UID, b.UID))
}
