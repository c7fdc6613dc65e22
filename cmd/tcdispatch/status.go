package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show the installation's parts, services and licence seats", Args: cobra.NoArgs}
	cmd.RunE = a.withScheduler(func(cmd *cobra.Command, _ []string, conn *queue.Conn) error {
		identity, err := trust.Find(a.root)
		if err != nil {
			return err
		}
		in := explain.Installation{ID: identity.Installation}
		if in.Ask(cmd.Context(), conn); in.SchedulerAway != nil {
			return in.SchedulerAway
		}
		parts := in.Parts()
		return output(cmd, parts, func(t *table) { printStatus(t, parts) })
	})
	return cmd
}

func condition(problem, warning string) string {
	if problem == "" && warning != "" {
		return "working, but " + warning
	}
	return cmp.Or(problem, "working")
}

func printStatus(t *table, p explain.Parts) {
	t.row("PART", "NAME", "SINCE", "WORK", "CONDITION")
	for _, s := range slices.Concat(p.Clients, p.Schedulers, p.Modules) {
		work := ""
		switch s.Part {
		case queue.Client:
			work = fmt.Sprint(s.Held, " requests")
		case queue.Module:
			work = fmt.Sprintf("%d of %d slots", len(s.Running), s.Slots)
		}
		if s.Draining {
			s.Problem = cmp.Or(s.Problem, "draining")
		}
		t.row(s.Part, s.Name, s.Started, work, condition(s.Problem, s.Warning))
	}
	if len(p.Services) == 0 {
		t.section("No module that takes tasks offers a service.")
	} else {
		t.section("SERVICE", "SLOTS", "RUNNING", "UNCLAIMED", "CONDITION")
	}
	served := slices.ContainsFunc(p.Clients, func(c queue.Status) bool { return c.Problem == "" })
	for _, s := range p.Services {
		standing := cmp.Or(s.Refusal, "served")
		if s.Paused {
			standing = "paused"
		} else if !served {
			standing = "no client is working"
		}
		t.row(s.Service, s.Slots, s.Running, s.Unclaimed, standing)
	}
	if len(p.Pools) > 0 {
		t.section("LICENCE", "IN USE", "SEATS")
	}
	for _, pool := range p.Pools {
		t.row(pool.Name, pool.InUse, pool.Seats)
	}
	if p.Controls.AllPaused {
		t.section("All services are paused.")
	}
}
