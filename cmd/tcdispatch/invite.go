package main

import (
	"errors"
	"net"
	"path/filepath"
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
			note(cmd, "The scheduler listens on %s, which only this machine can reach. For another, set Host in %s, restart, revoke %s, and invite again.",
				settings.Host, settings.Where("Host").File, entry.Name)
		}
		return output(cmd, entry, func(t *table) {
			t.line("Invited %s to the scheduler at %s.", entry.Name, strings.Join(addrs, ", "))
			t.line("On the newcomer, run: tcdispatch join %s", out)
			t.line("To undo, run here: %s", a.spell("revoke "+entry.Name))
		})
	}
	return cmd
}

func (a *app) joinCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "join FILE",
		Short: "Make this root a member of the installation that wrote an invitation",
		Args:  cobra.ExactArgs(1),
	}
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
		return output(cmd, joined, func(t *table) {
			t.line("Joined installation %s as %s %s.", joined.Installation, joined.Part, joined.Name)
			for _, line := range joined.Added {
				t.line("Added to %s: %s", joined.SettingsFile, line)
			}
			if len(files) > 0 && files[0].Written {
				t.line("Wrote %s, which offers the bundled translators.", filepath.Join(a.root, config.TranslatorsFile))
			}
			t.line("Delete %s, which holds the key, then start with: %s", args[0], a.spell("run"))
		})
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
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		entry, err := trust.Revoke(a.root, args[0])
		if err != nil {
			return err
		}
		return output(cmd, entry, func(t *table) { t.line("Revoked %s.", entry.Name) })
	}
	return cmd
}
