package scheduler

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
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
