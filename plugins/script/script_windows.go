package script

import (
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// adapt has a batch file run by the system's cmd.exe, and gives cmd's line for the log.
func (c *Command) adapt(cmd *exec.Cmd) (string, error) {
	// A name with no extension may turn out to be a batch file.
	if path, err := exec.LookPath(cmd.Path); err == nil {
		cmd.Path = path
	} else {
		cmd.Err = err
	}
	if cmd.Err != nil || !isBatch(cmd.Path) && programName(cmd.Path) != "cmd" {
		return mask.Line(windows.ComposeCommandLine(hideSecrets(cmd.Args))), nil
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return "", err
	}
	args := append([]string{cmd.Path}, cmd.Args[1:]...)
	cmd.Path = filepath.Join(system, "cmd.exe")
	line, err := batchLine(cmd.Path, args, c.literal)
	if err != nil {
		return "", err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: line}
	shown, err := batchLine(cmd.Path, hideSecrets(args), func(string) bool { return true })
	return mask.Line(shown), err
}

// literal reports whether an argument stands as it is in translator.xml.
func (c *Command) literal(arg string) bool {
	for _, o := range c.Options {
		if arg == o.String || arg == o.Value || arg == o.String+o.Value {
			return true
		}
	}
	return false
}
