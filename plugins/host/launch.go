package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// launch starts a program and opens its stream. What a failed one printed goes to output.
func (r *Runner) launch(ctx context.Context, prog program, output io.Writer) (*process, error) {
	cmd, err := r.command(prog)
	if err != nil {
		return nil, err
	}
	p := &process{child: newChild(cmd), program: prog}
	defer context.AfterFunc(ctx, p.kill)()
	var socketDir string
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  wire.Handshake,
		VersionedPlugins: wire.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		StartTimeout:     r.limits.handshake,
		Logger:           hclog.NewNullLogger(),
		SkipHostEnv:      true,
		// Any local user can reach a port. Elsewhere the socket is in a folder that only we can enter.
		AutoMTLS:         runtime.GOOS == "windows",
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketParent()},
		GRPCDialOptions:  []grpc.DialOption{grpc.WithStaticStreamWindowSize(wire.Window), grpc.WithStaticConnWindowSize(wire.Window)},
		RunnerFunc: func(_ hclog.Logger, handshake *exec.Cmd, dir string) (runner.Runner, error) {
			cmd.Env, socketDir = append(cmd.Env, handshake.Env...), dir
			return p.child, nil
		},
	})
	started := time.Now()
	defer time.AfterFunc(r.limits.handshake, p.kill).Stop()
	err = p.connect()
	// Nobody connects again, and so a crash leaves nothing behind.
	_ = os.RemoveAll(socketDir)
	switch {
	case err == nil:
		return p, nil
	case socketDir == "":
		return nil, fmt.Errorf("cannot start the plugin %s, for want of a temporary folder: %w", prog.plugin, err)
	case errors.Is(err, syscall.ETXTBSY):
		return nil, plugins.Later(time.Second, "the plugin "+prog.plugin+" is being written")
	case p.tree == nil:
		return nil, fmt.Errorf("cannot start the plugin %s (%w): it must be a program built for this machine, and executable", prog.plugin, err)
	}
	p.close(0)
	stdout, stderr := p.greeting.take(), p.stray.take()
	version := handshakeLine.FindStringSubmatch(stdout)
	switch {
	case version != nil && version[1] != strconv.Itoa(wire.Version):
		err = fmt.Errorf("speaks version %s of the plugin protocol, and this tcdispatch speaks version %d: rebuild the plugin with this release's SDK",
			version[1], wire.Version)
	case version != nil:
		err = fmt.Errorf("started, but cannot be reached: %w%s", err, lastWords(stderr))
	case stdout != "":
		_, _ = io.WriteString(output, stdout)
		err = fmt.Errorf("printed %.200q before its handshake: nothing may go to standard output before plugins.Serve, "+
			"and a program that is no plugin belongs in TransExecutable", mask.String(strings.TrimSpace(stdout)))
	case time.Since(started) >= r.limits.handshake:
		err = fmt.Errorf("did not call plugins.Serve within %v", r.limits.handshake)
	default:
		err = fmt.Errorf("ended (%v) before it called plugins.Serve%s", cmd.ProcessState, lastWords(stderr))
	}
	_, _ = io.WriteString(output, stderr)
	return nil, fmt.Errorf("the plugin %s %w", prog.plugin, err)
}

var handshakeLine = regexp.MustCompile(`^\d+\|(\d+)\|`)

func (p *process) connect() error {
	conn, err := p.client.Client()
	if err != nil {
		return err
	}
	service, err := conn.Dispense(wire.Name)
	if err == nil {
		p.stream, err = service.(wire.PluginClient).Work(p.doomed)
	}
	return err
}

// socketParent leaves room for a socket's path, which is limited to about 100 bytes. The plugin starts in another folder.
func socketParent() string {
	if dir := os.TempDir(); filepath.IsAbs(dir) && len(dir) <= 60 || runtime.GOOS == "windows" {
		return dir
	}
	return "/tmp"
}

var crashLine = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)

// lastWords picks the telling line from a dead plugin's output.
func lastWords(stderr string) string {
	line := crashLine.FindString(stderr)
	if line == "" {
		stderr = strings.TrimSpace(stderr)
		line = stderr[strings.LastIndexByte(stderr, '\n')+1:]
	}
	if line == "" {
		return ""
	}
	return fmt.Sprintf(": %.400s", mask.Line(line))
}
