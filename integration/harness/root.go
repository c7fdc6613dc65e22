package harness

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
)

// Root is a root folder, and the machine that it is on.
type Root struct {
	Name, Dir string
	// Host and Port are its scheduler's, and Console is its client's host:port.
	Host    string
	Port    int
	Console string
	// Program is the tcdispatch that it runs.
	Program string
	// Temp is its processes' temporary folder, by which they are recognised.
	Temp string

	site *Site
}

// Output is how a command ended.
type Output struct {
	Stdout, Stderr string
	Status         int
}

// NewRoot gives an empty folder with ports of its own.
func (s *Site) NewRoot(name string) *Root {
	r := &Root{
		Name: name, Dir: filepath.Join(s.Dir, name), Temp: filepath.Join(s.Dir, name+".tmp"),
		Host: s.backend.Host(name), Port: FreePorts(s.t), Program: Program(s.t, "tcdispatch"), site: s,
	}
	r.Console = net.JoinHostPort(r.Host, strconv.Itoa(r.Port+4))
	require.NoError(s.t, os.Mkdir(r.Dir, 0o755))
	require.NoError(s.t, os.Mkdir(r.Temp, 0o755))
	s.listen(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roots = append(s.roots, r)
	return r
}

// Found makes the root of a new installation with `tcdispatch init`. It offers the bundled translators.
func (s *Site) Found(name string) *Root {
	r := s.NewRoot(name)
	r.init()
	r.Set(config.SchedulerFile, "Host="+r.Host, fmt.Sprint("Port=", r.Port))
	return r
}

func (r *Root) init() {
	r.Write("password", "dcproxy\n")
	r.Must("init", "--tc-url", r.site.TC.URL, "--password-file", r.Path("password"))
	console := r.Console
	if r.Host != loopback {
		console = "off"
	}
	r.Set(config.ClientFile, "Console.Listen="+console)
}

// Admit makes another root, which joins r's installation as part. flags go to `invite`.
// The credential is named after the root. A client's settings start as `init` writes them.
func (r *Root) Admit(name, part string, flags ...string) *Root {
	newcomer := r.site.NewRoot(name)
	if part == "client" {
		newcomer.init()
	}
	newcomer.Join(r, part, append([]string{"--name", name}, flags...)...)
	return newcomer
}

// Join has founder invite r as part, and joins.
func (r *Root) Join(founder *Root, part string, flags ...string) {
	letter := filepath.Join(r.Temp, part+".invitation")
	founder.Must(append([]string{"invite", part, "--out", letter}, flags...)...)
	r.Must("join", letter)
}

// Addr is the root's scheduler as host:port.
func (r *Root) Addr() string { return net.JoinHostPort(r.Host, strconv.Itoa(r.Port)) }

// Path gives the full path of a file in the root.
func (r *Root) Path(name string) string { return filepath.Join(r.Dir, name) }

// Write replaces a file in the root. One that starts with #! can be run.
func (r *Root) Write(name, content string) {
	mode := os.FileMode(0o600)
	if strings.HasPrefix(content, "#!") {
		mode = 0o700
	}
	require.NoError(r.site.t, os.MkdirAll(filepath.Dir(r.Path(name)), 0o755))
	require.NoError(r.site.t, os.WriteFile(r.Path(name), []byte(content), mode))
}

// Set puts KEY=VALUE lines in a properties file, such as config.ClientFile, in place of any with those keys.
func (r *Root) Set(file string, lines ...string) {
	old, _ := os.ReadFile(r.Path(file))
	text := "\n" + string(old)
	for _, line := range lines {
		key, _, _ := strings.Cut(line, "=")
		text = strings.ReplaceAll(text, "\n"+key+"=", "\n#"+key+"=") + "\n" + line + "\n"
	}
	r.Write(file, text[1:])
}

// Command gives a tcdispatch command line in this root, to run on the test's own machine.
func (r *Root) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.Program, append([]string{"--root", r.Dir}, args...)...)
	cmd.Dir, cmd.Env = r.Dir, append(os.Environ(), "TMPDIR="+r.Temp)
	dieWithTest(cmd)
	return cmd
}

// Run runs a command to its end.
func (r *Root) Run(args ...string) Output {
	r.site.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := r.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(r.site.t, cmd.Start())
	_ = cmd.Wait() // the status tells
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Must runs a command that has to succeed, and gives its standard output.
func (r *Root) Must(args ...string) string {
	r.site.t.Helper()
	out := r.Run(args...)
	require.Zero(r.site.t, out.Status, "tcdispatch %s\n%s%s", strings.Join(args, " "), out.Stdout, out.Stderr)
	return out.Stdout
}

// PIDs lists the live processes of the root: its parts, and all that they started.
func (r *Root) PIDs() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			environment, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ"))
			if bytes.Contains(environment, []byte("TMPDIR="+r.Temp)) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}
