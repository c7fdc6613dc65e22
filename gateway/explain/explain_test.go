package explain

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// integration/console provokes the causes on real parts. These are the ones that last only a moment there, or need a full disk.

func TestTheRunbookHasEveryCause(t *testing.T) {
	runbook, err := os.ReadFile("../../docs/runbook.md")
	require.NoError(t, err)
	for cause := range causes {
		assert.Contains(t, string(runbook), "`"+string(cause)+"`")
	}
}

func TestBriefAndRareWaits(t *testing.T) {
	now, upper := time.Now(), request.Service{Provider: "ACME", Name: "upper"}
	ours := request.Token{Installation: "here", ID: "claim", Status: request.Status{Holder: "gone"}}
	attempt := queue.Attempt{Number: 2, Module: "m1", Started: now.Add(-100 * time.Second), Timeout: time.Minute, Deadline: now.Add(20 * time.Second), Progress: 0.4}
	holding := func(cause queue.Cause, reason string) []queue.Held {
		return []queue.Held{{Brief: request.Brief{UID: "uid", Service: upper, State: request.Translating}, Wait: queue.Wait{Cause: cause, Reason: reason}, Attempts: []queue.Attempt{attempt}}}
	}
	for _, c := range []struct {
		token request.Token
		held  []queue.Held
		cause Cause
		words string
	}{
		{ours, nil, Orphaned, "has stopped"},
		{request.Token{Installation: "there", ID: "claim", Lease: time.Minute}, nil, OtherInstallation, "there claimed it, with a lease of 1m0s"},
		{ours, holding("", ""), Running, "as attempt 2, and is 40% done. The watchdog allows each try 1m0s, of which 20s is left."},
		{ours, holding(queue.ModuleSilent, "module m1 has gone silent, and the task will move"), ModuleSilent, "Module m1"},
		{ours, holding(queue.LoginRefused, "the password of cadproxy is wrong"), LoginRefused, "cadproxy"},
		{ours, holding(queue.DiskFull, "a module's staging disk is full (m1)"), DiskFull, "(m1)"},
		{ours, holding(queue.TryLater, "no licence: -p=hunter2\n\x1b[2J"), TryLater, `no licence: -p=***\n\x1b[2J`},
	} {
		e := Request(Subject{Request: request.Request{UID: "uid", Service: upper, State: request.Translating}, Token: c.token}, Installation{
			ID: "here", Now: now, Settings: new(config.Client), Held: c.held,
			Roster: queue.Roster{
				Clients: []queue.Status{{Name: "c1", Instance: "alive"}},
				Modules: []queue.Status{{Name: "m2", Slots: 1, Offers: []queue.Offer{{Service: upper, Slots: 1}}}},
			},
		})
		assert.Equal(t, c.cause, e.Cause)
		assert.Contains(t, e.Reason, c.words)
	}
}

func TestAFailureIsKnownByItsFaultAndNotByItsWords(t *testing.T) {
	for fault, want := range map[string]Cause{"": Failed, "no-result": NoResult, "paused": Failed, "nonsense": Failed} {
		r := request.Request{State: request.Terminal, Args: map[string]string{request.FaultKey: fault}}
		assert.Equal(t, want, Request(Subject{r, request.Token{ID: "claim"}, `cannot read "the watchdog.prt"`}, Installation{}).Cause)
	}
}

func TestAClientsTroubleKeepsItsKind(t *testing.T) {
	for _, cause := range []queue.Cause{queue.SchedulerAway, queue.TeamcenterAway, queue.LoginRefused, queue.DiskFull} {
		assert.EqualValues(t, cause, Trouble(queue.Status{Cause: cause, Problem: "any words"}).Cause)
	}
}

func TestAWaitIsLaidAtTheRightDoor(t *testing.T) {
	for _, c := range []struct {
		wait, clients queue.Cause
		owner         Owner
		name, remedy  string
	}{
		{queue.LoginRefused, queue.LoginRefused, Teamcenter, "", "restart the client"},
		{queue.LoginRefused, "", Teamcenter, "", "the translator's own. On the module m1"},
		{queue.DiskFull, queue.DiskFull, Client, "c1", "Staging.Dir"},
		{queue.DiskFull, "", Module, "m1", "Staging.Dir"},
		{queue.SchedulerAway, queue.SchedulerAway, Scheduler, "", "run scheduler"},
		{queue.SchedulerAway, "", Module, "m1", "let the module m1 reach it: files go through its Port+2"},
	} {
		r := request.Request{UID: "uid", State: request.Translating}
		e := Request(Subject{Request: r}, Installation{
			Roster: queue.Roster{Clients: []queue.Status{{Name: "c1", Cause: c.clients}}},
			Held:   []queue.Held{{Brief: r.Brief(), Client: "c1", Wait: queue.Wait{Cause: c.wait}, Attempts: []queue.Attempt{{Module: "m1"}}}},
		})
		assert.Equal(t, []any{Cause(c.wait), c.owner, c.name}, []any{e.Cause, e.Owner, e.Name})
		assert.Contains(t, e.Remedy, c.remedy)
	}
}
