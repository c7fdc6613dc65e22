package config

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Part is the settings that the client, the scheduler and the module each have. Paths are absolute.
type Part struct {
	Root       string
	StagingDir string
	LogDir     string
	LogLevel   slog.Level
	// SchedulerAddrs is the scheduler's nodes as host:port: Scheduler.URL, or else this root's own node and its peers.
	SchedulerAddrs []string
	Problems       []Problem

	keys *properties
}

// Where gives the place of a key, or the file that it belongs in if it is not set.
func (p *Part) Where(key string) Place { return p.keys.place(key) }

// Sets says whether the files give a key a value.
func (p *Part) Sets(key string) bool { return p.keys.byKey[key].value != "" }

func (p *properties) part() Part {
	part := Part{
		Root:           p.root,
		StagingDir:     p.path("Staging.Dir", p.inRoot("Stage")),
		LogDir:         p.path("LogVolumeLocation", p.inRoot("Logs")),
		LogLevel:       value(p, "LogLevel", slog.LevelInfo, parseLevel),
		SchedulerAddrs: value(p, "Scheduler.URL", nil, parseAddrs),
		keys:           p,
	}
	if part.SchedulerAddrs == nil {
		// The scheduler reports the faults in its own file.
		quiet := &loader{root: p.root, stamps: p.stamps}
		part.SchedulerAddrs = readNode(quiet.schedulerProperties()).addrs()
	}
	return part
}

func parseLevel(text string) (level slog.Level, err error) {
	if level.UnmarshalText([]byte(text)) != nil {
		err = fmt.Errorf("%q must be debug, info, warn or error", clip(text))
	}
	return level, err
}

// finish ends a reading of a part's keys.
func (p *Part) finish() error {
	p.keys.warnUnknown()
	p.Problems = p.keys.problems
	return p.keys.err()
}

const (
	defaultPort = 2001
	// MaxPort leaves room for the three ports after the scheduler's own.
	MaxPort = 65535 - 3
)

// Scheduler is the settings of transscheduler.properties.
type Scheduler struct {
	Part
	// Host and Port are where this node listens.
	Host string
	Port int
	// Peers is the nodes of a cluster, as host:port: all three, or the other two.
	Peers []string
	// Licences is the seats of each pool.
	Licences map[string]int
}

// LoadScheduler reads the scheduler's settings.
func LoadScheduler(root string) (*Scheduler, error) {
	p := newLoader(root).schedulerProperties()
	s := readNode(p)
	s.Part = p.part()
	s.Licences = map[string]int{}
	p.known["Licence.NAME"] = true
	for _, key := range p.order {
		if pool, ok := strings.CutPrefix(key, "Licence."); ok && pool != "" {
			s.Licences[pool] = value(p, key, 0, between(0, maxSlots))
		}
	}
	return s, s.finish()
}

// Cluster gives all three nodes, sorted, or none for a node that stands alone. The error is a Problem.
func (s *Scheduler) Cluster() ([]string, error) {
	nodes := slices.Clone(s.Peers)
	if len(nodes) == 2 {
		nodes = append(nodes, net.JoinHostPort(s.Host, strconv.Itoa(s.Port)))
	}
	slices.Sort(nodes)
	if nodes = slices.Compact(nodes); len(s.Peers) > 0 && len(nodes) != 3 {
		return nil, s.Where("Peers").Errorf("Peers must list three different nodes, since two cannot outlive the loss of one; for a single node, remove it")
	}
	return nodes, nil
}

func (l *loader) schedulerProperties() *properties {
	p := l.properties(l.inRoot(SchedulerFile))
	other := l.inRoot("Scheduler/conf/transcheduler.properties")
	if exists := p.addFile(p.file); p.addFile(other) && !exists {
		p.file = other
	}
	return p
}

func readNode(p *properties) *Scheduler {
	return &Scheduler{
		Host:  value(p, "Host", "127.0.0.1", parseHost),
		Port:  value(p, "Port", defaultPort, between(1, MaxPort)),
		Peers: value(p, "Peers", nil, parseAddrs),
	}
}

// addrs gives the nodes as a part on the same machine reaches them.
func (s *Scheduler) addrs() []string {
	host := s.Host
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	own := net.JoinHostPort(host, strconv.Itoa(s.Port))
	return append([]string{own}, slices.DeleteFunc(slices.Clone(s.Peers), func(peer string) bool { return peer == own })...)
}

func parseHost(text string) (string, error) {
	host := strings.Trim(text, "[]")
	if net.ParseIP(host) == nil && strings.ContainsAny(host, ":/, ") {
		return "", fmt.Errorf("%q must be one host name or IP address, with no port", clip(text))
	}
	return host, nil
}

// parseAddrs reads a list of host:port. Dispatcher writes rmi://host:2001, whose scheme means nothing here.
func parseAddrs(text string) ([]string, error) {
	var addrs []string
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		if _, rest, ok := strings.Cut(item, "://"); ok {
			item = rest
		}
		u, err := url.Parse("//" + item)
		if err != nil || u.Hostname() == "" {
			return nil, fmt.Errorf("%q must be of the form host:port", clip(item))
		}
		port := cmp.Or(u.Port(), strconv.Itoa(defaultPort))
		if _, err := between(1, 65535)(port); err != nil {
			return nil, fmt.Errorf("the port %w", err)
		}
		addrs = append(addrs, net.JoinHostPort(u.Hostname(), port))
	}
	return addrs, nil
}
