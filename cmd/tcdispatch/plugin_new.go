package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/plugins/scaffold"
)

func pluginNewCommand() *cobra.Command {
	var o scaffold.Options
	cmd := &cobra.Command{
		Use:   "new NAME --kind script|indirect|direct",
		Short: "Start a translator in ./NAME, with a test and its settings",
		Long: `Start a translator in ./NAME, with a test and its settings. The folder is also a root to try it in.

  script    a shell script; the client fetches and stores its files
  indirect  the same in Go
  direct    Go that logs in to Teamcenter, and fetches and stores by itself`,
		Example: "  tcdispatch plugin new upper --kind indirect --sdk ~/src/tcdispatch",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error {
			o.Name = args[0]
			return o.Check()
		}),
	}
	cmd.Flags().StringVar(&o.Kind, "kind", "", "the `kind`: script, indirect or direct")
	cmd.Flags().StringVar(&o.Provider, "provider", "ACME", "the provider's `name` in requests")
	cmd.Flags().StringVar(&o.SDK, "sdk", "", "the `folder` of a clone of tcdispatch, for the kinds in Go (default: the one around this program, or around here)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		files, err := scaffold.Write(".", o)
		if err != nil {
			return err
		}
		service := o.Provider + "/" + o.Name
		if wantsJSON(cmd) {
			return printJSON(cmd, struct {
				Dir     string   `json:"dir"`
				Service string   `json:"service"`
				Files   []string `json:"files"`
			}{o.Name, service, files})
		}
		fmt.Fprintf(cmd.OutOrStdout(), `Wrote the translator %[1]s in ./%[2]s. Test it, then translate a file through the mock Teamcenter:

  make -C %[2]s
  tcmock &
  tcdispatch --root %[2]s run &
  tcdispatch --root %[2]s request create %[1]s --file %[2]s/sample.txt --wait --out results
`, service, o.Name)
		return nil
	}
	return cmd
}
