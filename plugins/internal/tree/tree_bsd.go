//go:build unix && !linux

package tree

import (
	"os"
	"os/exec"
	"syscall"
)

// StartBound starts cmd. Only Linux can tie it to this process.
func StartBound(cmd *exec.Cmd) error { return cmd.Start() }

// Lead does nothing here.
func Lead() error { return nil }

func (*Tree) tie() error { return nil }

// signal reaches the whole group, so a plugin uses it only to die with the rest.
func (t *Tree) signal(sig syscall.Signal) bool {
	if t.leader == os.Getpid() && sig != syscall.SIGKILL {
		return false
	}
	return syscall.Kill(-t.leader, sig) == nil
}
