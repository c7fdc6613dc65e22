package requester

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

const (
	// outageLimit is how long Wait rides out a Teamcenter that is away.
	outageLimit = 5 * time.Minute
	// stallAfter is how long a request stands still before Wait says why.
	stallAfter = 3 * time.Second
)

// Listener hears what goes on during a Wait. Stall and Progress may be nil, and hear only of a request that is waited for alone.
type Listener struct {
	// State hears of each state that any of the requests enters.
	State func(request.Request)
	// Stall hears, once for each state, why it lasts. Else a mistyped service would wait in silence.
	Stall func(explain.Explanation)
	// Progress hears each second from a running translator.
	Progress func(note string, fraction float64)
}

// Wait returns when the requests have ended, and so have their successors and the survivors of duplicates.
// It gives those that did the work.
func (q Requester) Wait(ctx context.Context, requests []request.Request, listener Listener) ([]request.Request, error) {
	w := waiting{Requester: q, Listener: listener, shown: map[string]int{}}
	for _, r := range requests {
		w.add(r)
	}
	for began, answered := time.Now(), time.Now(); ; {
		err := w.look(ctx)
		if err == nil {
			answered = time.Now()
		} else if ctx.Err() == nil && (!soa.Transient(err) || time.Since(answered) > outageLimit) {
			return nil, err
		}
		if len(w.open) == 0 {
			return w.ended, nil
		}
		if len(w.open) == 1 {
			w.explain(ctx, w.open[0])
		}
		// Short jobs are seen at once, and long ones cost a call a second.
		if err := pace.Sleep(ctx, min(max(time.Since(began)/20, 20*time.Millisecond), time.Second)); err != nil {
			return nil, fmt.Errorf("request %s is still %s: %w", w.open[0].TaskID, w.open[0].State, err)
		}
	}
}

type waiting struct {
	Requester
	Listener
	shown       map[string]int // by uid: how much of its history has been reported
	open, ended []request.Request
	// spoke is when there was last news or a look for some, and explained whether the listener has heard why this state lasts.
	spoke     time.Time
	explained bool
}

func (w *waiting) explain(ctx context.Context, r request.Request) {
	running, silence := r.State == request.Translating, time.Since(w.spoke)
	progress := running && w.Progress != nil && silence >= time.Second
	stall := w.Stall != nil && silence >= stallAfter && !w.explained
	if !progress && !stall {
		return
	}
	e := w.Explain(ctx, []request.Request{r})[0]
	switch w.spoke = time.Now(); {
	case ctx.Err() != nil:
	case e.Cause == explain.Running && progress:
		w.Progress(e.Note, e.Progress)
	case running && !e.Cause.Stalls(): // it is at work, and may stall later
	case w.Stall != nil && !w.explained:
		w.explained = true
		w.Stall(e)
	}
}

func (w *waiting) add(r request.Request) {
	if _, known := w.shown[r.UID]; !known {
		w.shown[r.UID], w.open = len(r.History)-1, append(w.open, r)
	}
}

func (w *waiting) look(ctx context.Context) error {
	uids := make([]string, len(w.open))
	for i, r := range w.open {
		uids[i] = r.UID
	}
	now, err := w.Load(ctx, uids)
	if err != nil {
		return err
	}
	if len(now) < len(uids) {
		i := slices.IndexFunc(w.open, func(r request.Request) bool {
			return !slices.ContainsFunc(now, func(other request.Request) bool { return other.UID == r.UID })
		})
		return fmt.Errorf("request %s has been deleted", w.open[i].TaskID)
	}
	heirs := map[string][]request.Request{}
	for _, r := range now {
		if heirs[r.UID], err = w.Heirs(ctx, r); err != nil {
			return err
		}
	}
	w.open = nil
	for _, r := range now {
		for i := w.shown[r.UID]; i < len(r.History); i++ {
			w.State(r.At(i))
			w.spoke, w.explained = time.Now(), false
		}
		w.shown[r.UID] = len(r.History)
		if !r.State.Final() {
			w.open = append(w.open, r)
		} else if len(heirs[r.UID]) == 0 {
			w.ended = append(w.ended, r)
		}
		for _, heir := range heirs[r.UID] {
			w.add(heir)
		}
	}
	return nil
}

// Failure says why the work of ended requests is not done, or is nil.
func Failure(ended []request.Request) error {
	failed := slices.DeleteFunc(slices.Clone(ended), func(r request.Request) bool { return r.State.Phase() == request.Success })
	if len(failed) == 0 {
		return nil
	}
	text := fmt.Sprintf("request %s ended as %s", failed[0].TaskID, failed[0].State)
	if reason := failed[0].Reason(); reason != "" {
		text += ": " + reason
	}
	if len(failed) > 1 {
		return fmt.Errorf("%d of %d requests did not succeed; %s", len(failed), len(ended), text)
	}
	return errors.New(text)
}
