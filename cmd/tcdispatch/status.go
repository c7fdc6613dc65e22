package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show the installation's parts, services and licence seats", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = a.withScheduler(func(cmd *cobra.Command, _ []string, conn *queue.Conn) error {
		roster, err := conn.AskRoster(cmd.Context())
		if err != nil {
			return err
		}
		controls, err := conn.ReadControls(cmd.Context())
		if err != nil {
			return err
		}
		status := struct {
			queue.Roster
			queue.Controls
		}{roster, controls}
		return output(cmd, *asJSON, status, func(t *table) {
			printParts(t, roster)
			printServices(t, roster, controls)
			if len(roster.Seats) > 0 {
				t.section("LICENCE", "IN USE", "SEATS")
			}
			for _, pool := range slices.Sorted(maps.Keys(roster.Seats)) {
				t.row(pool, roster.SeatsInUse(pool), roster.Seats[pool])
			}
		})
	})
	return cmd
}

func printParts(t *table, roster queue.Roster) {
	t.row("PART", "NAME", "SINCE", "WORK", "CONDITION")
	for _, s := range slices.Concat(roster.Clients, roster.Schedulers, roster.Modules) {
		work, condition := "", "working"
		switch s.Part {
		case queue.Client:
			work = fmt.Sprint(s.Held, " requests")
		case queue.Module:
			work = fmt.Sprintf("%d of %d slots", len(s.Running), s.Slots)
		}
		if s.Draining {
			condition = "draining"
		}
		t.row(s.Part, s.Name, s.Started, work, cmp.Or(s.Problem, condition))
	}
}

func printServices(t *table, roster queue.Roster, controls queue.Controls) {
	t.section("SERVICE", "SLOTS", "RUNNING", "UNCLAIMED", "CONDITION")
	offers := slices.SortedFunc(maps.Values(roster.Offers()), func(a, b queue.Offer) int { return cmp.Compare(a.Service.String(), b.Service.String()) })
	for _, offer := range offers {
		running, backlog, condition := 0, 0, "no client is running"
		for _, module := range roster.Modules {
			for _, task := range module.Running {
				if task.Service == offer.Service {
					running++
				}
			}
		}
		for _, client := range roster.Clients {
			for _, claim := range client.Claims {
				if claim.Service == offer.Service && condition != "claimed" {
					backlog, condition = claim.Backlog, cmp.Or(claim.Refusal, "claimed")
				}
			}
		}
		if controls.IsPaused(offer.Service) {
			condition = "paused"
		}
		t.row(offer.Service, offer.Slots, running, backlog, condition)
	}
}
