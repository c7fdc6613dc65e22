package scheduler

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
)

func TestALaneThatPassedItsTaskIsMadeAnew(t *testing.T) {
	t.Parallel()
	settings := newNode(t)
	start(t, settings)
	conn := connect(t, identity(t, settings.Root, queue.Client), settings.SchedulerAddrs...)
	eventually(t, func() error { return submit(t.Context(), conn, upper, "stuck") })
	js := dial(t, identity(t, settings.Root, queue.Client), settings)
	tasks, err := js.Stream(t.Context(), "TASKS")
	require.NoError(t, err)
	_, err = js.ResetConsumerToSequence(t.Context(), "TASKS", <-tasks.ConsumerNames(t.Context()).Name(), 1000)
	require.NoError(t, err)
	lane := queue.Lane{Service: upper}
	jobs, _ := conn.Take(t.Context(), lane, 1)
	require.Empty(t, jobs)

	eventually(t, func() error {
		err := conn.Unstick(t.Context(), queue.KeyOf(request.Request{UID: "stuck", Service: upper}, "stuck"), lane)
		if jobs, _ := conn.Take(t.Context(), lane, 1); len(jobs) == 0 {
			return errors.Join(errors.New("the task is not handed out"), err)
		}
		return nil
	})
}

func TestAModuleCannotPoseAsAnotherPart(t *testing.T) {
	t.Parallel()
	settings := newNode(t)
	start(t, settings)
	client := connect(t, identity(t, settings.Root, queue.Client), settings.SchedulerAddrs...)
	id := identity(t, settings.Root, queue.Module)
	eventually(t, client.Away)
	module := dial(t, id, settings)
	client.WatchRoster(t.Context(), nil)
	allowed, _ := queue.ModuleAllowed(id.Name, nil)
	subject := allowed[0][:len(allowed[0])-1]

	eventually(t, func() error {
		for _, part := range []queue.Part{queue.Client, queue.Module} {
			_ = module.Conn().Publish(subject+string(part), fmt.Appendf(nil, `{"part":%q,"instance":%[1]q}`, part))
		}
		if len(client.Roster().Modules) == 0 {
			return errors.New("the module has not been heard")
		}
		return nil
	})
	require.Empty(t, client.Roster().Clients)
}

func TestALostTaskRunsThoughItsReportOutlivedIt(t *testing.T) {
	t.Parallel()
	settings := newNode(t)
	start(t, settings)
	conn := connect(t, identity(t, settings.Root, queue.Client), settings.SchedulerAddrs...)
	key, lane := queue.KeyOf(request.Request{UID: "lost", Service: upper}, "lost"), queue.Lane{Service: upper}
	begin := func() error {
		jobs, err := conn.Take(t.Context(), lane, 1)
		if len(jobs) == 0 {
			return errors.Join(errors.New("the task is not handed out"), err)
		}
		return jobs[0].Begin(t.Context(), func(int) bool { return true })
	}
	work(t, conn, conn, upper)
	require.NoError(t, submit(t.Context(), conn, upper, "lost"))
	eventually(t, begin)

	js := dial(t, identity(t, settings.Root, queue.Client), settings)
	tasks, err := js.Stream(t.Context(), "TASKS")
	require.NoError(t, err)
	require.NoError(t, js.DeleteStream(t.Context(), "TASKS"))
	_, err = js.CreateStream(t.Context(), tasks.CachedInfo().Config)
	require.NoError(t, err)
	require.NoError(t, conn.Resubmit(t.Context(), key, queue.Task{ID: "lost", Lane: lane}))
	require.NoError(t, conn.Unstick(t.Context(), key, lane))
	eventually(t, begin)
}

func TestAResultIsStoredThoughItsTaskFillsAMessage(t *testing.T) {
	t.Parallel()
	settings := newNode(t)
	start(t, settings)
	conn := connect(t, identity(t, settings.Root, queue.Client), settings.SchedulerAddrs...)
	key, lane, large := queue.KeyOf(request.Request{UID: "big", Service: upper}, "big"), queue.Lane{Service: upper}, strings.Repeat("x", 5<<20)
	eventually(t, func() error { return conn.Ready(t.Context()) })
	eventually(t, func() error {
		return conn.Submit(t.Context(), key, queue.Task{ID: "big", Lane: lane, OriginDir: large})
	})
	var jobs []*queue.Job
	require.Eventually(t, func() bool { jobs, _ = conn.Take(t.Context(), lane, 1); return len(jobs) == 1 }, patience, time.Millisecond)

	require.NoError(t, jobs[0].Begin(t.Context(), nil))
	require.ErrorIs(t, jobs[0].Finish(t.Context(), queue.Result{Files: staging.Bundle{Task: large + large}}), queue.ErrTooLarge)
	eventually(t, func() error { return jobs[0].Finish(t.Context(), queue.Result{Files: staging.Bundle{Task: large}}) })
	report, err := conn.Report(t.Context(), key)
	require.NoError(t, err)
	require.Len(t, report.Result.Files.Task, len(large))
}

// The fixture is the store of a paused gateway with one task of ACME/upper queued, as format 1 first wrote it.
func TestAStoreInFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	settings := newNode(t)
	id := identity(t, settings.Root, queue.Client)
	stored, err := zip.OpenReader("testdata/store-1.zip")
	require.NoError(t, err)
	defer stored.Close()
	require.NoError(t, os.CopyFS(filepath.Join(settings.Root, "Scheduler", "store", id.Installation), stored))
	start(t, settings)
	conn := connect(t, id, settings.SchedulerAddrs...)
	work(t, conn, conn, lower)

	controls, err := conn.ReadControls(t.Context())
	require.NoError(t, err)
	require.True(t, controls.IsPaused(upper))
	jobs, err := conn.Take(t.Context(), queue.Lane{Service: upper, Priority: 2}, 10)
	require.NoError(t, err)
	require.Len(t, jobs, 1)
	task := jobs[0].Task
	require.Equal(t, map[string]string{"mode": "slow"}, task.Request.Args)
	require.Equal(t, "b.txt", path.Base(task.Plan.Runs[0].Input))
	require.Equal(t, task.Files.Claim, task.Basis.Claim.ID)
	require.NotEmpty(t, task.Basis.Fingerprint)
}
