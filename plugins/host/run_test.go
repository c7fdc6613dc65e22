package host

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

func TestWarmProcessServesTheNextTask(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	r.limits.idle = time.Hour
	first := succeed(t, r, newJob(t, "sample"))
	assert.NotEqual(t, fmt.Sprint(os.Getpid()), first, "a translator runs in another process")
	fail(t, r, newJob(t, "sample", "do", "fail"))
	assert.Equal(t, first, succeed(t, r, newJob(t, "sample")))
}

func TestProcessServesOneTaskAtATime(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	ctx, cancel := context.WithCancel(t.Context())
	pids := make(chan string)
	var running sync.WaitGroup
	for range 2 {
		job := newJob(t, "sample", "do", "obey")
		job.Progress = func(_ float64, pid string) { pids <- pid }
		running.Go(func() { assert.Equal(t, outcome.Interrupted, r.Run(ctx, job).Outcome.Kind) })
	}
	assert.NotEqual(t, <-pids, <-pids)
	cancel()
	running.Wait()
}

func TestIdleProcessCleansUpAndEnds(t *testing.T) {
	t.Parallel()
	unclosed := filepath.Join(t.TempDir(), "unclosed")
	require.NoError(t, os.WriteFile(unclosed, nil, 0o600))
	r := newRunner(t, Options{Root: filepath.Dir(unclosed)})
	r.limits.idle = time.Millisecond
	first := succeed(t, r, newJob(t, "sample"))
	eventually(t, "the translator is closed", func() bool { _, err := os.Stat(unclosed); return os.IsNotExist(err) })
	assert.NotEqual(t, first, succeed(t, r, newJob(t, "sample")))
}

func TestOutcomesSurviveTheWire(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	for do, kind := range map[string]outcome.Kind{
		"nothing": outcome.Nothing, "later": outcome.Later, "split": outcome.Split, "away": outcome.Away,
		"checked out": outcome.CheckedOut, "changed": outcome.SourceChanged, "not ours": outcome.NotOurs,
	} {
		job := newJob(t, "sample", "do", do)
		job.Spec.Tries = 3
		want := outcome.Of(sampleErrors[do])
		want.Kind, want.Reason, want.Undone = kind, reason(want.Reason), do == "changed"
		assert.Equal(t, Report{Outcome: want, Tries: 1}, r.Run(t.Context(), job), do)
	}
	assert.ErrorIs(t, r.Run(t.Context(), newJob(t, "sample", "do", "away")).Outcome.Err(), soa.ErrLoginRefused)
}

func TestFaultyPluginFailsItsOwnRequest(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	for _, c := range []struct{ role, do, reason, log string }{
		{"sample", "panic", "the plugin panicked: bad mesh", "main_test.go"},
		{"sample", "crash", "in the middle of its work: panic: in the background", "main_test.go"},
		{"sample", "exit", "ended (exit status 3) in the middle of its work", ""},
		{"chatty", "", `printed "Welcome!" before its handshake`, "| Welcome!"},
		{"crasher", "", "before it called plugins.Serve: panic: no licence file", "main_test.go"},
		{"future", "", "speaks version 3 of the plugin protocol, and this tcdispatch speaks version 2: rebuild the plugin", ""},
		{"empty", "", "offers no Translator", ""},
		{filepath.Join(t.TempDir(), "absent"), "", "absent is missing", ""},
		{t.TempDir(), "", "cannot start the plugin", ""},
	} {
		job := newJob(t, c.role, "do", c.do)
		assert.Contains(t, fail(t, r, job), c.reason)
		assert.Contains(t, logOf(job), c.log)
		succeed(t, r, newJob(t, "sample"))
	}
}

func TestPluginThatNeverServes(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	r.limits.handshake = 50 * time.Millisecond
	assert.Contains(t, fail(t, r, newJob(t, "mute")), "did not call plugins.Serve within 50ms")
}

