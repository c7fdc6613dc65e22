//go:build unix

// Package tutorials runs the tutorials in docs/ from their own text.
package tutorials

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/integration/harness"
)

// patience allows for compiling the SDK with a cold cache, on a busy machine.
const patience = 8 * time.Minute

const mockAddress = "127.0.0.1:7001"

var (
	commandsBlock = regexp.MustCompile("(?s)## Five commands\n\n```sh\n(.*?)\n```")
	resultBlock   = regexp.MustCompile("(?s)`(results/[^`]+)` now holds:\n\n```text\n(.*?)```")
	codeBlock     = regexp.MustCompile("(?s)## The translator\n\n`([^`]+)`:\n\n```\\w+\n(.*?)```")
	stopCommand   = regexp.MustCompile("End with `([^`]+)`")
)

func TestTutorials(t *testing.T) {
	_, err := exec.LookPath("make")
	harness.Need(t, "make", err)
	for _, kind := range []string{"script", "indirect", "direct"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			page := read(t, filepath.Join(harness.Repository(), "docs", "tutorial-"+kind+".md"))
			find := func(pattern *regexp.Regexp) []string {
				match := pattern.FindStringSubmatch(page)
				require.NotNil(t, match, "the page has nothing like %s", pattern)
				return match[1:]
			}
			commands := strings.Split(find(commandsBlock)[0], "\n")
			require.Len(t, commands, 5)
			name := strings.Fields(commands[0])[3]

			u := newUser(t)
			u.run(commands[0])
			u.moveToFreePorts(name)
			var output string
			for _, command := range commands[1:] {
				output = u.run(command)
			}
			assert.Contains(t, output, "COMPLETE")
			for _, shown := range [][]string{find(resultBlock), find(codeBlock)} {
				assert.Equal(t, shown[1], read(t, filepath.Join(u.dir, shown[0])))
			}
			u.run("tcdispatch --root " + name + " doctor")
			u.run(fmt.Sprintf("tcdispatch --root %s plugin run ACME/%[1]s %[1]s/sample.txt --out local", name))
			u.run(find(stopCommand)[0])

			if kind != "script" {
				info, err := buildinfo.ReadFile(filepath.Join(u.dir, name, name))
				require.NoError(t, err)
				assert.Contains(t, info.String(), "hashicorp/go-plugin")
				assert.NotRegexp(t, "(?i)nats|pdf", strings.Join(regexp.MustCompile(`(?m)^dep\t\S+`).FindAllString(info.String(), -1), "\n"),
					"an author's binary carries no NATS and no PDF library")
			}
		})
	}
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// user types commands in an empty folder outside the repository.
type user struct {
	t    *testing.T
	dir  string
	port int
	env  []string
}

func newUser(t *testing.T) *user {
	bin := filepath.Dir(harness.Program(t, "tcdispatch"))
	return &user{t, t.TempDir(), harness.FreePorts(t),
		append(os.Environ(), "SDK="+harness.Repository(), "PATH="+bin+":"+os.Getenv("PATH"), "GOPROXY=off", "CGO_ENABLED=0")}
}

func (u *user) address() string { return fmt.Sprint("127.0.0.1:", u.port) }

// moveToFreePorts is the one departure from the text, which uses the default ports.
func (u *user) moveToFreePorts(root string) {
	root = filepath.Join(u.dir, root)
	files, err := filepath.Glob(filepath.Join(root, "*", "conf", "*.properties"))
	require.NoError(u.t, err)
	for _, file := range files {
		text := strings.ReplaceAll(read(u.t, file), mockAddress, u.address())
		if filepath.Base(file) == "Service.properties" {
			text += fmt.Sprintf("Console.Listen=127.0.0.1:%d\n", u.port+1)
		}
		require.NoError(u.t, os.WriteFile(file, []byte(text), 0o600))
	}
	conf := filepath.Join(root, "Scheduler", "conf")
	require.NoError(u.t, os.MkdirAll(conf, 0o700))
	require.NoError(u.t, os.WriteFile(filepath.Join(conf, "transscheduler.properties"), fmt.Append(nil, "Port=", u.port+2), 0o600))
}

// run gives what a command printed, or leaves one that ends in & running until the test ends.
func (u *user) run(command string) string {
	ctx, cancel := context.WithTimeout(u.t.Context(), patience)
	u.t.Cleanup(cancel)
	command, background := strings.CutSuffix(strings.ReplaceAll(command, mockAddress, u.address()), "&")
	cmd := exec.CommandContext(ctx, "sh", "-c", "exec "+command)
	var output strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = u.dir, u.env, &output, &output
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 30*time.Second
	if !background {
		err := cmd.Run()
		require.NoError(u.t, err, "%s\n%s", command, &output)
		return output.String()
	}
	require.NoError(u.t, cmd.Start())
	u.t.Cleanup(func() {
		if _ = cmd.Wait(); u.t.Failed() {
			u.t.Logf("%s\n%s", command, &output)
		}
	})
	// The mock is listening by the time a person has typed the next line.
	require.Eventually(u.t, func() bool {
		conn, err := net.Dial("tcp", u.address())
		return err == nil && conn.Close() == nil
	}, time.Minute, 20*time.Millisecond)
	return ""
}
