//go:build peers

// Command temporal serves each request as a Temporal workflow of three activities.
package main

import (
	"context"
	"log"
	"log/slog"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/tcdispatch/tcdispatch/integration/bench/steps"
)

const (
	namespace = "bench"
	queue     = "requests"
	pollers   = 16
)

func serve(ctx workflow.Context, task steps.Task) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: steps.Timeout})
	for _, step := range []string{"Prepare", "Translate"} {
		if err := workflow.ExecuteActivity(ctx, step, task).Get(ctx, &task); err != nil {
			return err
		}
	}
	return workflow.ExecuteActivity(ctx, "Load", task).Get(ctx, nil)
}

func main() { log.Fatal(run(context.Background())) }

func run(ctx context.Context) error {
	s, err := steps.FromFlags()
	if err != nil {
		return err
	}
	c, err := client.NewLazyClient(client.Options{HostPort: s.Engine, Namespace: namespace, Logger: slog.Default()})
	if err != nil {
		return err
	}
	err = patiently(func() error {
		_, err := c.WorkflowService().RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
			Namespace: namespace, WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
		})
		return err
	})
	if err != nil {
		return err
	}
	w := worker.New(c, queue, worker.Options{
		MaxConcurrentActivityExecutionSize: 3 * steps.Workers, MaxConcurrentActivityTaskPollers: pollers, MaxConcurrentWorkflowTaskPollers: pollers,
	})
	w.RegisterWorkflow(serve)
	w.RegisterActivity(s.Prepare)
	w.RegisterActivity(s.Translate)
	w.RegisterActivity(s.Load)
	if err := w.Start(); err != nil {
		return err
	}
	return s.Poll(ctx, func(tasks []steps.Task) error {
		var starts errgroup.Group
		starts.SetLimit(pollers)
		for _, task := range tasks {
			starts.Go(func() error {
				// The server's parts learn of a new namespace one by one.
				return patiently(func() error {
					options := client.StartWorkflowOptions{ID: task.Request.UID, TaskQueue: queue, EnableEagerStart: true}
					_, err := c.ExecuteWorkflow(ctx, options, serve, task)
					return err
				})
			})
		}
		return starts.Wait()
	})
}

// patiently tries for a minute, while the server starts.
func patiently(try func() error) error {
	for start := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		if err := try(); err == nil || time.Since(start) > time.Minute {
			return err
		}
	}
}
