package doctor

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/site"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

const slowPoll = 5 * time.Second

func (e *exam) checkClient() {
	c := e.client
	if c.PollingInterval >= slowPoll {
		e.add(c.Where("Service.PollingInterval").Warnf("Service.PollingInterval is a slow poll, which lets each request wait up to %g s before it starts: "+
			"remove the line to poll each second, at the cost of one small query", c.PollingInterval.Seconds()))
	}
	if _, err := c.Password(); err != nil {
		// The service may have the variable, though this shell does not.
		e.addAs(e.Offline && c.PasswordFile == "", []config.Problem{c.Where("Service.Tc.PasswordFile").Errorf("%v", err)})
	}
	if c.CAFile != "" && c.URL != "" && c.User != "" {
		if pool, err := soa.NewPool(c.Teamcenter()); err != nil {
			e.add(c.Where("Service.Tc.CAFile").Errorf("Service.Tc.CAFile: %v", err))
		} else {
			_ = pool.Close() // it never logged in
		}
	}
	if foreign := foreignTasks(c.StagingDir); len(foreign) > 0 {
		e.add(c.Where("Staging.Dir").Warnf("the staging folder %s holds %d task folders of Siemens' Dispatcher, such as %s. They are never touched, "+
			"but its clean-up may delete ours: set Staging.Dir to a folder of our own, or delete them if this is a copy", c.StagingDir, len(foreign), foreign[0]))
	}
}

func (e *exam) checkFolders(part *config.Part) {
	for key, dir := range map[string]string{"LogVolumeLocation": part.LogDir, "Staging.Dir": part.StagingDir} {
		for !exists(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		if probe, err := os.MkdirTemp(dir, ".doctor"); err == nil {
			_ = os.Remove(probe)
		} else {
			e.add(part.Where(key).Errorf("%s: this user cannot make folders in %s (%v): allow that, or set another", key, dir, errors.Unwrap(err)))
		}
	}
}

func (e *exam) checkIdentity() {
	at := config.Place{File: e.module.Root}
	if id, err := trust.Find(at.File); err == nil && id.Notice != "" {
		e.add(at.Warnf("%s", id.Notice))
	} else if err != nil && !errors.Is(err, trust.ErrNone) {
		e.add(at.Errorf("%v", err))
	}
}

func (e *exam) checkLaunchers() {
	for _, path := range site.ForeignLaunchers(e.module.Root) {
		e.add(config.Place{File: path}.Warnf("this launcher does not start tcdispatch: move it aside, and tcdispatch init writes one that does"))
	}
}

// checkScheduler asks the scheduler who is alive. Offline it does so only to learn whether a port in use is ours.
func (e *exam) checkScheduler(ctx context.Context) {
	parts := e.parts()
	var taken []string
	if e.hasScheduler {
		taken = e.takenPorts()
	}
	alone := e.hasScheduler && len(e.scheduler.Peers) == 0 && slices.Equal(parts[0].SchedulerAddrs, e.scheduler.SchedulerAddrs)
	at := parts[0].Where("Scheduler.URL")
	var err error
	switch {
	case e.Offline && taken != nil:
		err = e.askRoster(ctx, e.scheduler.SchedulerAddrs[:1])
	case !e.Offline && (!alone || taken != nil):
		err = e.askRoster(ctx, parts[0].SchedulerAddrs)
	}
	switch {
	case err != nil && taken != nil:
		// Offline, the settings may be meant for another machine.
		e.addAs(e.Offline, []config.Problem{e.scheduler.Where("Port").Errorf(
			"the port %s is in use, and not by this root's scheduler; Siemens' Dispatcher may still be running: stop it, or set another Port", taken[0])})
	case err != nil:
		e.add(at.Errorf("%v; check Scheduler.URL, and that the scheduler runs", err))
	case e.Offline:
	case e.roster == nil:
		e.Passed = append(e.Passed, "the scheduler's ports are free; it is not running, and starts with: tcdispatch run")
	default:
		e.Passed = append(e.Passed, "the scheduler answers at "+strings.Join(parts[0].SchedulerAddrs, ", "))
		for _, status := range slices.Concat(e.roster.Schedulers, e.roster.Modules, e.roster.Clients) {
			if status.Problem != "" {
				e.add(at.Warnf("the running %s %s reports: %s", status.Part, status.Name, status.Problem))
			}
		}
	}
	if listen := e.client.ConsoleListen; e.HasClient && listen != "off" && !e.Offline && (e.roster == nil || len(e.roster.Clients) == 0) {
		if err := tryListen(listen); err != nil {
			e.add(e.client.Where("Console.Listen").Warnf("the console cannot listen (%v): unless this root's client is running, set another Console.Listen", err))
		}
	}
	if e.Offline {
		e.roster = nil
	}
}

func (e *exam) takenPorts() (taken []string) {
	s := e.scheduler
	if net.ParseIP(s.Host) == nil && e.Offline { // a name would have to be looked up
		return nil
	}
	if err := tryListen(net.JoinHostPort(s.Host, "0")); err != nil {
		e.addAs(e.Offline, []config.Problem{s.Where("Host").Errorf("Host: the scheduler cannot listen on %s (%v): give an address of this machine", s.Host, err)})
		return nil
	}
	for port := s.Port; port <= s.Port+staging.PortOffset; port++ {
		addr := net.JoinHostPort(s.Host, strconv.Itoa(port))
		// The port between is a cluster's alone.
		if needed := port != s.Port+1 || len(s.Peers) > 0; needed && tryListen(addr) != nil {
			taken = append(taken, addr)
		}
	}
	return taken
}

func tryListen(addr string) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	return listener.Close()
}

func (e *exam) askRoster(ctx context.Context, addrs []string) error {
	id, err := trust.Find(e.module.Root)
	if err != nil {
		return err
	}
	conn, err := id.Connect(addrs)
	if err != nil {
		return err
	}
	defer conn.Close()
	var roster queue.Roster
	// A module's credential may connect, but not ask.
	if err = conn.Away(); err == nil && id.Part != queue.Module {
		roster, err = conn.AskRoster(ctx)
	}
	if err == nil {
		e.roster = &roster
	}
	return err
}
