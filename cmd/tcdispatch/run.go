package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/indirect/basic"
)

var partNames = []string{string(queue.Client), string(queue.Scheduler), string(queue.Module)}

// parts gives the parts that a command line names or, if none, those that the root runs.
func (a *app) parts(args []string) []queue.Part {
	if len(args) == 0 {
		return gateway.DefaultParts(a.root)
	}
	parts := make([]queue.Part, len(args))
	for i, arg := range args {
		parts[i] = queue.Part(arg)
	}
	return parts
}

// onlyParts is cobra.OnlyValidArgs with the remedy.
func onlyParts(_ *cobra.Command, args []string) error {
	for _, arg := range args {
		if !slices.Contains(partNames, arg) {
			return fmt.Errorf("%q is not a part; the parts are %s", arg, strings.Join(partNames, ", "))
		}
	}
	return nil
}

func (a *app) runCommand() *cobra.Command {
	var options gateway.Options
	cmd := &cobra.Command{
		Use:   "run [client] [scheduler] [module]",
		Short: "Run the gateway in the foreground",
		Long: "Run the gateway in the foreground: all three parts, or those named. A joined root runs those that it joined as.\n" +
			"SIGTERM or Ctrl-C finishes the work in hand, then exits. A second one exits at once, and loses nothing.",
		ValidArgs: partNames,
		Args:      onlyParts,
	}
	nameFlag(cmd, &options.Name, "the client's or module's `name` (default: the machine's, made distinct)")
	cmd.Flags().StringVar(&options.Console, "console", "", "the console's `host:port`, or off (default: Console.Listen)")
	ping := cmd.Flags().Bool("ping", false, "do not run, but ping (also written -ping)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *ping {
			return a.ping(cmd, args)
		}
		options.Root, options.Parts, options.Basic, options.Terminal = a.root, a.parts(args), new(basic.Pair), cmd.ErrOrStderr()
		return gateway.Run(cmd.Context(), options)
	}
	return cmd
}

// dispatcherFlags reads the flag that Dispatcher spells with one dash.
func dispatcherFlags(args []string) []string {
	if i := slices.Index(args, "-ping"); i > 0 && slices.Contains(args[:i], "run") {
		return slices.Replace(slices.Clone(args), i, i+1, "--ping")
	}
	return args
}
