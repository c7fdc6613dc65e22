package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/site"
)

func (a *app) initCommand() *cobra.Command {
	var options site.Options
	cmd := &cobra.Command{
		Use:   "init --tc-url URL",
		Short: "Write a working root with the bundled translators",
		Long:  "Write commented settings and Dispatcher's launchers into the root. A file that exists is never changed.",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().StringVar(&options.URL, "tc-url", "", "Teamcenter's `address`, such as http://host:7001/tc")
	cmd.Flags().StringVar(&options.User, "tc-user", site.DefaultUser, "the proxy `user`")
	cmd.Flags().StringVar(&options.PasswordFile, "password-file", "", "a `file` that holds the user's password as plain text")
	cmd.Flags().IntVar(&options.Port, "port", 0, "the scheduler's `port` (default 2001)")
	cmd.Flags().StringVar(&options.ConsoleListen, "console", "", "the console's `host:port`, or off (default 127.0.0.1:8080)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.URL == "" {
			return usageError{errors.New("--tc-url must give Teamcenter's address, such as http://host:7001/tc")}
		}
		if err := options.Check(); err != nil {
			return usageError{err}
		}
		files, err := site.Init(a.root, options)
		if err != nil {
			return err
		}
		return output(cmd, files, func(t *table) {
			for _, file := range files {
				t.row(map[bool]string{true: "wrote", false: "kept"}[file.Written], file.Path)
			}
			t.row()
			if !files[0].Written {
				t.line("The client's settings were there already, so the flags did not change them.")
			} else if options.PasswordFile == "" {
				t.line("Give the password in the variable %s, or in a file that Service.Tc.PasswordFile names.", config.PasswordVariable)
			}
			t.line("Next: %s, then %s", a.spell("doctor"), a.spell("run"))
		})
	}
	return cmd
}
