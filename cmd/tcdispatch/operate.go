package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

func (a *app) pingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "ping [client] [scheduler] [module]", Short: "Say whether the parts are running and working",
		ValidArgs: partNames, Args: onlyParts,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.ping(cmd, args, *asJSON) }
	return cmd
}

func (a *app) ping(cmd *cobra.Command, args []string, asJSON bool) error {
	healths := gateway.Ping(cmd.Context(), a.root, a.parts(args))
	err := output(cmd, asJSON, healths, func(t *table) {
		for _, h := range healths {
			if h.Working {
				h.Problem = "working"
			}
			t.row(h.Part, h.Name, h.Problem)
		}
	})
	return errors.Join(gateway.Unhealthy(healths), err)
}

func (a *app) stopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "stop [client] [scheduler] [module]", Short: "Let this root's parts finish their work, and stop them",
		ValidArgs: partNames, Args: onlyParts,
	}
	name := cmd.Flags().String("name", "", "stop only the client or module of this `name`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		none := true
		err := gateway.Stop(cmd.Context(), a.root, a.parts(args), *name, func(s queue.Status) {
			none = false
			fmt.Fprintf(cmd.OutOrStdout(), "%s %s has stopped\n", s.Part, s.Name)
		})
		if none && err == nil {
			fmt.Fprintln(cmd.OutOrStdout(), "nothing to stop: no such part is running in this root")
		}
		return err
	}
	return cmd
}

// withScheduler makes a command's code out of one that needs the scheduler.
func (a *app) withScheduler(run func(*cobra.Command, []string, *queue.Conn) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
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
				fmt.Fprintln(cmd.OutOrStdout(), done, "all services")
				return nil
			}
			fmt.Fprintln(cmd.OutOrStdout(), done, service)
			roster, err := conn.AskRoster(cmd.Context())
			if _, offered := roster.Offers()[service]; err == nil && !offered {
				fmt.Fprintf(cmd.ErrOrStderr(), "note: no running module offers %s\n", service)
			}
			return nil
		}),
	}
}

func (a *app) drainCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "drain MODULE", Short: "Let a module finish its tasks and take no more", Args: cobra.ExactArgs(1)}
	undo := cmd.Flags().Bool("undo", false, "let it take tasks again")
	wait := cmd.Flags().Bool("wait", false, "return only when its tasks have ended")
	cmd.RunE = a.withScheduler(func(cmd *cobra.Command, args []string, conn *queue.Conn) error {
		ctx, name := cmd.Context(), args[0]
		find := func(busy bool) (bool, error) {
			roster, err := conn.AskRoster(ctx)
			return slices.ContainsFunc(roster.Modules, func(m queue.Status) bool {
				return m.Name == name && (!busy || !m.Draining || len(m.Running) > 0)
			}), err
		}
		if found, err := find(false); !found && !*undo {
			return errors.Join(err, fmt.Errorf("no running module is named %q: `tcdispatch status` lists them", name))
		}
		if err := conn.Drain(ctx, name, !*undo); err != nil {
			return err
		}
		if *undo {
			fmt.Fprintf(cmd.OutOrStdout(), "module %s takes tasks again\n", name)
			return nil
		}
		fmt.Fprintf(cmd.OutOrStdout(), "module %s takes no new tasks, until `tcdispatch drain --undo %[1]s`\n", name)
		for *wait {
			if busy, err := find(true); !busy {
				return err
			}
			time.Sleep(200 * time.Millisecond)
		}
		return nil
	})
	return cmd
}
