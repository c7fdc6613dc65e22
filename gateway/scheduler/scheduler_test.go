package scheduler

import (
	"context"
	"crypto/tls"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

const patience = 90 * time.Second

var (
	upper = request.Service{Provider: "ACME", Name: "upper"}
	lower = request.Service{Provider: "ACME", Name: "lower"}
)

// freePort reserves a node's ports, below the ephemeral range, by holding the last of a block of eight.
func freePort(t *testing.T) int {
	for {
		port := 20000 + 8*rand.IntN(1500)
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port+7)); err == nil {
			t.Cleanup(func() { _ = listener.Close() })
			return port
		}
	}
}

func load(t *testing.T, root string) *config.Scheduler {
	settings, err := config.LoadScheduler(root)
	require.NoError(t, err)
	return settings
}

func newRoot(t *testing.T, properties string) *config.Scheduler {
	root := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(root, "Scheduler", "conf"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(root, config.SchedulerFile), []byte(properties), 0o644))
	return load(t, root)
}

func newNode(t *testing.T) *config.Scheduler { return newRoot(t, fmt.Sprint("Port=", freePort(t))) }

func open(t *testing.T, settings *config.Scheduler) *Node {
	node, err := New(settings, identity(t, settings.Root, queue.Scheduler), slog.New(slog.NewTextHandler(t.Output(), nil)))
	require.NoError(t, err)
	return node
}

func start(t *testing.T, settings *config.Scheduler) (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	node := open(t, settings)
	go func() { done <- node.Run(ctx) }()
	stop = sync.OnceValue(func() error { cancel(); return <-done })
	t.Cleanup(func() { _ = stop() })
	return stop
}

func admit(t *testing.T, founder *config.Scheduler, who trust.Invitee) (root string) {
	root = t.TempDir()
	letter := filepath.Join(root, "invitation")
	_, _, err := trust.Invite(founder, who, letter)
	require.NoError(t, err)
	_, err = trust.Join(root, letter)
	require.NoError(t, err)
	return root
}

func identity(t *testing.T, root string, part queue.Part) *trust.Identity {
	id, err := trust.Open(root, part)
	require.NoError(t, err)
	return id
}

func connect(t *testing.T, id *trust.Identity, addrs ...string) *queue.Conn {
	conn, err := id.Connect(addrs)
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// dial connects as id with none of queue's manners.
func dial(t *testing.T, id *trust.Identity, settings *config.Scheduler) jetstream.JetStream {
	nc, err := nats.Connect(settings.SchedulerAddrs[0], nats.Secure(id.TLS(trust.SchedulerOnly)), nats.CustomInboxPrefix(id.Inbox()),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	require.NoError(t, err)
	t.Cleanup(nc.Close)
	js, err := jetstream.New(nc)
	require.NoError(t, err)
	return js
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.NoError(c, try()) }, patience, 20*time.Millisecond)
}

func submit(ctx context.Context, conn *queue.Conn, service request.Service, id string) error {
	return conn.Submit(ctx, queue.KeyOf(request.Request{UID: id, Service: service}, id), queue.Task{ID: id, Lane: queue.Lane{Service: service}})
}

// work puts a task through the queue, as a client and a module would, and finishes any that are before it.
func work(t *testing.T, client, module *queue.Conn, service request.Service) {
	t.Helper()
	// The stream of tasks is made before that of reports, and a task taken in between would be left in the queue.
	eventually(t, func() error { return client.Ready(t.Context()) })
	eventually(t, func() error {
		id := queue.NewID()
		if err := submit(t.Context(), client, service, id); err != nil {
			return err
		}
		jobs, err := module.Take(t.Context(), queue.Lane{Service: service}, 100)
		for _, job := range jobs {
			if job.Begin(t.Context(), func(int) bool { return true }) == nil && job.Finish(t.Context(), queue.Result{}) == nil && job.ID == id {
				return nil
			}
		}
		return fmt.Errorf("the task did not come through: %w", err)
	})
}

func refused(t *testing.T, conn *queue.Conn, why string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.ErrorContains(c, conn.Away(), why) }, patience, 20*time.Millisecond)
}

func TestTasksOutliveARestart(t *testing.T) {
	t.Parallel()
	settings := newNode(t)
	stop := start(t, settings)
	client := connect(t, identity(t, settings.Root, queue.Client), settings.SchedulerAddrs...)
	eventually(t, func() error { return submit(t.Context(), client, upper, "kept") })
	assert.ErrorContains(t, open(t, settings).Run(t.Context()), "set another Port")
	require.NoError(t, stop())

	start(t, settings)
	eventually(t, func() error { return client.Ready(t.Context()) })
	keys, err := client.Keys(t.Context())
	require.NoError(t, err)
	assert.Len(t, keys, 1)
}

