package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The test binary doubles as tcmock.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_TCMOCK") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], append([]string{"--listen", "127.0.0.1:0"}, args...)...)
	cmd.Env = append(os.Environ(), "RUN_AS_TCMOCK=1")
	return cmd
}

// start returns the server's origin, and a function that kills it.
func start(t *testing.T, args ...string) (origin string, kill func()) {
	cmd := command(t, args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	kill = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	t.Cleanup(kill)
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	return strings.TrimSuffix(line, "/tc\n"), kill
}

// The script is the one in the manual, and its client is curl, which shares no code with the mock.
func TestCurlCreatesDataThatSurvivesAKill(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"sh", "curl", "sed"} {
		if _, err := exec.LookPath(program); err != nil {
			require.NotEqual(t, "true", os.Getenv("CI"), err)
			t.Skip(err)
		}
	}
	manual, err := os.ReadFile("../../docs/tcmock.md")
	require.NoError(t, err)
	script := regexp.MustCompile("(?s)```sh\r?\n(TC=.*?)```").FindSubmatch(manual)
	require.NotNil(t, script)
	run := func(origin, script string) string {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", strings.ReplaceAll(script, "http://127.0.0.1:7001", origin))
		cmd.Dir, cmd.Stderr, cmd.Env = t.TempDir(), os.Stderr, append(os.Environ(), "no_proxy=*")
		out, err := cmd.Output()
		require.NoError(t, err)
		return string(out)
	}

	data := t.TempDir()
	origin, kill := start(t, "--data", data, "--dollar-uids")
	assert.Equal(t, "hello\n", run(origin, string(script[1])))
	const look = "curl -sS 'http://127.0.0.1:7001/mock/datasets?primary=000200/A' http://127.0.0.1:7001/mock/requests"
	before := run(origin, look)
	assert.Contains(t, before, `"text":"hello\n"`)
	assert.Contains(t, before, `"state":"INITIAL"`)
	kill()
	origin, _ = start(t, "--data", data)
	assert.Equal(t, before, run(origin, look))
}

func TestExitStatus(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		args    []string
		status  int
		message string
	}{
		{[]string{"--smaple"}, 2, "unknown flag"},
		{[]string{"--lost-claim", "no"}, 2, "partialError"},
		{[]string{"--call-latency", "-1s"}, 2, "negative"},
		{[]string{"--tls-host", "tc.example"}, 2, "TLS is off"},
		{[]string{"--seed", filepath.Join(t.TempDir(), "missing.json")}, 1, "missing.json"},
	} {
		cmd := command(t, c.args...)
		out, _ := cmd.CombinedOutput()
		assert.Equal(t, c.status, cmd.ProcessState.ExitCode(), c.args)
		assert.Contains(t, string(out), c.message)
	}
}
