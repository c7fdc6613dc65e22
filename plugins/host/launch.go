package host

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// program says which processes can stand in for each other.
type program struct {
	plugin, checksum string
	// settingsFile keeps one translator's settings out of the memory of another's process.
	settingsFile string
}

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
	if err == nil {
		return p, nil
	}
	if p.tree == nil {
		return nil, fmt.Errorf("cannot start the plugin %s (%w): it must be a program built for this machine, and executable", prog.plugin, err)
	}
	p.close(0)
	stdout, stderr := p.stdout.take(), p.stderr.take()
	version := handshakeLine.FindStringSubmatch(stdout)
	switch {
	case version != nil && version[1] != strconv.Itoa(wire.Version):
		err = fmt.Errorf("speaks version %s of the plugin protocol, and this tcdispatch speaks version %d: rebuild the plugin with this release's SDK",
			version[1], wire.Version)
	case version != nil:
		err = fmt.Errorf("started, but cannot be reached: %w%s", err, lastWords(stderr))
	case stdout != "":
		_, _ = io.WriteString(output, stdout)
		first, _, _ := strings.Cut(stdout, "\n")
		err = fmt.Errorf("printed %.200q before its handshake: nothing may go to standard output before plugins.Serve, "+
			"and a program that is no plugin belongs in TransExecutable", mask.String(first))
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

// CommandLine gives the program and arguments that start a plugin.
func CommandLine(plugin string) []string {
	if !Bundled(plugin) {
		return []string{plugin}
	}
	self, err := os.Executable()
	if err != nil {
		self = os.Args[0]
	}
	return []string{self, "serve", plugin}
}

func (r *Runner) command(prog program) (*exec.Cmd, error) {
	args := CommandLine(prog.plugin)
	if !Bundled(prog.plugin) {
		args = append(args, r.options.Args...)
	}
	if err := verify(args[0], prog.checksum); err != nil {
		return nil, err
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = r.options.Root
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), withheld), r.options.Env...)
	return cmd, nil
}

// withheld picks our own secrets out of the environment. The rest is the site's, and translators need it.
func withheld(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return strings.HasPrefix(strings.ToUpper(name), "TCDISPATCH_") && mask.SecretKey(name) || wire.HandshakeVariable(entry)
}

func verify(path, checksum string) error {
	if checksum == "" {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(sum, checksum) {
		return fmt.Errorf("the plugin %s has the checksum %s, not the pinned %s: if it was replaced on purpose, change its sha256 attribute",
			path, sum, checksum)
	}
	return nil
}

// identify gives what tells a plugin's file from its replacement. A bundled plugin has none.
func identify(prog program) (os.FileInfo, error) {
	if Bundled(prog.plugin) {
		return nil, nil
	}
	info, err := os.Stat(prog.plugin)
	if errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("the plugin %s is missing: build it, or correct its path in the settings", prog.plugin)
	}
	return info, err
}

func sameFile(a, b os.FileInfo) bool {
	return a == nil || a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && os.SameFile(a, b)
}

// socketParent leaves room for a socket's path, which is limited to about 100 bytes.
func socketParent() string {
	if dir := os.TempDir(); len(dir) <= 60 || runtime.GOOS == "windows" {
		return dir
	}
	return "/tmp"
}

var crashLine = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)

// lastWords picks the telling line from a dead plugin's standard error.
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
