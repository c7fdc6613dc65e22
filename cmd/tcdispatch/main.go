// Command tcdispatch runs and operates a gateway that replaces Teamcenter Dispatcher.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release.
var version = "dev"

// app holds the flags that every command shares.
type app struct {
	root string
}

// usageError marks a mistake in the command line, which exits with status 2.
type usageError struct{ error }

func main() {
	// The first signal asks for an orderly end; the second has its usual effect.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func (a *app) command() *cobra.Command {
	root := &cobra.Command{
		Use:           "tcdispatch",
		Short:         "Run translators for Teamcenter's Dispatcher requests",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.root, "root", cmp.Or(os.Getenv("TCDISPATCH_ROOT"), "."),
		"the installation's `folder` (or TCDISPATCH_ROOT)")
	root.AddCommand(
		a.demoCommand(),
		a.runCommand(),
		a.requestCommand(),
		a.pingCommand(),
		a.statusCommand(),
		a.consoleCommand(),
		a.statsCommand(),
		a.pauseCommand(),
		a.resumeCommand(),
		a.drainCommand(),
		a.stopCommand(),
		a.initCommand(),
		a.doctorCommand(),
		a.historyCommand(),
		a.dispatcherUtilCommand(),
		a.pluginCommand(),
		serveCommand(),
		a.inviteCommand(),
		a.joinCommand(),
		a.revokeCommand(),
		a.serviceCommand(),
	)
	return root
}

// execute runs one command line and gives its exit status.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := new(app).command()
	root.SetArgs(dispatcherFlags(args))
	root.SetOut(stdout)
	root.SetErr(stderr)
	// Whatever cobra refuses before a command's own code starts is wrong usage.
	var started bool
	noteStart(root, &started)
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case !started || errors.As(err, new(usageError)):
		fmt.Fprintf(stderr, "tcdispatch: %s\nSee '%s --help'.\n", harmless(err), cmd.CommandPath())
		return 2
	default:
		fmt.Fprintf(stderr, "tcdispatch: %s\n", harmless(err))
		return 1
	}
}

func noteStart(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	} else if cmd.HasParent() && cmd.Run == nil {
		// Left alone, cobra answers an unknown subcommand with help and status 0.
		cmd.Args = cobra.NoArgs
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		noteStart(sub, started)
	}
}
