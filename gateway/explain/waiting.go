package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
)

// unclaimed explains INITIAL. What is particular to the request comes first: it would still hold once the rest was cured.
func (in Installation) unclaimed(r request.Request) Explanation {
	if due := r.Due(); due.After(in.Now) {
		return because(Client, NotDue, "It is not due until %s, in %s.", due.Local().Format(time.DateTime), seconds(due.Sub(in.Now)))
	}
	refusal, claimed := in.refusal(r.Service)
	// A client in another root may take a service that this root's filter leaves out.
	if filter := in.Settings.Filter; !claimed || filter.Offers(r.Service) == nil {
		if err := filter.Admits(r.Service, r.Priority, r.Requester(in.Settings.User)); err != nil {
			return because(Client, Filtered, "%s", sentence(err.Error()))
		}
	}
	if e, down := in.outage(); down {
		return e
	}
	if refusal != "" && !claimed {
		return because(Client, BadSettings, "No client claims %s: %s", r.Service, sentence(refusal))
	}
	e := in.inLine(r.Service, func(h queue.Held) bool { return h.Priority >= r.Priority })
	if e.Place > 0 && in.Ahead != nil {
		e.Place += in.Ahead(r)
	} else {
		e.Place = 0
	}
	if e.Cause == Starting {
		e.Owner = Client
	}
	return e.withPlace()
}

// refusal gives a client's reason for not claiming a service, and whether any client does claim it.
func (in Installation) refusal(service request.Service) (why string, claimed bool) {
	for _, client := range in.Roster.Clients {
		for _, claim := range client.Claims {
			if claim.Service == service {
				why, claimed = cmp.Or(why, claim.Refusal), claimed || claim.Refusal == ""
			}
		}
	}
	return why, claimed
}

// inLine explains a wait for a module. before tells which of the queued tasks go first.
func (in Installation) inLine(service request.Service, before func(queue.Held) bool) Explanation {
	switch {
	case in.SchedulerAway != nil:
		return because(Scheduler, SchedulerAway, "%s", sentence(in.SchedulerAway.Error()))
	case in.Controls.AllPaused:
		return because(Scheduler, Paused, "All services are paused.")
	case in.Controls.IsPaused(service):
		return because(Scheduler, Paused, "The service %s is paused.", service).curedBy("Run `tcdispatch resume %s`.", service)
	}
	offers := in.Roster.Offers()
	offer, offered := offers[service]
	if !offered {
		return in.unoffered(service)
	}
	pool := offer.Licence
	seats, known := in.Roster.Seats[pool]
	rival := func(other request.Service) bool { return other == service }
	var e Explanation
	switch {
	case pool != "" && !known:
		return because(Scheduler, BadSettings, "The translator needs a seat of the licence pool %q, which the scheduler does not have.", pool).
			curedBy("Set Licence.%s in transscheduler.properties, and restart the scheduler.", pool)
	case pool != "" && in.seatsInUse(pool) >= seats:
		e = because(Scheduler, SeatsBusy, "Every seat of the licence pool %q is busy (%d of %[2]d).", pool, seats).
			curedBy("Wait or, if you have more licences, raise Licence.%s in transscheduler.properties and restart the scheduler.", pool)
		rival = func(other request.Service) bool { return offers[other].Licence == pool }
	case in.freeSlots(service) == 0:
		e = because(Scheduler, SlotsBusy, "Every slot that can run %s is busy (%d of %[2]d).", service, offer.Slots)
	default:
		e = because(Scheduler, Starting, "A module has a free slot for it.")
	}
	e.Place = 1 + count(in.Held, func(h queue.Held) bool { return h.Wait.Cause == queue.InQueue && rival(h.Service) && before(h) })
	return e
}

func (e Explanation) withPlace() Explanation {
	if e.Place > 0 {
		e.Reason += fmt.Sprintf(" It is number %d in line.", e.Place)
	}
	return e
}

func (in Installation) freeSlots(service request.Service) (free int) {
	for _, module := range in.Roster.Modules {
		if offer, ok := offerOf(module, service); ok && !module.Draining {
			running := in.tasksOf(module)
			own := count(running, func(t queue.RunningTask) bool { return t.Service == service })
			free += max(0, min(offer.Slots-own, module.Slots-len(running)))
		}
	}
	return free
}

func (in Installation) unoffered(service request.Service) Explanation {
	if len(in.Roster.Modules) == 0 {
		return because(Module, NoModule, "No module offers %s: none is running.", service)
	}
	for _, module := range in.Roster.Modules {
		if _, ok := offerOf(module, service); ok {
			e := because(Module, NoModule, "No module offers %s now: %s has it, but is draining.", service, module.Name).named(module.Name)
			if slices.Contains(in.Controls.Drained, module.Name) {
				e = e.curedBy("Run `tcdispatch drain %s --undo`, or start another module.", module.Name)
			}
			return e
		}
	}
	for other := range in.Roster.Offers() {
		if strings.EqualFold(other.String(), service.String()) {
			return because(Module, NoModule, "No module offers %s. One offers %s, and capitals matter.", service, other).
				curedBy("Cancel it, and create the request for %s.", other)
		}
	}
	return because(Module, NoModule, "No module offers %s.", service)
}

