package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/console"
)

func (a *app) consoleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "console", Short: "Print a link that logs in to the web console", Args: cobra.NoArgs,
		Long: "Print a link that logs in to the web console. It works for an hour.\n" +
			"To end every login and token, delete DispatcherClient/conf/console.secret.",
	}
	name := cmd.Flags().String("name", "", "the console of the client of this `name` (default: the first that serves one)")
	token := cmd.Flags().Bool("token", false, "print instead a bearer token for the API, which works for a year")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := config.CheckRoot(a.root); err != nil {
			return err
		}
		var access struct {
			URL   string `json:"url"`
			Link  string `json:"link,omitempty"`
			Token string `json:"token,omitempty"`
		}
		if access.URL, err = gateway.ConsoleURL(a.root, *name); err != nil {
			return err
		}
		if *token {
			access.Token, err = console.Token(a.root)
		} else {
			access.Link, err = console.Link(a.root, access.URL)
		}
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			return printJSON(cmd, access)
		}
		// Not through a table, which would hide the token.
		_, err = fmt.Fprintln(cmd.OutOrStdout(), access.Link+access.Token)
		return err
	}
	return cmd
}