func TestADamagedStoreIsSurvived(t *testing.T) {
	t.Parallel()
	noise := func(data []byte) []byte {
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		return data
	}
	for name, damage := range map[string]func([]byte) []byte{
		"noise":     noise,
		"emptied":   func([]byte) []byte { return nil },
		"truncated": func(data []byte) []byte { return data[:len(data)/2] },
		"one spot":  func(data []byte) []byte { noise(data[len(data)/2:][:min(4, len(data)/2)]); return data },
	} {
		for _, files := range []string{"", ".blk", "index.db", "o.dat", "meta.inf"} {
			t.Run(name+" "+files, func(t *testing.T) {
				t.Parallel()
				settings := newNode(t)
				stop := start(t, settings)
				client := connect(t, identity(t, settings.Root, queue.Client), settings.SchedulerAddrs...)
				work(t, client, client, upper)
				for i := range 5 {
					eventually(t, func() error { return submit(t.Context(), client, upper, fmt.Sprint("queued", i)) })
				}
				require.NoError(t, stop())
				damaged := 0
				require.NoError(t, filepath.WalkDir(filepath.Join(settings.Root, "Scheduler", "store"), func(path string, entry fs.DirEntry, err error) error {
					if err != nil || entry.IsDir() || !strings.HasSuffix(path, files) {
						return err
					}
					damaged++
					data, _ := os.ReadFile(path)
					return os.WriteFile(path, damage(data), 0o600)
				}))
				require.NotZero(t, damaged)
				start(t, settings)
				work(t, client, client, upper)
				// Each earlier task has run by now, or is known to be gone: none is stuck.
				eventually(t, func() error {
					work(t, client, client, upper)
					if keys, err := client.Keys(t.Context()); err != nil || len(keys) > 0 {
						return fmt.Errorf("%d tasks are stuck: %w", len(keys), err)
					}
					return nil
				})
			})
		}
	}
}

func TestTheStoreIsDeletedUnderARunningNode(t *testing.T) {
	t.Parallel()
	settings := newNode(t)
	start(t, settings)
	client := connect(t, identity(t, settings.Root, queue.Client), settings.SchedulerAddrs...)
	work(t, client, client, upper)
	eventually(t, func() error { return os.RemoveAll(filepath.Join(settings.Root, "Scheduler", "store")) })
	work(t, client, client, lower)
}

func TestStrangersAreRefused(t *testing.T) {
	t.Parallel()
	settings := newNode(t)
	start(t, settings)
	client := connect(t, identity(t, settings.Root, queue.Client), settings.SchedulerAddrs...)
	eventually(t, func() error { return client.Ready(t.Context()) })

	foreign := identity(t, t.TempDir(), queue.Client)
	refused(t, connect(t, foreign, settings.SchedulerAddrs...), "tcdispatch invite")
	// These two would take any scheduler, so it is the scheduler that refuses.
	for _, config := range []*tls.Config{{InsecureSkipVerify: true}, {InsecureSkipVerify: true, Certificates: foreign.TLS(nil).Certificates}} {
		_, err := nats.Connect(settings.SchedulerAddrs[0], nats.Secure(config))
		assert.Error(t, err)
		area, err := staging.Open(t.TempDir(), foreign.Installation, config, settings.SchedulerAddrs)
		require.NoError(t, err)
		_, err = area.Fetch(t.Context(), staging.Bundle{Secret: "s", Files: []staging.File{{Path: "a", Size: 1}}}, 1)
		assert.ErrorIs(t, err, staging.ErrAway, "one that was let in would hear that the files are lost")
	}
}

func TestAModuleOnlyTakesAndReports(t *testing.T) {
	t.Parallel()
	settings := newNode(t)
	start(t, settings)
	client := connect(t, identity(t, settings.Root, queue.Client), settings.SchedulerAddrs...)
	limited := identity(t, admit(t, settings, trust.Invitee{Part: queue.Module, Services: []request.Service{upper}}), queue.Module)
	module := connect(t, limited, settings.SchedulerAddrs...)
	work(t, client, module, upper)
	require.NoError(t, submit(t.Context(), client, lower, "other"))

	var wg sync.WaitGroup // each refusal is a silence of three seconds
	wg.Go(func() { assert.Error(t, submit(t.Context(), module, upper, "own")) })
	wg.Go(func() { assert.Error(t, module.Pause(t.Context(), upper, true)) })
	wg.Go(func() {
		_, err := module.Take(t.Context(), queue.Lane{Service: lower}, 1)
		assert.Error(t, err)
	})
	wg.Go(func() {
		_, err := module.Report(t.Context(), queue.KeyOf(request.Request{Service: lower}, "other"))
		assert.Error(t, err)
	})
	wg.Wait()
	nc := dial(t, limited, settings).Conn()
	_, err := nc.SubscribeSync("_INBOX.>")
	require.NoError(t, err)
	require.NoError(t, nc.Flush())
	assert.ErrorContains(t, nc.LastError(), "Permissions Violation for Subscription")

	keys, err := client.Keys(t.Context())
	require.NoError(t, err)
	require.Len(t, keys, 1)
	assert.Equal(t, "other", keys[0].Claim())
}

