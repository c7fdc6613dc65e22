package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"
)

// Backend is where parts run.
type Backend interface {
	// TestHost is the address at which parts reach the test's own listeners.
	TestHost() string
	// Host is the name or address by which other roots reach the root of that name.
	Host(root string) string
	// Launch starts tcdispatch in r, with its output going to log.
	Launch(r *Root, args []string, log *os.File) (Handle, error)
}

// Handle controls one tcdispatch. No method but Wait blocks for long, and none minds if it has ended.
type Handle interface {
	Kill()
	Terminate()
	Freeze()
	Thaw()
	Wait() (status int)
}

// Process is a `tcdispatch run`.
type Process struct {
	Handle
	Root *Root

	name, log string
	args      []string
	ended     chan struct{}
	status    int
}

// Start runs `tcdispatch run ARGS` in the root. It does not wait for the parts to be ready: see AwaitReady.
func (r *Root) Start(args ...string) *Process {
	s := r.site
	log, err := os.CreateTemp(s.Dir, "log")
	require.NoError(s.t, err)
	p := &Process{Root: r, name: r.Name + ": run " + strings.Join(args, " "), log: log.Name(), args: args, ended: make(chan struct{})}
	p.Handle, err = s.backend.Launch(r, append([]string{"run"}, args...), log)
	require.NoError(s.t, err)
	go func() {
		p.status = p.Handle.Wait()
		_ = log.Close()
		close(p.ended)
	}()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.processes = append(s.processes, p)
	return p
}

// AwaitReady waits until `tcdispatch ping ARGS` succeeds in the root.
func (r *Root) AwaitReady(args ...string) {
	r.site.t.Helper()
	r.site.Await(fmt.Sprint(r.Name, " to answer ping ", args), func() bool { return r.Run(append([]string{"ping"}, args...)...).Status == 0 })
}

// Kill is kill -9, and returns when the process is gone.
func (p *Process) Kill() {
	if !p.Ended() {
		p.Handle.Kill()
		<-p.ended
	}
}

// Stop sends SIGTERM, and gives the exit status.
func (p *Process) Stop() int {
	p.Root.site.t.Helper()
	p.Terminate()
	return p.Wait()
}

// Wait gives the exit status.
func (p *Process) Wait() int {
	p.Root.site.t.Helper()
	p.Root.site.Await(p.name+" to end", p.Ended)
	return p.status
}

// Ended reports whether the process is gone.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Restart kills the process if it still runs, and starts another like it.
func (p *Process) Restart() *Process {
	p.Kill()
	return p.Root.Start(p.args...)
}

// Log gives what the process has printed.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

const loopback = "127.0.0.1"

// local runs parts as processes of this machine. A freeze stops the part alone: its translators go on.
type local struct{ cmd *exec.Cmd }

func (local) TestHost() string   { return loopback }
func (local) Host(string) string { return loopback }

func (local) Launch(r *Root, args []string, log *os.File) (Handle, error) {
	cmd := r.Command(context.Background(), args...)
	cmd.Stdout, cmd.Stderr = log, log
	return local{cmd}, cmd.Start()
}

func (l local) Kill()      { _ = l.cmd.Process.Kill() }
func (l local) Terminate() { _ = l.cmd.Process.Signal(syscall.SIGTERM) }
func (l local) Freeze()    { _ = l.cmd.Process.Signal(freezeSignal) }
func (l local) Thaw()      { _ = l.cmd.Process.Signal(thawSignal) }

func (l local) Wait() int {
	_ = l.cmd.Wait() // the status tells
	return l.cmd.ProcessState.ExitCode()
}
