package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/winservice"
	"github.com/tcdispatch/tcdispatch/indirect/basic"
)

func (a *app) serviceCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "service", Short: "Install or remove the Windows service", Hidden: runtime.GOOS != "windows"}
	name := cmd.PersistentFlags().String("name", "tcdispatch", "the service's `name`")
	cmd.AddCommand(a.serviceInstallCommand(name), &cobra.Command{
		Use:   "remove",
		Short: "Stop the service and remove it; the root stays",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return winservice.Remove(*name) },
	}, &cobra.Command{
		Use:    "run [client] [scheduler] [module]",
		Short:  "What the service manager runs",
		Hidden: true,
		Args:   onlyParts,
		RunE: func(_ *cobra.Command, args []string) error {
			return winservice.Run(*name, func(ctx context.Context) error {
				return gateway.Run(ctx, gateway.Options{Root: a.root, Parts: a.parts(args), Basic: new(basic.Pair), Terminal: io.Discard})
			})
		},
	})
	return cmd
}

func (a *app) serviceInstallCommand(name *string) *cobra.Command {
	cmd := &cobra.Command{
		Use:       "install [client] [scheduler] [module]",
		Short:     "Install a service that runs the root's parts, or those named",
		ValidArgs: partNames,
		Args:      onlyParts,
	}
	account := cmd.Flags().String("account", "", "an `account` that needs no password (default: NT SERVICE\\NAME)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		root, err := filepath.Abs(a.root)
		if err != nil {
			return err
		}
		service := winservice.Service{
			Name:    *name,
			Account: cmp.Or(*account, `NT SERVICE\`+*name),
			Args:    append([]string{"--root", root, "service", "run", "--name", *name}, args...),
		}
		if err := winservice.Install(service); err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Installed. Give the root to the service and to administrators alone, then start it:\n"+
			`  icacls "%s" /inheritance:r /grant:r "%s:(OI)(CI)M" "*S-1-5-32-544:(OI)(CI)F"`+"\n  sc.exe start \"%s\"\n", root, service.Account, *name)
		return err
	}
	return cmd
}
