//go:build unix

package script

import "os/exec"

// adapt gives cmd's line for the log. No shell reads the arguments, so they need no quoting.
func (*Command) adapt(cmd *exec.Cmd) (string, error) { return display(cmd.Args), nil }