func TestAStrangerIsToldAtOnceToJoin(t *testing.T) {
	t.Parallel()
	founder, stranger := newNode(t), newRoot(t, "")
	start(t, founder)
	eventually(t, connect(t, identity(t, founder.Root, queue.Client), founder.SchedulerAddrs...).Away)
	conn := connect(t, identity(t, stranger.Root, queue.Module), founder.SchedulerAddrs...)
	require.ErrorContains(t, conn.Away(), "tcdispatch invite")
}

func TestARevocationHoldsOnEveryNode(t *testing.T) {
	t.Parallel()
	ports := []int{freePort(t), freePort(t), freePort(t)}
	founder := newRoot(t, fmt.Sprintf("Port=%d\nPeers=127.0.0.1:%[1]d,127.0.0.1:%d,127.0.0.1:%d", ports[0], ports[1], ports[2]))
	second := load(t, admit(t, founder, trust.Invitee{Part: queue.Scheduler}))
	third := load(t, admit(t, founder, trust.Invitee{Part: queue.Scheduler}))
	id := identity(t, admit(t, founder, trust.Invitee{Part: queue.Module, Name: "cad1"}), queue.Module)
	start(t, founder)
	start(t, second)
	start(t, third)
	client := connect(t, identity(t, founder.Root, queue.Client), founder.Peers[0])
	var modules []*queue.Conn
	for _, addr := range founder.Peers {
		modules = append(modules, connect(t, id, addr))
		work(t, client, modules[len(modules)-1], upper)
	}

	eventually(t, func() error { _, err := trust.Revoke(second.Root, "cad1"); return err })
	for i, module := range modules {
		refused(t, module, "uthorization")
		area, err := id.Area(config.Part{StagingDir: t.TempDir(), SchedulerAddrs: founder.Peers[i : i+1]})
		require.NoError(t, err)
		_, err = area.Fetch(t.Context(), staging.Bundle{Secret: "s", Files: []staging.File{{Path: "a", Size: 1}}}, 1)
		assert.ErrorIs(t, err, staging.ErrAway)
	}

	_, err := trust.Revoke(founder.Root, "scheduler-2")
	require.NoError(t, err)
	eventually(t, func() error {
		roster, err := client.AskRoster(t.Context())
		if err != nil || len(roster.Schedulers) != 2 || !strings.Contains(roster.Schedulers[0].Warning, "next loss") {
			return fmt.Errorf("the nodes are %v: %w", roster.Schedulers, err)
		}
		return nil
	})
	work(t, client, client, upper)
}

func TestTwoNodesAreNoCluster(t *testing.T) {
	t.Parallel()
	for _, peers := range []string{"a:1", "127.0.0.1:2001,b:1", "a:1,b:1,c:1,d:1"} {
		_, err := New(newRoot(t, "Peers="+peers), new(trust.Identity), nil)
		assert.ErrorContains(t, err, "three different nodes")
	}
}

func TestAModuleCannotHaveTheServerWriteForIt(t *testing.T) {
	t.Parallel()
	settings := newNode(t)
	start(t, settings)
	client := connect(t, identity(t, settings.Root, queue.Client), settings.SchedulerAddrs...)
	eventually(t, func() error { return client.Pause(t.Context(), upper, true) })

	client.WatchRoster(t.Context(), nil)
	var shared atomic.Bool
	client.OnShared(t.Context(), queue.Records, func([]byte) { shared.Store(true) })
	client.OnShared(t.Context(), queue.Members, func([]byte) { shared.Store(true) })
	require.NoError(t, client.Ready(t.Context()))

	// The module stores a text of its own as a report, and asks for it to be read out on each subject.
	module := dial(t, identity(t, settings.Root, queue.Module), settings)
	_, err := module.Publish(t.Context(), "$JS.EVENT.tcdispatch.report.a.b", []byte(`{"part":"client","instance":"x"}`))
	require.NoError(t, err)
	const read = "$JS.API.DIRECT.GET.REPORTS.report.a.b"
	for _, prefix := range []string{"", "$JS.tcdispatch.", "$JS.EVENT.tcdispatch."} {
		for _, subject := range []string{"controls", "task.a.b.p0.c", "members.x", "records.1.x", "status.client.a.x"} {
			require.NoError(t, module.Conn().PublishRequest(read, prefix+subject, nil))
		}
	}
	_, err = module.Conn().Request(read, nil, patience) // answered after them
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	require.NoError(t, client.Drain(ctx, "m", true)) // and stored after them

	controls, err := client.ReadControls(t.Context())
	require.NoError(t, err)
	assert.True(t, controls.IsPaused(upper))
	keys, err := client.Keys(t.Context())
	require.NoError(t, err)
	assert.Empty(t, keys)
	assert.Empty(t, client.Roster().Clients)
	assert.False(t, shared.Load())
}
