package host

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/plugins/outcome"
	"github.com/tcdispatch/tcdispatch/plugins/script"
)

// family ignores SIGTERM, and has a child in its group, an orphan in another session, and a child with no environment there.
// It lists their ids in the file pids, after the plugin's and its own.
const family = `trap '' TERM
sleep 600 & a=$!
b=$(setsid sleep 600 >/dev/null 2>&1 & echo $!)
setsid env -i sleep 600 & c=$!
echo $PPID $$ $a $b $c > pids.new; mv pids.new pids
wait`

func init() {
	// A module with a licensed task, which the test can kill or freeze.
	roles["module"] = func() {
		dir, _ := os.Getwd()
		r := NewRunner(Options{})
		r.limits.handshake, r.limits.confirmation = patience, 3*time.Second
		// A warm process needs next to none of the first term to get to work.
		r.Run(context.Background(), Job{Spec: &Spec{Script: script.Command{Program: "true"}}, Dir: dir, ResultDir: dir})
		confirmed := make(chan struct{})
		go func() {
			for range time.Tick(50 * time.Millisecond) {
				confirmed <- struct{}{}
			}
		}()
		report := r.Run(context.Background(), Job{Spec: &Spec{Script: script.Command{Program: os.Args[1]}}, Dir: dir, ResultDir: dir, Confirmed: confirmed})
		_, _ = os.Stdout.WriteString(string(report.Outcome.Kind))
	}
}

func alive(pid int) bool {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ") && !strings.Contains(string(stat), ") X ")
}

// awaitFamily gives the ids that a script wrote to the file pids.
func awaitFamily(t *testing.T, dir string) (pids []int) {
	t.Helper()
	var text []byte
	eventually(t, "the script starts", func() bool { text, _ = os.ReadFile(filepath.Join(dir, "pids")); return len(text) > 0 })
	for field := range strings.FieldsSeq(string(text)) {
		pid, err := strconv.Atoi(field)
		require.NoError(t, err)
		require.True(t, alive(pid))
		pids = append(pids, pid)
	}
	return pids
}

func TestTreeIsGoneWhenRunReturns(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal syscall.Signal // for the plugin
		cancel bool
		want   outcome.Kind
	}{
		"cancel":        {0, true, outcome.Interrupted},
		"frozen plugin": {syscall.SIGSTOP, true, outcome.Interrupted},
		"killed plugin": {syscall.SIGKILL, false, outcome.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			r, job, reports := newRunner(t), shellJob(t, family), make(chan Report, 1)
			go func() { reports <- r.Run(ctx, job) }()
			pids := awaitFamily(t, job.Dir)
			require.NoError(t, syscall.Kill(pids[0], c.signal))
			if c.cancel {
				cancel()
			}
			assert.Equal(t, c.want, (<-reports).Outcome.Kind)
			assert.False(t, slices.ContainsFunc(pids, alive))
		})
	}
}

func TestDeathOfAnIdleProcessFailsNoTask(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	r.limits.idle = time.Hour
	succeed(t, r, newJob(t, "sample"))
	idle := r.idle[program{plugin: "sample"}][0]
	require.NoError(t, idle.cmd.Process.Kill())
	<-idle.exited
	succeed(t, r, newJob(t, "sample"))
}

func TestCancelledScriptMayCleanUp(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	r, reports := newRunner(t), make(chan Report, 1)
	job := shellJob(t, `trap 'echo licence returned; exit' TERM; sleep 600 & echo $$ > pids; wait`)
	go func() { reports <- r.Run(ctx, job) }()
	awaitFamily(t, job.Dir)
	cancel()
	<-reports
	assert.Contains(t, logOf(job), "| licence returned\n")
}

func TestSuccessLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	for _, job := range []Job{
		newJob(t, "sample", "do", "spawn"),
		shellJob(t, `setsid env -i sleep 600 >/dev/null 2>&1 & echo $! > "$1/pid"`),
		shellJob(t, `sleep 600 & echo $! > "$1/pid"`), // holds the pipes
	} {
		pid, err := strconv.Atoi(succeed(t, r, job))
		require.NoError(t, err)
		assert.False(t, alive(pid))
		assert.Contains(t, logOf(job), "left processes behind")
	}
}

