package main

import (
	"net"
	"os"
	"os/exec"
	"syscall"
)

// finish runs a program that must succeed.
func (r *rig) finish(cmd *exec.Cmd) {
	if output, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%s: %v\n%s", cmd.Path, err, output)
	}
}

// spawn starts a program that ends with the run, and shows the end of its output if the run fails.
func (r *rig) spawn(cmd *exec.Cmd) {
	output, err := os.CreateTemp(r.Dir, "log")
	r.must(err)
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	r.must(cmd.Start())
	r.Cleanup(func() {
		if text, _ := os.ReadFile(output.Name()); r.failed {
			r.Logf("--- %s\n%s", cmd.Path, text[max(0, len(text)-3000):])
		}
		_ = cmd.Process.Signal(quit)
		_ = cmd.Wait()
	})
}

// quit ends a Go program at once, and has PostgreSQL free its shared memory first.
const quit = syscall.SIGQUIT

func (r *rig) awaitListener(address string) {
	r.Await("a listener at "+address, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}