// claimed explains a request that a client says it holds.
func (in Installation) claimed(h queue.Held) Explanation {
	reason := sentence(h.Wait.Reason)
	switch h.Wait.Cause {
	case "":
		return in.moving(h)
	case queue.InQueue, queue.ModuleSilent:
		e := in.inLine(h.Service, func(other queue.Held) bool {
			return cmp.Or(cmp.Compare(h.Priority, other.Priority), other.Wait.Since.Compare(h.Wait.Since)) < 0
		})
		if h.Wait.Cause == queue.ModuleSilent && len(h.Attempts) > 0 && e.Cause != Paused && e.Cause != NoModule {
			return because(Module, ModuleSilent, "%s", reason).named(h.Attempts[len(h.Attempts)-1].Module)
		}
		return e.withPlace()
	case queue.TeamcenterAway:
		return teamcenterAway(h.Wait.Reason, false)
	case queue.LoginRefused:
		e := teamcenterAway(h.Wait.Reason, true)
		if owner, name := in.waiter(h); owner == Module {
			return e.curedBy("The login is the translator's own. On the module %s, correct the password file that its settings name; "+
				"if only the account was locked, unlock it and delete login-refused-*.json in that root."+goesOn, name)
		}
		return e
	case queue.SchedulerAway:
		if in.SchedulerAway != nil || in.holder(h).Cause == queue.SchedulerAway {
			return because(Scheduler, SchedulerAway, "%s", reason)
		}
		owner, name := in.waiter(h)
		return because(owner, SchedulerAway, "%s", reason).named(name).
			curedBy("The scheduler runs, so let the %s %s reach it: files go through its Port+%d, which `tcdispatch doctor` tests there."+goesOn, owner, name, staging.PortOffset)
	case queue.CheckedOut:
		return because(Teamcenter, CheckedOut, "%s", reason)
	case queue.OtherRequest:
		return because(Client, OtherRequest, "It is waiting for another request: %s.", h.Wait.Reason).named(h.Client)
	case queue.DiskFull:
		owner, name := in.waiter(h)
		return because(owner, DiskFull, "%s", reason).named(name)
	default:
		return because(Client, TryLater, "It will be tried again later: %s.", h.Wait.Reason).named(h.Client)
	}
}

// waiter tells who met the cause of a wait: the module that last had the task, unless the client has that trouble itself.
func (in Installation) waiter(h queue.Held) (Owner, string) {
	if h.State == request.Translating && len(h.Attempts) > 0 && in.holder(h).Cause != h.Wait.Cause {
		return Module, h.Attempts[len(h.Attempts)-1].Module
	}
	return Client, h.Client
}

// moving explains a held request that waits for nothing.
func (in Installation) moving(h queue.Held) Explanation {
	if h.State == request.Translating && len(h.Attempts) > 0 {
		return in.running(h.Attempts[len(h.Attempts)-1])
	}
	// A call that is still being retried is not yet a wait.
	if client := in.holder(h); client.Problem != "" && in.SchedulerAway == nil {
		return Trouble(client)
	}
	step := map[request.State]string{
		request.Preparing:   fmt.Sprintf("staging its inputs, which may take %s (Service.PrepareTimeout)", in.Settings.PrepareTimeout),
		request.Loading:     fmt.Sprintf("storing its results, which may take %s (Service.LoadTimeout)", in.Settings.LoadTimeout),
		request.Superseding: "creating its successors",
	}[h.State]
	return because(Client, Working, "The client %s is %s.", h.Client, cmp.Or(step, "handing it to a module")).named(h.Client)
}

func (in Installation) running(a queue.Attempt) Explanation {
	e := because(Module, Running, "The module %s has been running it for %s", a.Module, seconds(in.Now.Sub(a.Started))).named(a.Module)
	if e.Progress, e.Note = a.Progress, a.Note; a.Number > 1 {
		e.Reason += fmt.Sprintf(", as attempt %d", a.Number)
	}
	if a.Progress > 0 {
		e.Reason += fmt.Sprintf(", and is %.0f%% done", 100*a.Progress)
	}
	if a.Note != "" {
		e.Reason += fmt.Sprintf(" (%s)", a.Note)
	}
	if a.Timeout <= 0 {
		e.Reason += ". It has no watchdog."
		return e
	}
	e.Deadline = cmp.Or(a.Deadline, a.Started.Add(a.Timeout)) // the first report comes before the watchdog is set
	e.Reason += fmt.Sprintf(". The watchdog allows each try %s, of which %s is left.", a.Timeout, seconds(e.Deadline.Sub(in.Now)))
	return e
}

// unheld explains a request in progress that no client here holds.
func (in Installation) unheld(s Subject) Explanation {
	r, token := s.Request, s.Token
	switch {
	case r.State.Phase() == "":
		return because(Elsewhere, Foreign, "Its state is not one of Dispatcher's: another program set it, and tcdispatch leaves it alone.")
	case token.ID == "":
		return because(Elsewhere, Foreign, "It carries no claim of tcdispatch, so another dispatcher, such as Siemens' client, claimed it.")
	case token.Installation != in.ID:
		return because(Elsewhere, OtherInstallation, "The installation %s claimed it, with a lease of %s.", token.Installation, token.Lease).named(token.Installation)
	}
	if e, down := in.outage(); down {
		return e.curedBy("%s It carries on from %s.", e.Remedy, r.State)
	}
	if i := slices.IndexFunc(in.Roster.Clients, func(c queue.Status) bool { return c.Instance == token.Holder }); i >= 0 {
		name := in.Roster.Clients[i].Name
		return because(Client, Working, "The client %s claimed it, and has either just moved it on or just stopped: ask again in a moment.", name).named(name)
	}
	return because(Client, Orphaned, "The client that claimed it has stopped.")
}
