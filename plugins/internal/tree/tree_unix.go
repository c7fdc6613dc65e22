//go:build unix

package tree

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// markVariable is inherited by all of a tree, whatever becomes of the parents.
const markVariable = "TCDISPATCH_TREE"

// Tree is a process and all that it started.
type Tree struct {
	leader int
	mark   string
	// tether is a pipe that carries nothing. The host and the leader each hold both ends, so it closes
	// when both are dead, and neither is left to end the tree.
	tether []*os.File
}

// Start starts cmd as the root of a tree.
func Start(cmd *exec.Cmd) (*Tree, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	t := &Tree{mark: rand.Text(), tether: []*os.File{r, w}}
	cmd.Env, cmd.ExtraFiles = append(cmd.Environ(), markVariable+"="+t.mark), t.tether
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := StartBound(cmd); err != nil {
		return nil, errors.Join(err, r.Close(), w.Close())
	}
	t.leader = cmd.Process.Pid
	_ = t.tie() // a kernel that cannot do it loses only this last resort
	return t, nil
}

// Kill kills the tree while its root still holds it together.
func (t *Tree) Kill() { t.signal(syscall.SIGKILL) }

// End kills what is left of the tree, and returns when it is gone. Call it once, as soon as the root has exited.
func (t *Tree) End() {
	until(func() bool { return t.signal(syscall.SIGKILL) })
	for _, end := range t.tether {
		_ = end.Close()
	}
}

// Crowded is for Windows. Here the plugin itself can tell, by [HasChildren].
func (*Tree) Crowded() bool { return false }

func own() *Tree { return &Tree{leader: os.Getpid(), mark: os.Getenv(markVariable)} }

// HasChildren reports whether any child is left, running or not. It may reap one, so call it only between tasks.
func HasChildren() bool {
	_, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
	return !errors.Is(err, syscall.ECHILD)
}

// TerminateOthers asks the rest of this process's tree to end, which lets a program return its licence.
func TerminateOthers() bool { return own().signal(syscall.SIGTERM) }

// KillOthers kills the rest of this process's tree.
func KillOthers() { own().End() }
