package main

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/site"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

func (a *app) inviteCommand() *cobra.Command {
	var (
		who      trust.Invitee
		out      string
		services []string
	)
	cmd := &cobra.Command{
		Use:   "invite module|client|scheduler --out FILE",
		Short: "Write the file that admits another machine",
		Long: "Write the file that admits another machine. Run this on the scheduler, and `tcdispatch join FILE` on the newcomer.\n" +
			"The file holds a private key: carry it as you would a password.",
		ValidArgs: []string{"module", "client", "scheduler"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
	}
	cmd.Flags().StringVar(&out, "out", "", "the new `file` to write")
	cmd.Flags().StringVar(&who.Name, "name", "", "the credential's `name`, for revoke (default: the part and a number)")
	cmd.Flags().StringSliceVar(&services, "service", nil, "limit a module to `PROVIDER/service`; may be repeated")
	cmd.Flags().StringSliceVar(&who.Addrs, "address", nil, "the scheduler's `host:port` as the newcomer reaches it (default: from its settings)")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if out == "" {
			return usageError{errors.New("--out must name the file to write")}
		}
		who.Part = queue.Part(args[0])
		for _, text := range services {
			service, err := request.ParseService(text)
			if err != nil {
				return usageError{err}
			}
			who.Services = append(who.Services, service)
		}
		if err := who.Check(); err != nil {
			return usageError{err}
		}
		settings, err := config.LoadScheduler(a.root)
		if err != nil {
			return err
		}
		entry, addrs, err := trust.Invite(settings, who, out)
		if err != nil {
			return err
		}
		if len(who.Addrs) == 0 && net.ParseIP(settings.Host).IsLoopback() {
			cmd.PrintErrf("The scheduler listens on %s, which only this machine can reach. For another, set Host in %s, restart, and invite again.\n",
				settings.Host, settings.Where("Host").File)
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), entry)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Invited %s to the scheduler at %s.\nOn the newcomer, run: tcdispatch join %s\nTo undo, run here: tcdispatch revoke %[1]s\n",
			entry.Name, strings.Join(addrs, ", "), out)
		return err
	}
	return cmd
}

func (a *app) joinCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "join FILE",
		Short: "Make this root a member of the installation that wrote an invitation",
		Args:  cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		joined, err := trust.Join(a.root, args[0])
		if err != nil {
			return err
		}
		var files []site.File
		if joined.Part == queue.Module && len(joined.Services) == 0 {
			if files, err = site.InitModule(a.root); err != nil {
				return err
			}
		}
		w := cmd.OutOrStdout()
		if *asJSON {
			return printJSON(w, joined)
		}
		fmt.Fprintf(w, "Joined installation %s as %s %s.\n", joined.Installation, joined.Part, joined.Name)
		for _, line := range joined.Added {
			fmt.Fprintf(w, "Added to %s: %s\n", joined.SettingsFile, line)
		}
		if len(files) > 0 && files[0].Written {
			fmt.Fprintf(w, "Wrote %s, which offers the bundled translators.\n", files[0].Path)
		}
		_, err = fmt.Fprintf(w, "Delete %s, which holds the key, then start with: tcdispatch run\n", args[0])
		return err
	}
	return cmd
}

func (a *app) revokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke NAME",
		Short: "Withdraw an invited machine's credential, and end its connections",
		Long:  "Withdraw an invited machine's credential, and end its connections. Run this on any node of the scheduler; NAME is what `invite` printed.",
		Args:  cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		entry, err := trust.Revoke(a.root, args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), entry)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Revoked %s.\n", entry.Name)
		return err
	}
	return cmd
}
