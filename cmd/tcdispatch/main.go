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
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// version is set by the linker in a release.
var version = "dev"

// app holds the flags that every command shares.
type app struct {
	root string
}

// usageError marks a mistake in the command line, which exits with status 2.
type usageError struct{ error }

// spell gives a command line for this root, as the user can type it.
func (a *app) spell(command string) string {
	if a.root == defaultRoot() {
		return "tcdispatch " + command
	}
	if strings.ContainsRune(a.root, ' ') {
		return `tcdispatch --root "` + a.root + `" ` + command
	}
	return "tcdispatch --root " + a.root + " " + command
}

func defaultRoot() string { return cmp.Or(os.Getenv("TCDISPATCH_ROOT"), ".") }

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
	root.PersistentFlags().StringVar(&a.root, "root", defaultRoot(), "the installation's `folder` (or TCDISPATCH_ROOT)")
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		if a.root == "" { // a script's unset variable
			return errors.New("--root must name a folder")
		}
		return nil
	}
	requests := &cobra.Command{Use: "request", Short: "Create, look at and change requests in Teamcenter"}
	requests.AddCommand(withJSON(
		a.createCommand(), a.listCommand(), a.showCommand(), a.explainCommand(), a.logsCommand(), a.waitCommand(),
		a.actionCommand(request.Cancel, "End requests, and stop their translators"),
		a.actionCommand(request.Resubmit, "Start final requests again"),
		a.actionCommand(request.Remove, "Mark live requests DELETE, and remove final ones from Teamcenter"),
	)...)
	plugin := &cobra.Command{Use: "plugin", Short: "Write, try and list translators"}
	plugin.AddCommand(withJSON(pluginNewCommand(), a.pluginListCommand(), a.pluginRunCommand())...)
	root.AddCommand(requests, plugin, demoCommand(), a.runCommand(), a.dispatcherUtilCommand(), a.serviceCommand(), serveCommand())
	root.AddCommand(withJSON(
		a.initCommand(), a.doctorCommand(), a.inviteCommand(), a.joinCommand(), a.revokeCommand(),
		a.pingCommand(), a.statusCommand(), a.consoleCommand(), a.statsCommand(), a.historyCommand(),
		a.pauseCommand(), a.resumeCommand(), a.drainCommand(), a.stopCommand(),
	)...)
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
		fmt.Fprintf(stderr, "tcdispatch: %s\nUsage: %s\nSee '%s --help'.\n", harmless(err), cmd.UseLine(), cmd.CommandPath())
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
