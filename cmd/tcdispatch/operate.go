package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

func (a *app) pingCommand() *cobra.Command {
	return &cobra.Command{
		Use: "ping [client] [scheduler] [module]", Short: "Say whether the parts are running and working",
		ValidArgs: partNames, Args: onlyParts, RunE: a.ping,
	}
}

func (a *app) ping(cmd *cobra.Command, args []string) error {
	healths := gateway.Ping(cmd.Context(), a.root, a.parts(args))
	err := output(cmd, healths, func(t *table) {
		for _, h := range healths {
			t.row(h.Part, h.Name, condition(h.Problem, h.Warning))
		}
	})
	return errors.Join(gateway.Unhealthy(healths), err)
}

func (a *app) stopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "stop [client] [scheduler] [module]", Short: "Let this root's parts finish their work, and stop them",
		ValidArgs: partNames, Args: onlyParts,
	}
	var name string
	nameFlag(cmd, &name, "stop only the client or module of this `name`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := config.CheckRoot(a.root); err != nil {
			return err
		}
		type part struct {
			Part queue.Part `json:"part"`
			Name string     `json:"name"`
		}
		stopped := []part{}
		err := gateway.Stop(cmd.Context(), a.root, a.parts(args), name, func(s queue.Status) { stopped = append(stopped, part{s.Part, s.Name}) })
		return errors.Join(err, output(cmd, stopped, func(t *table) {
			for _, s := range stopped {
				t.line("%s %s has stopped", s.Part, s.Name)
			}
			if len(stopped) == 0 && err == nil {
				t.line("nothing to stop: no such part is running in this root")
			}
		}))
	}
	return cmd
}

// withScheduler makes a command's code out of one that needs the scheduler.
func (a *app) withScheduler(run func(*cobra.Command, []string, *queue.Conn) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := config.CheckRoot(a.root); err != nil {
			return err
		}
		conn, err := gateway.Connect(a.root)
		if err != nil {
			return err
		}
		defer conn.Close()
		return run(cmd, args, conn)
	}
}

func (a *app) pauseCommand() *cobra.Command {
	return a.switchCommand("pause", "Claim and start nothing of a service, or of any; running tasks finish", "paused", true)
}

func (a *app) resumeCommand() *cobra.Command {
	return a.switchCommand("resume", "Undo pause, for a service or for all", "resumed", false)
}

func (a *app) switchCommand(name, short, done string, paused bool) *cobra.Command {
	var service request.Service
	return &cobra.Command{
		Use: name + " [PROVIDER/service]", Short: short,
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), func(_ *cobra.Command, args []string) (err error) {
			if len(args) == 1 {
				service, err = request.ParseService(args[0])
			}
			return err
		}),
		RunE: a.withScheduler(func(cmd *cobra.Command, args []string, conn *queue.Conn) error {
			if err := conn.Pause(cmd.Context(), service, paused); err != nil {
				return err
			}
			if len(args) == 0 {
				return printControls(cmd, conn, done+" all services")
			}
			roster, err := conn.AskRoster(cmd.Context())
			if _, offered := roster.Offers()[service]; err == nil && !offered {
				note(cmd, "note: no running module offers %s", service)
			}
			return printControls(cmd, conn, done+" "+service.String())
		}),
	}
}

// printControls says what was done or, as JSON, all that is now paused or drained.
func printControls(cmd *cobra.Command, conn *queue.Conn, done string) error {
	controls, err := conn.ReadControls(cmd.Context())
	if err != nil {
		return err
	}
	return output(cmd, controls, func(t *table) { t.row(done) })
}

func (a *app) drainCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "drain MODULE", Short: "Let a module finish its tasks and take no more", Args: cobra.ExactArgs(1)}
	undo := cmd.Flags().Bool("undo", false, "let it take tasks again")
	wait := cmd.Flags().Bool("wait", false, "return only when its tasks have ended")
	cmd.MarkFlagsMutuallyExclusive("undo", "wait")
	cmd.RunE = a.withScheduler(func(cmd *cobra.Command, args []string, conn *queue.Conn) error {
		ctx, name := cmd.Context(), args[0]
		named := func(m queue.Status) bool { return m.Name == name }
		busy := func(m queue.Status) bool { return named(m) && (!m.Draining || len(m.Running) > 0) }
		roster, err := conn.AskRoster(ctx)
		var controls queue.Controls
		if err == nil && *undo {
			controls, err = conn.ReadControls(ctx)
		}
		if err == nil && !slices.ContainsFunc(roster.Modules, named) && !slices.Contains(controls.Drained, name) {
			err = fmt.Errorf("no running module is named %q: `tcdispatch status` lists them", name)
		}
		if err == nil {
			err = conn.Drain(ctx, name, !*undo)
		}
		for err == nil && *wait && slices.ContainsFunc(roster.Modules, busy) {
			if err = pace.Sleep(ctx, 200*time.Millisecond); err == nil {
				roster, err = conn.AskRoster(ctx)
			}
		}
		if err != nil {
			return err
		} else if *undo {
			return printControls(cmd, conn, "module "+name+" takes tasks again")
		}
		return printControls(cmd, conn, fmt.Sprintf("module %s takes no new tasks, until `%s`", name, a.spell("drain --undo "+name)))
	})
	return cmd
}
