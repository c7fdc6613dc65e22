//go:build !linux

package harness

import (
	"os/exec"
	"syscall"
)

// New skips the test on these systems, so this file only lets the package compile.
const freezeSignal, thawSignal = syscall.Signal(0), syscall.Signal(0)

func dieWithTest(*exec.Cmd) {}
