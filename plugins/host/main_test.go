package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-plugin"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
	"github.com/tcdispatch/tcdispatch/plugins/script"
)

// patience is far more than anything needs, so that a loaded machine fails no test.
const patience = time.Minute

// roles are what the test binary does instead of testing, by its last argument.
var roles = map[string]func(){
	"script":  func() { plugins.Serve(script.Plugin) },
	"sample":  func() { plugins.Serve(plugins.Plugin{Translator: closing{sample}}) },
	"steps":   func() { plugins.Serve(sampleSteps) },
	"empty":   func() { plugins.Serve(plugins.Plugin{}) },
	"chatty":  func() { fmt.Println("Welcome!"); plugins.Serve(plugins.Plugin{}) },
	"mute":    func() { time.Sleep(time.Hour) },
	"crasher": func() { panic("no licence file") },
	"future": func() {
		plugin.Serve(&plugin.ServeConfig{HandshakeConfig: wire.Handshake, GRPCServer: plugin.DefaultGRPCServer,
			VersionedPlugins: map[int]plugin.PluginSet{wire.Version + 1: wire.Plugins(wire.UnimplementedPluginServer{})[wire.Version]}})
	},
}

func TestMain(m *testing.M) {
	if role, ok := roles[os.Args[len(os.Args)-1]]; ok {
		role()
		return
	}
	if plugins.Hosted() { // named by its path, and so given no argument
		roles["sample"]()
		return
	}
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	_ = os.Setenv("TCDISPATCH_TC_PASSWORD", "canary-from-the-environment")
	_ = os.Setenv("SITE_LICENSE_TOKEN", "28000@licences")
	_ = os.Setenv("PLUGIN_MULTIPLEX_GRPC", "true") // as if a go-plugin host had started us
	os.Exit(m.Run())
}

// closing removes a file from the root when it is closed.
type closing struct{ plugins.TranslateFunc }

func (closing) Close() error { return os.Remove("unclosed") }

var (
	early      = log.New(os.Stderr, "", 0)
	realStdout = *os.Stdout
)

// sample does what its option "do" says.
func sample(ctx context.Context, task *plugins.Task) error {
	write := func(name, text string) error {
		return os.WriteFile(filepath.Join(task.ResultDir, name), []byte(text), 0o600)
	}
	switch do := task.Options["do"]; do {
	case "":
		return write("pid.txt", strconv.Itoa(os.Getpid()))
	case "idle":
		return nil
	case "tell":
		return write("told.txt", fmt.Sprint(task.Settings, " ", task.Options["path"]))
	case "whose":
		return os.WriteFile(filepath.Join(task.ResultDir, task.Request.TaskID+task.Basis.Fingerprint), nil, 0o600)
	case "talk":
		mask.Add("known-only-here")
		task.Log.Info("structured", "pages", 3)
		fmt.Fprintln(task.Output, "relayed known-only-here")
		fmt.Println("printed known-only-here")
		log.Print("logged")
		fmt.Fprint(os.Stderr, "unended \x1b[31m")
		task.Progress(1, "all\nof it")
		return errors.New("login with known-only-here\nforged line")
	case "aside":
		mask.Add("known-only-here")
		early.Print("early known-only-here")
		// More than a pipe holds, in one line, as a C library might.
		_, err := realStdout.WriteString(strings.Repeat("x", 1<<20))
		return errors.Join(err, write("env.txt", strings.Join(os.Environ(), "\n")))
	case "panic":
		panic("bad mesh")
	case "crash":
		go func() { panic("in the background") }()
		select {}
	case "exit":
		os.Exit(3)
	case "hang", "obey":
		task.Progress(1, strconv.Itoa(os.Getpid()))
		if do == "obey" {
			<-ctx.Done()
			return write("partial.txt", "")
		}
		select {}
	case "spawn":
		child := exec.Command("sleep", "600")
		return errors.Join(child.Start(), write("pid.txt", strconv.Itoa(child.Process.Pid)))
	}
	return sampleErrors[task.Options["do"]]
}

var sampleErrors = map[string]error{
	"nothing":     plugins.Nothing("already a PDF"),
	"later":       fmt.Errorf("ask the server: %w", plugins.Later(time.Minute, "no seat")),
	"split":       plugins.Split(plugins.Successor{Service: "v4", Primary: []soa.Ref{{UID: "a", Type: "Text"}}}),
	"away":        fmt.Errorf("upload: %w", soa.ErrLoginRefused),
	"checked out": fmt.Errorf("store: %w", datasets.ErrCheckedOut),
	"changed":     errors.Join(request.ErrNotOurs, datasets.ErrSourceChanged, datasets.ErrUndone),
	"not ours":    request.ErrNotOurs,
	"fail":        errors.New("bad input"),
}

func newRunner(t testing.TB, options ...Options) *Runner {
	r := NewRunner(append(options, Options{})[0])
	r.limits.handshake = patience
	t.Cleanup(r.Close)
	return r
}

// newJob runs a role with the given options, as keys and values in turn.
func newJob(t testing.TB, role string, options ...string) Job {
	dir := t.TempDir()
	args := map[string]string{}
	for i := 0; i < len(options); i += 2 {
		args[options[i]] = options[i+1]
	}
	return Job{
		Spec:    &Spec{Service: request.Service{Provider: "ACME", Name: role}, Plugin: role},
		Request: plugins.Request{TaskID: "T1", Args: args},
		Dir:     dir, ResultDir: filepath.Join(dir, "result"), Log: new(logBuffer),
	}
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(text []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(text)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func logOf(job Job) string { return job.Log.(*logBuffer).String() }

// succeed runs a job, and gives the content of its first result.
func succeed(t *testing.T, r *Runner, job Job) string {
	t.Helper()
	report := r.Run(t.Context(), job)
	require.Equal(t, outcome.Outcome{Kind: outcome.Done}, report.Outcome, logOf(job))
	if len(report.Results[0].Files) == 0 {
		return ""
	}
	text, err := os.ReadFile(filepath.Join(job.ResultDir, report.Results[0].Dir, report.Results[0].Files[0]))
	require.NoError(t, err)
	return strings.TrimSuffix(string(text), "\n")
}

// fail runs a job, and gives the reason why it failed.
func fail(t *testing.T, r *Runner, job Job) string {
	t.Helper()
	report := r.Run(t.Context(), job)
	require.Equal(t, outcome.Failed, report.Outcome.Kind, "%s\n%s", report.Outcome.Reason, logOf(job))
	require.Empty(t, report.Results)
	return report.Outcome.Reason
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, patience, 10*time.Millisecond, what)
}

// writeProgram keeps a parallel test's fork from inheriting the open file, which would make it "text file busy".
func writeProgram(t testing.TB, path string, content []byte) {
	syscall.ForkLock.Lock()
	defer syscall.ForkLock.Unlock()
	require.NoError(t, os.WriteFile(path, content, 0o700))
}
