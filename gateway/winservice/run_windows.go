package winservice

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
)

// Run calls run on behalf of the service manager, and ends its context when the service is to stop.
// A service has no terminal, so run's error goes to the Application event log too.
func Run(name string, run func(context.Context) error) error {
	h := &handler{name: name, run: run}
	if err := svc.Run(name, h); err != nil {
		return fmt.Errorf("only the service manager can run this command: %w", err)
	}
	return h.err
}

type handler struct {
	name string
	run  func(context.Context) error
	err  error
}

func (h *handler) Execute(_ []string, requests <-chan svc.ChangeRequest, statuses chan<- svc.Status) (ownCode bool, code uint32) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	done := make(chan error, 1)
	go func() { done <- h.run(ctx) }()

	// Windows takes a stopping service for hung unless its checkpoint rises within the hint.
	const beat = 2 * time.Second
	var draining <-chan time.Time
	status := svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptPreShutdown}
	for {
		statuses <- status
		select {
		case request := <-requests:
			if request.Cmd == svc.Stop || request.Cmd == svc.PreShutdown {
				stop()
				status, draining = svc.Status{State: svc.StopPending, WaitHint: uint32((5 * beat).Milliseconds())}, time.Tick(beat)
			}
		case <-draining:
			status.CheckPoint++
		case err := <-done:
			if err == nil {
				return false, 0
			}
			h.err = errors.Join(err, h.report(err))
			return true, 1
		}
	}
}

func (h *handler) report(failure error) error {
	log, err := eventlog.Open(h.name)
	if err != nil {
		return err
	}
	return errors.Join(log.Error(1, failure.Error()), log.Close())
}