func TestWatchdog(t *testing.T) {
	t.Parallel()
	for _, do := range []string{"hang", "obey"} {
		t.Run(do, func(t *testing.T) {
			t.Parallel()
			r := newRunner(t)
			first := succeed(t, r, newJob(t, "sample"))
			job := newJob(t, "sample", "do", do)
			job.Spec.Timeout = 300 * time.Millisecond
			var deadline time.Time
			job.Watchdog = func(at time.Time) { deadline = at }
			started := time.Now()
			assert.Contains(t, fail(t, r, job), "stopped the translator after 300ms")
			assert.WithinRange(t, deadline, started.Add(job.Spec.Timeout), time.Now())
			assert.NotEqual(t, first, succeed(t, r, newJob(t, "sample")))
		})
	}
}

func TestCloseInterrupts(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	job := newJob(t, "sample", "do", "obey")
	job.Progress = func(float64, string) { go r.Close() }
	assert.Equal(t, outcome.Interrupted, r.Run(t.Context(), job).Outcome.Kind)
	assert.Equal(t, outcome.Interrupted, r.Run(t.Context(), newJob(t, "sample")).Outcome.Kind)
}

func TestLogIsWholeMaskedAndInert(t *testing.T) {
	t.Parallel()
	job := newJob(t, "sample", "do", "talk")
	var progress string
	job.Progress = func(fraction float64, note string) { progress = fmt.Sprint(fraction, " ", note) }
	assert.Equal(t, `login with ***\nforged line`, fail(t, newRunner(t), job))
	assert.Regexp(t, `^\| msg=structured pages=3\n\| relayed \*\*\*\n\| printed \*\*\*\n\| .* logged\n\| unended \\x1b\[31m\n$`, logOf(job))
	assert.Equal(t, `1 all\nof it`, progress)
}

func TestOutputThatBypassesTheTask(t *testing.T) {
	t.Parallel()
	job := newJob(t, "sample", "do", "aside")
	job.Spec.Timeout = patience
	env := succeed(t, newRunner(t), job)
	assert.Contains(t, logOf(job), "| early ***\n")
	assert.Contains(t, logOf(job), "xxx [line cut]\n")
	assert.False(t, regexp.MustCompile(`(?m)^(TCDISPATCH_PLUGIN|PLUGIN_PROTOCOL_VERSIONS)=`).MatchString(env), "a plugin's children are not taken for plugins")
}

func TestSettingsGoToTheirPluginAlone(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	with := func(job Job) Job {
		job.Spec.SettingsFile, job.Spec.Settings = "a.properties", map[string]string{"Font": "serif"}
		return job
	}
	assert.Equal(t, "map[Font:serif] ", succeed(t, r, with(newJob(t, "sample", "do", "tell"))))
	assert.Equal(t, "map[] ", succeed(t, r, newJob(t, "sample", "do", "tell")))
	assert.NotEqual(t, succeed(t, r, with(newJob(t, "sample"))), succeed(t, r, newJob(t, "sample")))
}

func TestReplacedAndPinnedPlugin(t *testing.T) {
	t.Parallel()
	self, err := os.ReadFile(CommandLine("self")[0])
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "plugin.exe")
	install := func(content []byte) {
		writeProgram(t, path+".new", content)
		_ = os.Rename(path, path+".old") // Windows cannot overwrite a running program
		require.NoError(t, os.Rename(path+".new", path))
	}
	r := newRunner(t)
	pinned := func() Job {
		job := newJob(t, path)
		job.Spec.Checksum = fmt.Sprintf("%X", sha256.Sum256(self))
		return job
	}

	install(self)
	first := succeed(t, r, newJob(t, path))
	succeed(t, r, pinned())
	install(append(self[:len(self):len(self)], 0))
	assert.NotEqual(t, first, succeed(t, r, newJob(t, path)))
	assert.Contains(t, fail(t, r, pinned()), "not the pinned")
}

