package doctor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

// checkScheduler asks the scheduler who is alive. Offline it does so only to learn whether a port in use is ours.
func (e *exam) checkScheduler(ctx context.Context) {
	part, taken := e.parts()[0], ""
	if e.hasScheduler {
		_, err := e.scheduler.Cluster()
		if problem, bad := errors.AsType[config.Problem](err); bad {
			e.add(problem)
			return
		}
		e.checkHost()
		taken = e.takenPort()
	}
	own := e.hasScheduler && slices.Equal(part.SchedulerAddrs, e.scheduler.SchedulerAddrs)
	var roster *queue.Roster
	var err error
	switch {
	case e.Offline && taken != "":
		_, err = e.askRoster(ctx, e.scheduler.SchedulerAddrs[:1])
	case !e.Offline && (!own || e.scheduler.Peers != nil || taken != ""):
		roster, err = e.askRoster(ctx, part.SchedulerAddrs)
	}
	switch e.roster = roster; {
	case err != nil && taken != "":
		// Offline, the settings may be meant for another machine.
		e.addAs(e.Offline, e.scheduler.Where("Port").Errorf(
			"the port %s is in use, and not by this root's scheduler; Siemens' Dispatcher may still be running: stop it, or set another Port", taken))
	case err != nil && own:
		e.add(e.scheduler.Where("Peers").Errorf("%v; check Peers, and that two of the three nodes run", err))
	case err != nil:
		e.add(part.Where("Scheduler.URL").Errorf("no running scheduler at this Scheduler.URL lets this root in: %v", err))
	case e.Offline:
	case roster == nil:
		e.Passed = append(e.Passed, "the scheduler is not running, and starts with: tcdispatch run")
	default:
		e.Passed = append(e.Passed, "the scheduler answers")
		e.checkFilesPort(ctx, part)
	}
}

// checkFilesPort looks for a firewall that passes the scheduler's port and not that of its staged files.
func (e *exam) checkFilesPort(ctx context.Context, part *config.Part) {
	var err error
	for _, addr := range part.SchedulerAddrs {
		host, text, _ := net.SplitHostPort(addr)
		port, _ := strconv.Atoi(text)
		var conn net.Conn
		if conn, err = (&net.Dialer{Timeout: 3 * time.Second}).DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port+staging.PortOffset))); err == nil {
			_ = conn.Close()
			return
		}
	}
	e.add(part.Where("Scheduler.URL").Warnf("the scheduler's port for files cannot be reached (%v), so tasks will wait unless all parts share Staging.Dir: "+
		"open it in the firewall", err))
}

// checkHost warns of a scheduler that listens on loopback, and is looked for elsewhere.
// A copy of Dispatcher's settings does that: they name the machine, and have no Host.
func (e *exam) checkHost() {
	loopback := func(host string) bool { return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback() }
	elsewhere := func(addr string) bool {
		host, _, _ := net.SplitHostPort(addr)
		return !loopback(host)
	}
	s := e.scheduler
	if !loopback(s.Host) {
		return
	}
	if slices.ContainsFunc(s.Peers, elsewhere) {
		e.add(s.Where("Peers").Warnf("the other nodes cannot reach this one, which listens on %s: set Host", s.Host))
	}
	for _, part := range e.parts() {
		if part.Sets("Scheduler.URL") && slices.ContainsFunc(part.SchedulerAddrs, elsewhere) {
			e.add(part.Where("Scheduler.URL").Warnf("Scheduler.URL does not reach this root's scheduler, which listens on %s: "+
				"if that is the one meant, remove the line, or set Host in %s", s.Host, s.Where("Host").File))
		}
	}
}

// takenPort gives the first of the scheduler's addresses on which something listens. It reports any other obstacle.
func (e *exam) takenPort() string {
	s := e.scheduler
	if net.ParseIP(s.Host) == nil && e.Offline { // a name would have to be looked up
		return ""
	}
	if err := tryListen(net.JoinHostPort(s.Host, "0")); err != nil {
		e.addAs(e.Offline, s.Where("Host").Errorf("Host: the scheduler cannot listen on %s (%v): give an address of this machine", s.Host, err))
		return ""
	}
	for port := s.Port; port <= s.Port+staging.PortOffset; port++ {
		if port == s.Port+1 && s.Peers == nil { // a cluster's alone
			continue
		}
		addr := net.JoinHostPort(s.Host, strconv.Itoa(port))
		if err := tryListen(addr); errors.Is(err, fs.ErrPermission) {
			e.addAs(e.Offline, s.Where("Port").Errorf("Port: this user may not listen on %s: set a Port above 1023", addr))
			return ""
		} else if err != nil {
			return addr
		}
	}
	return ""
}

// checkConsole tries the console's port, unless a client may be the one that holds it.
func (e *exam) checkConsole() {
	listen := e.client.ConsoleListen
	if !e.HasClient || listen == "off" || e.Offline || e.roster != nil && len(e.roster.Clients) > 0 {
		return
	}
	if err := tryListen(listen); err != nil {
		e.add(e.client.Where("Console.Listen").Warnf("the console cannot listen (%v), and a client would not start: "+
			"unless this root's client is running, set another Console.Listen, or off", err))
	}
}

// checkRunning passes on what the live parts complain of, unless our own login has met it too.
func (e *exam) checkRunning() {
	if e.roster == nil {
		return
	}
	for _, status := range slices.Concat(e.roster.Schedulers, e.roster.Modules, e.roster.Clients) {
		known := e.turnedAway && (status.Cause == queue.TeamcenterAway || status.Cause == queue.LoginRefused)
		if complaint := cmp.Or(status.Problem, status.Warning); complaint != "" && !known {
			e.add(config.Place{File: e.module.Root}.Warnf("the running %s %s reports: %s", status.Part, status.Name, complaint))
		}
	}
}

func tryListen(addr string) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	return listener.Close()
}

func (e *exam) askRoster(ctx context.Context, addrs []string) (*queue.Roster, error) {
	id, err := trust.Find(e.module.Root)
	if err != nil {
		return nil, err
	}
	conn, err := id.Connect(addrs)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	var roster queue.Roster
	// A module's credential may connect, but not ask.
	if err = conn.Away(); err == nil && id.Part != queue.Module {
		roster, err = conn.AskRoster(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &roster, nil
}
