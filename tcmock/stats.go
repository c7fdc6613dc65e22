package tcmock

import (
	"maps"
	"sync"
)

// Stats counts what the server was asked since it started.
type Stats struct {
	// Calls counts SOA calls by operation, such as "loadObjects", refused ones too.
	Calls map[string]int `json:"calls"`
	// Inputs counts the inputs of the calls that reached a tcserver: what Options.ObjectLatency is charged for.
	Inputs map[string]int `json:"inputs"`
	// Transfers counts attempts by Upload, Download and Rollback.
	Transfers     map[string]int `json:"transfers"`
	Logins        int            `json:"logins"`
	RefusedLogins int            `json:"refusedLogins"`
	// Servers is the number of tcservers that have a session now.
	Servers int `json:"servers"`
	// Faults is the number of calls and transfers that a fault struck.
	Faults int `json:"faults"`
}

// Stats returns the current counts.
func (s *Server) Stats() Stats {
	var stats Stats
	s.counts.update(func(c *Stats) {
		stats = *c
		stats.Calls, stats.Inputs, stats.Transfers = maps.Clone(c.Calls), maps.Clone(c.Inputs), maps.Clone(c.Transfers)
	})
	stats.Servers = s.pool.size()
	_, stats.Faults = s.faults.current()
	return stats
}

type counters struct {
	mu    sync.Mutex
	stats Stats
}

func (c *counters) update(change func(*Stats)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.stats)
}
