package queue

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
)

const (
	statusPrefix  = "status."
	whoSubject    = "who"
	rosterSubject = "roster"

	announceInterval = time.Second
	// silenceLimit is how long a part stays on the roster without a word.
	silenceLimit = 5 * time.Second
	// settleTime lets the other parts reconnect and answer before their absence means anything.
	settleTime = 2 * time.Second
)

// statusSubject names the credential, which may publish on no other.
func statusSubject(part Part, credential, instance string) string {
	return statusPrefix + string(part) + "." + digest(credential) + "." + instance
}

type roster struct {
	mu    sync.Mutex
	parts map[string]heard
	// onSilence, if set, hears of each part that Roster drops for want of a word.
	onSilence func(Status)
}

type heard struct {
	Status
	sender string
	at     time.Time
}

// Announce repeats a part's status and keeps Controls fresh until ctx ends, then
// says goodbye and returns. A ring of changed announces at once, and
// heard is rung whenever the controls have been read.
func (c *Conn) Announce(ctx context.Context, status func() Status, changed, heard pace.Bell) {
	started := time.Now()
	say := func(gone bool) {
		s := status()
		s.Instance, s.Started, s.Gone = c.instance, started, gone
		tell(c, statusSubject(s.Part, c.name, c.instance), s)
	}
	asked := pace.NewBell()
	listen(ctx, c, whoSubject, func(string, struct{}) { asked.Ring() })
	stale := pace.NewBell()
	listen(ctx, c, seenPrefix+controlsSubject, func(string, Controls) { stale.Ring() })

	// Reading can take as long as an election, and the part must not look dead meanwhile.
	var reader sync.WaitGroup
	defer reader.Wait()
	reader.Go(func() { c.followControls(ctx, stale, changed, heard) })

	tick := time.NewTicker(announceInterval)
	defer tick.Stop()
	for {
		say(false)
		select {
		case <-ctx.Done():
			say(true)
			return
		case <-c.reconnected:
			if status().Part != Module {
				tell(c, whoSubject, struct{}{})
			}
			stale.Ring()
		case <-asked:
			stale.Ring()
		case <-changed:
		case <-tick.C:
		}
	}
}

func (c *Conn) followControls(ctx context.Context, stale, changed, heard pace.Bell) {
	for {
		pause := time.Second
		if controls, err := c.ReadControls(ctx); err == nil {
			pause = 5 * time.Second
			if before := c.controls.Swap(&controls); before == nil || !slices.Equal(before.Drained, controls.Drained) {
				changed.Ring()
			}
			heard.Ring()
		}
		if stale.Wait(ctx, pause) != nil {
			return
		}
	}
}

// WatchRoster keeps Roster current until ctx ends. joined, if not nil, is called
// when a part appears, leaves, starts to drain or offers more or fewer services.
func (c *Conn) WatchRoster(ctx context.Context, joined func()) {
	listen(ctx, c, statusPrefix+">", func(subject string, s Status) {
		// A credential limits the subject, so the text must agree with it.
		if !strings.HasPrefix(subject, statusPrefix+string(s.Part)+".") || !strings.HasSuffix(subject, "."+s.Instance) {
			return
		}
		sender := strings.TrimSuffix(subject, s.Instance)
		c.roster.mu.Lock()
		before, known := c.roster.parts[s.Instance]
		if known && before.sender != sender {
			c.roster.mu.Unlock()
			return
		}
		if c.roster.parts == nil {
			c.roster.parts = map[string]heard{}
		}
		if c.roster.parts[s.Instance] = (heard{s, sender, time.Now()}); s.Gone {
			delete(c.roster.parts, s.Instance)
		}
		c.roster.mu.Unlock()
		if joined != nil && (!known || s.Gone || s.Draining != before.Draining || !slices.Equal(s.Offers, before.Offers)) {
			joined()
		}
	})
	tell(c, whoSubject, struct{}{})
}

// Roster gives the parts heard lately by a connection that has called WatchRoster.
func (c *Conn) Roster() Roster {
	c.roster.mu.Lock()
	defer c.roster.mu.Unlock()
	r := Roster{Clients: []Status{}, Schedulers: []Status{}, Modules: []Status{}}
	lists := map[Part]*[]Status{Client: &r.Clients, Scheduler: &r.Schedulers, Module: &r.Modules}
	for instance, part := range c.roster.parts {
		if time.Since(part.at) > silenceLimit {
			delete(c.roster.parts, instance)
			if c.roster.onSilence != nil && instance != c.instance {
				c.roster.onSilence(part.Status)
			}
		} else if list := lists[part.Part]; list != nil {
			*list = append(*list, part.Status)
		}
	}
	for _, list := range lists {
		slices.SortFunc(*list, func(a, b Status) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Instance, b.Instance))
		})
	}
	return r
}

// Absent reports whether a part is gone: we have been listening, and have not heard it.
func (c *Conn) Absent(instance string) bool {
	since := c.connectedAt.Load()
	if since == nil || time.Since(*since) < settleTime || !c.nc.IsConnected() {
		return false
	}
	c.roster.mu.Lock()
	defer c.roster.mu.Unlock()
	// If we do not hear ourselves, it is we who are frozen or cut off.
	return time.Since(c.roster.parts[c.instance].at) < 2*announceInterval &&
		time.Since(c.roster.parts[instance].at) > silenceLimit
}

// AskRoster gets the roster from the scheduler, for a command that cannot wait to hear every part.
func (c *Conn) AskRoster(ctx context.Context) (Roster, error) {
	return ask[Roster](ctx, c, rosterSubject)
}

func (c *Conn) serveRoster(ctx context.Context, seats map[string]int, log *slog.Logger) {
	c.roster.onSilence = func(s Status) {
		log.Warn("a part has gone silent: it has died, or cannot reach the scheduler", "kind", s.Part, "name", s.Name, "running", len(s.Running))
	}
	c.WatchRoster(ctx, nil)
	answer(ctx, c, rosterSubject, func() Roster {
		r := c.Roster()
		r.Seats = seats
		return r
	})
}
