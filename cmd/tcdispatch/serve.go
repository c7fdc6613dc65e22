package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/script"
)

// serveCommand is how a host starts a bundled plugin.
func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "serve NAME",
		Short:  "Serve a bundled plugin",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			plugin, ok := bundled[args[0]]
			if args[0] == script.Name {
				plugin = script.Plugin
			} else if !ok {
				return fmt.Errorf("no bundled plugin is named %q: give a binary's path, with a slash in it, or one of %s",
					args[0], strings.Join(slices.Sorted(maps.Keys(bundled)), ", "))
			}
			plugins.Serve(plugin)
			return nil
		},
	}
}
