package main

import (
	"fmt"
	"log"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

// defaultPoll is the default of Service.PollingInterval.
const defaultPoll = time.Second

// system is something that serves the requests in a mock.
type system struct {
	name, title string
	// missing says why the system cannot run here. It is nil for tcdispatch.
	missing func() error
	// prepare sets the system up, to poll at that interval when idle. The function that it gives sets it to work.
	prepare func(r *rig, poll time.Duration) (start func())
}

var systems = []system{
	{name: "tcdispatch", title: "tcdispatch", prepare: prepareSingle},
	{name: "cluster", title: "tcdispatch, three scheduler nodes", prepare: prepareCluster},
	{name: "river", title: "River, plain calls", missing: riverMissing, prepare: prepareRiver("-plain")},
	{name: "river-batched", title: "River, our batching", missing: riverMissing, prepare: prepareRiver()},
	{name: "temporal", title: "Temporal, our batching", missing: temporalMissing, prepare: prepareTemporal},
}

// run calls use on a new rig. If that gives no figures, a row of t says why.
func (s system) run(t *table, mock tcmock.Options, use func(*rig)) {
	if s.missing != nil {
		if err := s.missing(); err != nil {
			t.add(s.title, "not run: "+err.Error())
			return
		}
	}
	log.Print("  ", s.name)
	if !withRig(mock, use) {
		t.add(s.title, "failed")
	}
}

func prepareSingle(r *rig, poll time.Duration) func() {
	root := r.found()
	setPoll(root, poll)
	return func() { root.Start() }
}

// prepareCluster gives three scheduler nodes, a client and a module a root each, so they share no drive.
func prepareCluster(r *rig, poll time.Duration) func() {
	nodes := []*harness.Root{r.Found("node1"), r.NewRoot("node2"), r.NewRoot("node3")}
	nodes[0].Set(config.SchedulerFile, fmt.Sprintf("Peers=%s,%s,%s", nodes[0].Addr(), nodes[1].Addr(), nodes[2].Addr()))
	for _, node := range nodes[1:] {
		node.Join(nodes[0], "scheduler")
	}
	for _, node := range nodes {
		node.Start("scheduler")
	}
	module := r.offer(nodes[0].Admit("worker", "module"), slots, service)
	client := r.offer(nodes[0].Admit("front", "client"), slots, service)
	setPoll(client, poll)
	module.Start("module")
	module.AwaitReady("module")
	return func() { client.Start("client") }
}

func setPoll(root *harness.Root, poll time.Duration) {
	if poll != defaultPoll {
		root.Set(config.ClientFile, fmt.Sprint("Service.PollingInterval=", poll.Seconds()))
	}
}
