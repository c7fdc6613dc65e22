package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/direct"
	"github.com/tcdispatch/tcdispatch/direct/pdfsplit"
	"github.com/tcdispatch/tcdispatch/indirect/meshpreview"
	"github.com/tcdispatch/tcdispatch/indirect/pdfstamp"
	"github.com/tcdispatch/tcdispatch/indirect/texttopdf"
	"github.com/tcdispatch/tcdispatch/indirect/thumbnail"
	"github.com/tcdispatch/tcdispatch/indirect/tozipfile"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/script"
)

// bundled holds the plugins that "serve NAME" offers.
var bundled = map[string]plugins.Plugin{
	"meshpreview": {Translator: plugins.TranslateFunc(meshpreview.Translate)},
	"pdfsplit":    {Translator: direct.New(pdfsplit.Translate)},
	"pdfstamp":    {Translator: plugins.TranslateFunc(pdfstamp.Translate)},
	"texttopdf":   {Translator: plugins.TranslateFunc(texttopdf.Translate)},
	"thumbnail":   {Translator: plugins.TranslateFunc(thumbnail.Translate)},
	"tozipfile":   {Translator: plugins.TranslateFunc(tozipfile.Translate)},
}

func bundledNames() []string { return slices.Sorted(maps.Keys(bundled)) }

func bundledPlugin(name string) (plugins.Plugin, error) {
	if name == script.Name {
		return script.Plugin, nil
	}
	plugin, ok := bundled[name]
	if !ok {
		return plugin, fmt.Errorf("no bundled plugin is named %q: give a binary's path, with a slash in it, or one of %s", name, strings.Join(bundledNames(), ", "))
	}
	return plugin, nil
}

// serveCommand is how a host starts a bundled plugin.
func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "serve NAME", Short: "Serve a bundled plugin", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			plugin, err := bundledPlugin(args[0])
			if err == nil {
				plugins.Serve(plugin)
			}
			return err
		},
	}
}
