package gateway

import (
	"log/slog"
	"slices"
	"time"
)

const (
	// standsFor is longer than a restart of the scheduler, or than parts take that start together.
	standsFor = 2 * time.Second
	// maxCauses bounds the lines of one outage, whose causes may come round in turn, or differ only in a port.
	maxCauses = 10
)

// problemLog says when a part is working, and why it is not once that has lasted.
type problemLog struct {
	log    *slog.Logger
	worked bool
	since  time.Time
	told   []string
}

func (p *problemLog) note(problem string) {
	switch {
	case problem == "":
		if !p.worked || p.told != nil {
			p.log.Info("working")
		}
		*p = problemLog{log: p.log, worked: true}
	case p.since.IsZero():
		p.since = time.Now()
	case time.Since(p.since) >= standsFor && len(p.told) < maxCauses && !slices.Contains(p.told, problem):
		p.told = append(p.told, problem)
		p.log.Error("not working", "cause", problem)
	}
}
