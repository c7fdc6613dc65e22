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
			plugin, err := bundledPlugin(args[0])
			if err == nil {
				plugins.Serve(plugin)
			}
			return err
		},
	}
}

func bundledPlugin(name string) (plugins.Plugin, error) {
	if name == script.Name {
		return script.Plugin, nil
	}
	plugin, ok := bundled[name]
	if !ok {
		return plugin, fmt.Errorf("no bundled plugin is named %q: give a binary's path, with a slash in it, or one of %s",
			name, strings.Join(slices.Sorted(maps.Keys(bundled)), ", "))
	}
	return plugin, nil
}
