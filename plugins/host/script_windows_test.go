package host

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/windows"

	"github.com/tcdispatch/tcdispatch/plugins/outcome"
	"github.com/tcdispatch/tcdispatch/plugins/script"
)

func init() {
	// A grandchild, which writes its id and stays.
	roles["linger"] = func() {
		_ = os.WriteFile("pid", []byte(strconv.Itoa(os.Getpid())+"\n"), 0o600)
		roles["mute"]()
	}
}

// batchJob runs body with the result folder as %1 and the option "name" as %2.
func batchJob(t *testing.T, body, name string) Job {
	job := newJob(t, "", "name", name)
	path := filepath.Join(t.TempDir(), "a script.BAT")
	writeProgram(t, path, []byte("@echo off\r\n"+strings.ReplaceAll(body, "\n", "\r\n")+"\r\n"))
	job.Spec.Script = script.Command{Program: path, Options: []script.Option{{Name: "outputdir"}, {Name: "clientoption", Key: "name"}}}
	return job
}

func TestBatchFile(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	assert.Equal(t, "[a b, c=d (1)]\r", succeed(t, r, batchJob(t, `echo [%~2]> "%~1\out.txt"`, "a b, c=d (1)")))
	assert.Contains(t, fail(t, r, batchJob(t, "echo no licence\nexit /b 7", "")), "exited with code 7; its last line was: no licence")
	assert.Contains(t, fail(t, r, batchJob(t, "echo %~2", "a & echo b")), `the argument "a & echo b" is refused`)
}

func TestJobObjectEndsTheTree(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, job, reports := newRunner(t), batchJob(t, `"`+CommandLine("self")[0]+`" linger`, ""), make(chan Report, 1)
	go func() { reports <- r.Run(ctx, job) }()
	var text []byte
	eventually(t, "the grandchild starts", func() bool { text, _ = os.ReadFile(filepath.Join(job.Dir, "pid")); return len(text) > 0 })
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	require.NoError(t, err)
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	require.NoError(t, err)
	cancel()
	assert.Equal(t, outcome.Interrupted, (<-reports).Outcome.Kind)
	event, err := windows.WaitForSingleObject(process, uint32(patience.Milliseconds()))
	require.NoError(t, err)
	assert.EqualValues(t, windows.WAIT_OBJECT_0, event)
	assert.NoError(t, windows.CloseHandle(process))
}
