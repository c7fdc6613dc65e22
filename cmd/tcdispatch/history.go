package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/history"
)

func (a *app) historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history",
		Short: "Print the history log: a line for every state change",
		Args:  cobra.NoArgs,
	}
	age := cmd.Flags().Duration("since", 24*time.Hour, "how far back to go")
	asJSON := cmd.Flags().Bool("json", false, "print JSON, one object a line")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := config.LoadClient(a.root)
		if err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		objects := json.NewEncoder(out)
		var failures error
		for entry, err := range history.Read(client.LogDir, time.Now().Add(-*age)) {
			switch {
			case err != nil:
				failures = errors.Join(failures, err)
			case *asJSON:
				_ = objects.Encode(entry) // Flush gives the error
			default:
				fmt.Fprintln(out, entry)
			}
		}
		return errors.Join(failures, out.Flush())
	}
	return cmd
}