func TestSeveralRuns(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	plan := func(dos ...string) Job {
		job := newJob(t, "sample")
		for _, do := range dos {
			job.Plan.Runs = append(job.Plan.Runs, plugins.Run{Input: "in/" + do + ".txt", Options: map[string]string{"do": do}})
		}
		return job
	}
	mixed := plan("", "tell", "nothing")
	assert.Equal(t, Report{Outcome: outcome.Outcome{Kind: outcome.Done}, Tries: 1, Results: []plugins.Result{
		{Run: 0, Dir: "1", Files: []string{"pid.txt"}}, {Run: 1, Dir: "2", Files: []string{"told.txt"}},
	}}, r.Run(t.Context(), mixed))
	assert.Contains(t, logOf(mixed), "Run 3 has no result: already a PDF")
	assert.Equal(t, outcome.Nothing, r.Run(t.Context(), plan("nothing", "nothing")).Outcome.Kind)
	for _, id := range []string{"U1", "U2"} {
		job := plan("whose", "whose")
		job.Request.TaskID, job.Basis.Fingerprint = id, "-f"
		assert.Equal(t, []plugins.Result{{Run: 0, Dir: "1", Files: []string{id + "-f"}}, {Run: 1, Dir: "2", Files: []string{id + "-f"}}},
			r.Run(t.Context(), job).Results, "each run knows its request")
	}
	assert.Equal(t, "fail.txt: bad input", fail(t, r, plan("", "fail", "")))
	assert.Contains(t, fail(t, r, plan("../../up")), "outside the task's folder")
}

func TestWaitTimeBetTrans(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	job := newJob(t, "sample")
	job.Spec.WaitTimeBetTrans = time.Hour
	succeed(t, r, job)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	assert.Equal(t, outcome.Interrupted, r.Run(ctx, job).Outcome.Kind, "the second run must still be waiting")
	job.Spec.Service.Name = "other"
	succeed(t, r, job)
}

func TestRelocate(t *testing.T) {
	t.Parallel()
	for _, origin := range []string{"/stage/DC/T1", `D:\Stage\DC\T1`} {
		job := Job{Dir: filepath.FromSlash("/here/T1"), OriginDir: origin}
		separator := origin[len(origin)-3:][:1]
		for from, want := range map[string]string{
			"@": "/here/T1", "@/in/a.prt": "/here/T1/in/a.prt", "-in=@/a": "-in=/here/T1/a", "@/a,@/b": "/here/T1/a,/here/T1/b",
			"@/result": "/here/T1/result-2", "@/result/a.jt": "/here/T1/result-2/a.jt", "@/results": "/here/T1/results", "@0/a": "",
		} {
			from = strings.ReplaceAll(strings.ReplaceAll(from, "/", separator), "@", origin)
			if want = filepath.FromSlash(want); want == "" {
				want = from
			}
			assert.Equal(t, want, job.relocate(map[string]string{"k": from}, filepath.FromSlash("/here/T1/result-2"))["k"])
		}
	}
}

func BenchmarkWarmTask(b *testing.B) {
	r, job := newRunner(b), newJob(b, "sample", "do", "idle")
	job.Spec.Timeout = time.Hour
	b.ReportAllocs()
	r.Run(b.Context(), job)
	for b.Loop() {
		if report := r.Run(b.Context(), job); report.Outcome.Kind != outcome.Done {
			b.Fatal(report.Outcome.Reason)
		}
	}
}

func BenchmarkWarmTasksIn32Slots(b *testing.B) {
	r, job := newRunner(b), newJob(b, "sample", "do", "idle")
	job.Spec.Timeout = time.Hour
	b.SetParallelism(max(1, 32/runtime.GOMAXPROCS(0)))
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if report := r.Run(b.Context(), job); report.Outcome.Kind != outcome.Done {
				b.Error(report.Outcome.Reason)
			}
		}
	})
}
