package harness

import (
	"os/exec"
	"syscall"
)

const freezeSignal, thawSignal = syscall.SIGSTOP, syscall.SIGCONT

// dieWithTest leaves nothing running if the test is killed or times out.
func dieWithTest(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
