package main

import "github.com/spf13/cobra"

func (a *app) pluginCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "plugin", Short: "Write, try and list translators"}
	cmd.AddCommand(
		pluginNewCommand(),
		a.pluginListCommand(),
		a.pluginRunCommand(),
	)
	return cmd
}
