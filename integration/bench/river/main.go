//go:build peers

// Command river serves requests as three River jobs each, on PostgreSQL.
package main

import (
	"context"
	"log"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/tcdispatch/tcdispatch/integration/bench/steps"
)

// job is a step of a task. Each step has its own queue.
type job struct {
	Step string
	Task steps.Task
}

func (job) Kind() string                   { return "step" }
func (j job) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: j.Step} }

func main() { log.Fatal(run(context.Background())) }

func run(ctx context.Context) error {
	s, err := steps.FromFlags()
	if err != nil {
		return err
	}
	pool, err := pgxpool.New(ctx, s.Engine+"?sslmode=disable&pool_max_conns=40")
	if err != nil {
		return err
	}
	driver := riverpgxv5.New(pool)
	migrator, err := rivermigrate.New(driver, nil)
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}

	// Steps hand what they make to one writer, which inserts all that wait in one statement.
	next := make(chan job, 3*steps.Workers)
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, j *river.Job[job]) (err error) {
		after := job{Step: "load"}
		switch j.Args.Step {
		case "prepare":
			after.Step = "translate"
			after.Task, err = s.Prepare(ctx, j.Args.Task)
		case "translate":
			after.Task, err = s.Translate(ctx, j.Args.Task)
		default:
			return s.Load(ctx, j.Args.Task)
		}
		if err == nil {
			next <- after
		}
		return err
	}))
	queue := river.QueueConfig{MaxWorkers: steps.Workers}
	client, err := river.NewClient(driver, &river.Config{
		Queues:  map[string]river.QueueConfig{"prepare": queue, "translate": queue, "load": queue},
		Workers: workers, JobTimeout: steps.Timeout,
		// The defaults, 100 ms and 1 s, would be most of a request's time.
		FetchCooldown: time.Millisecond, FetchPollInterval: 20 * time.Millisecond,
	})
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	go func() {
		for first := range next {
			batch := []river.InsertManyParams{{Args: first}}
			for range len(next) {
				batch = append(batch, river.InsertManyParams{Args: <-next})
			}
			if _, err := client.InsertMany(ctx, batch); err != nil {
				log.Fatal(err)
			}
		}
	}()
	return s.Poll(ctx, func(tasks []steps.Task) error {
		batch := make([]river.InsertManyParams, len(tasks))
		for i, task := range tasks {
			batch[i].Args = job{"prepare", task}
		}
		_, err := client.InsertMany(ctx, batch)
		return err
	})
}
