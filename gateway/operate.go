package gateway

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// Session is a command's own login to Teamcenter. It works with every part stopped.
type Session struct {
	request.Store
	Settings *config.Client
	Files    fms.Mover
	pool     *soa.Pool
}

// Login gives a session as the root's proxy user. It logs in when first used.
func Login(root string) (*Session, error) {
	settings, err := config.LoadClient(root)
	if err != nil {
		return nil, err
	}
	login := settings.Teamcenter()
	login.Sessions = 1
	pool, err := openPool(login)
	if err != nil {
		return nil, err
	}
	return &Session{request.Store{TC: soa.New(pool)}, settings, fms.New(pool), pool}, nil
}

// Close logs out, which frees the tcserver.
func (s *Session) Close() { _ = s.pool.Close() }

func openPool(login soa.Config) (*soa.Pool, error) {
	read := login.Password
	login.Password = func() (string, error) {
		password, err := read()
		if password != login.User { // else the user's name would vanish from every log
			mask.Add(password)
		}
		return password, err
	}
	return soa.NewPool(login)
}

// Connect reaches the scheduler of a root's installation, for a command.
func Connect(root string) (*queue.Conn, error) {
	identity, err := trust.Find(root)
	if err != nil {
		return nil, err
	}
	if identity.Part == queue.Module {
		return nil, errors.New("this root holds only a module's credential: run the command on a client's or the scheduler's machine")
	}
	// Faults elsewhere in the settings must not keep an operator from the installation.
	settings, _ := config.LoadClient(root)
	addrs := settings.SchedulerAddrs
	if len(localParts(root, queue.Scheduler)) > 0 || !settings.Exists {
		settings, _ := config.LoadScheduler(root)
		addrs = settings.SchedulerAddrs
	}
	conn, err := identity.Connect(addrs)
	if err != nil {
		return nil, err
	}
	if err := conn.Away(); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// Health is the answer to a ping.
type Health struct {
	Part    queue.Part `json:"part"`
	Name    string     `json:"name,omitempty"`
	Working bool       `json:"working"`
	Problem string     `json:"problem,omitempty"`
}

// Unhealthy names the first part that is not working, or is nil.
func Unhealthy(healths []Health) error {
	if i := slices.IndexFunc(healths, func(h Health) bool { return !h.Working }); i >= 0 {
		return fmt.Errorf("%s: %s", healths[i].Part, healths[i].Problem)
	}
	return nil
}

// A script pings straight after `run &`, when the process may not even have taken its place in the root.
const (
	launchGrace = time.Second
	startGrace  = 3 * time.Second
)

// Ping says whether the root's parts of these kinds are working, and gives those that are just starting a moment.
// For a kind that does not run here it asks the scheduler.
func Ping(ctx context.Context, root string, kinds []queue.Part) []Health {
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		healths := pingOnce(ctx, root, kinds)
		if Unhealthy(healths) == nil || ctx.Err() != nil || !mayBeStarting(root, kinds, time.Since(began)) {
			return healths
		}
	}
}

func mayBeStarting(root string, kinds []queue.Part, waited time.Duration) bool {
	return waited < launchGrace+startGrace && slices.ContainsFunc(kinds, func(kind queue.Part) bool {
		parts := localParts(root, kind)
		return len(parts) == 0 && waited < launchGrace ||
			slices.ContainsFunc(parts, func(p localPart) bool { return time.Since(p.Started) < startGrace })
	})
}

func pingOnce(ctx context.Context, root string, kinds []queue.Part) []Health {
	var roster queue.Roster
	conn, away := Connect(root)
	if away == nil {
		defer conn.Close()
		if away = conn.Ready(ctx); away == nil {
			roster, away = conn.AskRoster(ctx)
		}
	}
	remote := map[queue.Part][]queue.Status{queue.Client: roster.Clients, queue.Scheduler: roster.Schedulers, queue.Module: roster.Modules}
	var all []Health
	for _, kind := range kinds {
		var found []queue.Status
		for _, p := range localParts(root, kind) {
			if kind == queue.Scheduler && away != nil {
				p.Problem = away.Error()
			}
			found = append(found, p.Status)
		}
		// The roster remembers for a few seconds a part of this root that was killed.
		if found == nil && !diedHere(root, kind) {
			found = remote[kind]
		}
		if len(found) == 0 {
			found = []queue.Status{{Problem: "not running"}}
		}
		for _, s := range found {
			all = append(all, Health{Part: kind, Name: s.Name, Working: s.Problem == "", Problem: s.Problem})
		}
	}
	return all
}

// Stop asks the root's parts of these kinds, and of this name if one is given, to drain, and waits for each in turn.
func Stop(ctx context.Context, root string, kinds []queue.Part, name string, stopped func(queue.Status)) error {
	for _, kind := range stopOrder {
		if !slices.Contains(kinds, kind) {
			continue
		}
		parts := slices.DeleteFunc(localParts(root, kind), func(p localPart) bool { return name != "" && p.Name != name })
		for _, p := range parts {
			if err := os.WriteFile(p.base+stopFile, nil, 0o640); err != nil {
				return fmt.Errorf("ask the %s to stop: %w", kind, err)
			}
		}
		for _, p := range parts {
			for p.running() {
				if pace.Sleep(ctx, 20*time.Millisecond) != nil {
					return fmt.Errorf("the %s %s is still draining", kind, p.Name)
				}
			}
			stopped(p.Status)
		}
	}
	return nil
}
