package host

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/plugins/internal/tree"
)

// child is a plugin's operating-system process, as go-plugin's runner.Runner. go-plugin's own
// kills one process id, and sees no exit while a descendant holds the pipes.
type child struct {
	cmd  *exec.Cmd
	tree *tree.Tree
	// doomed ends when kill is called. exited is closed when the process has ended, and gone when its whole tree has.
	doomed       context.Context
	kill         context.CancelFunc
	exited, gone chan struct{}

	// The first line of standard output goes to go-plugin by handshake, and to greeting. The rest, and standard
	// error, are stray: a crash, or what a C library prints. go-plugin would stop reading at a line of 64 KiB.
	handshake       *io.PipeReader
	greeting, stray capture
}

func newChild(cmd *exec.Cmd) *child {
	c := &child{cmd: cmd, exited: make(chan struct{}), gone: make(chan struct{})}
	c.doomed, c.kill = context.WithCancel(context.Background())
	return c
}

func (c *child) Start(context.Context) error {
	outR, outW, outErr := os.Pipe()
	errR, errW, errErr := os.Pipe()
	defer outW.Close()
	defer errW.Close()
	closePipes := func() { _, _ = outR.Close(), errR.Close() }
	c.cmd.Stdout, c.cmd.Stderr = outW, errW
	err := errors.Join(outErr, errErr)
	if err == nil {
		c.tree, err = tree.Start(c.cmd)
	}
	if err != nil {
		closePipes()
		return err
	}
	var handshake *io.PipeWriter
	c.handshake, handshake = io.Pipe()
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = io.Copy(&c.stray, errR) })
	reading.Go(func() {
		stdout := bufio.NewReader(outR)
		first, _ := stdout.ReadSlice('\n')
		_, _ = io.MultiWriter(&c.greeting, handshake).Write(first)
		_ = handshake.Close()
		_, _ = io.Copy(&c.stray, stdout)
	})
	go func() {
		defer close(c.exited)
		_ = c.cmd.Wait() // the status is in ProcessState
	}()
	go func() {
		defer close(c.gone)
		select {
		case <-c.doomed.Done():
			c.tree.Kill()
			<-c.exited
		case <-c.exited:
		}
		c.tree.End()
		// The pipes end with the tree, unless a process got away.
		time.AfterFunc(2*time.Second, closePipes)
		reading.Wait()
	}()
	return nil
}

// end kills the tree unless it goes by itself in time, and returns when it is gone.
func (c *child) end(patience time.Duration) {
	if c.tree != nil {
		defer time.AfterFunc(patience, c.kill).Stop()
		<-c.gone
	}
}

func (c *child) ended() bool {
	select {
	case <-c.exited:
		return true
	default:
		return c.doomed.Err() != nil
	}
}

func (c *child) Wait(context.Context) error { <-c.gone; return nil }

// Kill is called after a failed handshake. It allows a moment, so that an exit shows its own status.
func (c *child) Kill(context.Context) error { c.end(200 * time.Millisecond); return nil }

func (c *child) Stdout() io.ReadCloser         { return c.handshake }
func (*child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (c *child) Name() string                  { return c.cmd.Path }
func (*child) Diagnose(context.Context) string { return "" }

func (c *child) ID() string {
	if c.tree == nil {
		return ""
	}
	return strconv.Itoa(c.cmd.Process.Pid)
}

func (*child) PluginToHost(network, addr string) (string, string, error) { return network, addr, nil }
func (*child) HostToPlugin(network, addr string) (string, string, error) { return network, addr, nil }

// capture keeps the start of what it is given: a crash names its cause first.
type capture struct {
	mu   sync.Mutex
	text []byte
}

func (c *capture) Write(text []byte) (int, error) {
	const limit = 32 << 10
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text = append(c.text, text[:min(len(text), limit-len(c.text))]...)
	return len(text), nil
}

// take empties c.
func (c *capture) take() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := string(c.text)
	c.text = nil
	return text
}