func TestTreeEndsWithoutItsModule(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			var ended strings.Builder
			module := exec.CommandContext(t.Context(), CommandLine("self")[0], shellSpec(t, family).Script.Program, "module")
			module.Dir, module.Stdout = t.TempDir(), &ended
			require.NoError(t, module.Start())
			pids := awaitFamily(t, module.Dir)
			require.NoError(t, module.Process.Signal(signal))
			eventually(t, "the tree ends", func() bool { return !slices.ContainsFunc(pids, alive) })
			_ = module.Process.Signal(syscall.SIGCONT)
			if err := module.Wait(); signal == syscall.SIGSTOP {
				require.NoError(t, err)
				assert.EqualValues(t, outcome.Interrupted, ended.String())
			}
		})
	}
}

func TestGroupEndsWhenModuleAndPluginDieTogether(t *testing.T) {
	t.Parallel()
	const body = `trap '' TERM; sleep 600 & echo $PPID $$ $! > pids.new; mv pids.new pids; wait`
	module := exec.CommandContext(t.Context(), CommandLine("self")[0], shellSpec(t, body).Script.Program, "module")
	module.Dir = t.TempDir()
	require.NoError(t, module.Start())
	pids := awaitFamily(t, module.Dir)
	// The module is frozen, so it cannot tidy up after the plugin.
	require.NoError(t, module.Process.Signal(syscall.SIGSTOP))
	require.NoError(t, syscall.Kill(pids[0], syscall.SIGKILL))
	require.NoError(t, module.Process.Kill())
	_ = module.Wait()
	eventually(t, "the group ends", func() bool { return !slices.ContainsFunc(pids, alive) })
}

func TestProgramThatIsBeingWrittenIsWaitedFor(t *testing.T) {
	t.Parallel()
	r, script := newRunner(t), shellJob(t, "")
	path := script.Spec.Script.Program
	writing, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer writing.Close()
	if exec.Command(path).Run() == nil {
		t.Skip("this kernel runs a file that is open for writing")
	}
	for _, job := range []Job{script, newJob(t, path)} {
		ended := r.Run(t.Context(), job).Outcome
		assert.Equal(t, outcome.Later, ended.Kind, ended.Reason)
		assert.Contains(t, ended.Reason, "is being written")
	}
}

func TestConfirmationsKeepATaskAlive(t *testing.T) {
	t.Parallel()
	r, job := newRunner(t), shellJob(t, "sleep 4")
	succeed(t, r, shellJob(t, ""))
	r.limits.confirmation = 3 * time.Second
	confirmed := make(chan struct{})
	job.Confirmed = confirmed
	go func() {
		for range time.Tick(50 * time.Millisecond) {
			select {
			case confirmed <- struct{}{}:
			case <-t.Context().Done():
				return
			}
		}
	}()
	succeed(t, r, job)
}

func TestDaemon(t *testing.T) {
	t.Parallel()
	root, log := t.TempDir(), new(logBuffer)
	r := newRunner(t, Options{Root: root})
	background := shellSpec(t, `echo "started $1"; setsid sleep 600 >/dev/null 2>&1 & echo $! > pids`).Script.Program
	r.StartDaemon(t.Context(), &Spec{Daemon: &Daemon{Exec: background, Args: []string{"-port 1"}}}, log)
	r.StartDaemon(t.Context(), &Spec{Daemon: &Daemon{Exec: "false"}}, log)
	pids := awaitFamily(t, root)
	eventually(t, "both are heard of", func() bool {
		return strings.Contains(log.String(), "| started -port 1\n") && strings.Contains(log.String(), "has failed, and is not started again")
	})
	assert.True(t, alive(pids[0]))
	r.Close()
	assert.False(t, alive(pids[0]))
}
