//go:build unix

package host

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
	"github.com/tcdispatch/tcdispatch/plugins/script"
)

// shellSpec runs body with the result folder as $1 and the input as $2.
func shellSpec(t testing.TB, body string) *Spec {
	path := filepath.Join(t.TempDir(), "a script.sh")
	writeProgram(t, path, []byte("#!/bin/sh\n"+body+"\n"))
	return &Spec{Script: script.Command{Program: path, Options: []script.Option{{Name: "outputdir"}, {Name: "inputpath"}}}}
}

func shellJob(t testing.TB, body string) Job {
	job := newJob(t, "")
	job.Spec = shellSpec(t, body)
	return job
}

func TestScriptGetsRequestTextAsData(t *testing.T) {
	t.Parallel()
	const name = `-零件 "a" $(touch x) & 'b'.prt`
	job := shellJob(t, `{ printf '%s\n' "$2" "$3" "$PWD"; cat; } > "$1/out"; echo "using ${4#-p=}"`)
	job.Plan.Runs = []plugins.Run{{Input: name, Options: map[string]string{"mode": "`id`; x"}}}
	job.Spec.Script.Options = append(job.Spec.Script.Options,
		script.Option{Name: "clientoption", Key: "mode", String: "-mode="}, script.Option{String: "-p=", Value: "canary word"})
	assert.Equal(t, job.Dir+"/"+name+"\n-mode=`id`; x\n"+job.Dir, succeed(t, newRunner(t), job))
	assert.Contains(t, logOf(job), "| $ '"+job.Spec.Script.Program+"' "+job.ResultDir+" ")
	assert.Contains(t, logOf(job), " '-mode=`id`; x' -p=***\n| using ***\n")
}

func TestSecretArgumentStaysOutOfTheLog(t *testing.T) {
	t.Parallel()
	job := shellJob(t, `echo "$4" > "$1/out"`)
	job.Request.Args = map[string]string{"vault_password": "it's a canary"}
	job.Spec.Script.Options = append(job.Spec.Script.Options, script.Option{Name: "clientoption", Key: "vault_password", String: "-v"})
	assert.Equal(t, "it's a canary", succeed(t, newRunner(t), job))
	assert.Contains(t, logOf(job), " -v ***\n")
}

func TestScriptEnvironment(t *testing.T) {
	t.Parallel()
	job := shellJob(t, `{ env; cat /proc/$PPID/environ; } > "$1/env"; true`)
	job.Spec.SettingsFile = "/conf/a.properties"
	env := succeed(t, newRunner(t), job)
	for _, want := range []string{"SITE_LICENSE_TOKEN=28000@licences\n", "TCDISPATCH_TASK_ID=T1\n", "TCDISPATCH_SETTINGS=/conf/a.properties\n"} {
		assert.True(t, strings.Contains(env, want), want)
	}
	assert.False(t, strings.Contains(env, "canary"), "neither the script nor its plugin has our password")
	assert.False(t, strings.Contains(env, "TCDISPATCH_PLUGIN=translator\n"), "the script is not taken for a plugin")
}

func TestScriptVerdicts(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	for body, want := range map[string]string{
		`echo fine; echo "ERR harmless"; echo ERR >&2; echo err; exit 4`: "",
		`echo "** ERR StepFile: line 2"`:                                 `the translator printed the error string "ERR" on standard output, in the line: ** ERR StepFile: line 2`,
		`printf 'FATAL no seat' >&2; exit 1`:                             `the translator exited with code 1, and printed the error string "FATAL" on standard error, in the line: FATAL no seat`,
		`echo "no licence" >&2; echo; echo bye; exit 2`:                  "the translator exited with code 2; its last line was: no licence",
		`kill -KILL $$`: "the translator was ended by signal: killed",
	} {
		job := shellJob(t, body)
		job.Spec.Script.GoodExits = []int{4}
		job.Spec.Script.Stdout = script.ErrorStrings{Errors: []string{"ERR"}, Exclusions: []string{"harmless"}}
		job.Spec.Script.Stderr.Errors = []string{"FATAL"}
		assert.Equal(t, want, r.Run(t.Context(), job).Outcome.Reason, body)
	}
}

func TestScriptThatCannotStart(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	job := shellJob(t, "")
	path := job.Spec.Script.Program
	writeProgram(t, path, []byte("#!/bin/sh\r\ntrue\r\n"))
	assert.Contains(t, fail(t, r, job), "ends in CRLF")
	writeProgram(t, path, []byte("true\n"))
	assert.Contains(t, fail(t, r, job), "needs a #! line")
	require.NoError(t, os.Chmod(path, 0o600))
	assert.Contains(t, fail(t, r, job), "make it executable")
	job.Spec.Script.Interpreter = "sh"
	succeed(t, r, job)
	job.Spec.Script = script.Command{Program: path + ".gone"}
	assert.Contains(t, fail(t, r, job), "check TransExecutable")
}

func TestOutputChecks(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	for body, want := range map[string]string{
		`mkdir sub; touch sub/A.JT notes.log`: "",
		`mkdir empty.jt`:                      "left no file",
		`rmdir "$1"`:                          "left no file",
		`touch a.log`:                         `left no result ending in .jt (its OutputExtensions), only ["a.log"]`,
		`touch a.jt; ln -s a.jt b.jt`:         `"b.jt" is a link`,
		`touch a.jt; ln -s .. up`:             `"up" is a link`,
		`touch a.jt; mkfifo pipe`:             `"pipe" is a link or a special file`,
		`cd ..; rmdir "$1"; ln -s . "$1"`:     "replaced its result folder",
	} {
		job := shellJob(t, `cd "$1"; `+body)
		job.Spec.OutputNeeded, job.Spec.OutputExtensions = true, []string{".jt"}
		if want == "" {
			assert.Equal(t, []plugins.Result{{Dir: ".", Files: []string{"notes.log", "sub/A.JT"}}}, r.Run(t.Context(), job).Results)
		} else {
			assert.Contains(t, fail(t, r, job), want)
		}
	}
}

func TestTries(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	const thirdTimeLucky = `echo >> count; n=$(grep -c '' count); touch "$1/try$n"; [ $n -ge 3 ]`
	job := shellJob(t, thirdTimeLucky)
	job.Spec.Tries = 5
	report := r.Run(t.Context(), job)
	assert.Equal(t, 3, report.Tries)
	assert.Equal(t, []plugins.Result{{Dir: ".", Files: []string{"try3"}}}, report.Results)
	assert.Contains(t, logOf(job), "\nTry 2 of 5 failed: the translator exited with code 1\n")

	job = shellJob(t, thirdTimeLucky)
	job.Spec.Tries = 2
	assert.Equal(t, Report{Tries: 2, Outcome: outcome.Outcome{Kind: outcome.Failed, Reason: "the translator exited with code 1"}}, r.Run(t.Context(), job))
}

func TestPostprocess(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	job := shellJob(t, `cd "$1"; echo a > a.ps; echo b > b.ps; touch notes.log`)
	job.Spec.OutputExtensions = []string{".ps"}
	job.Spec.Postprocess = shellSpec(t, `mv "$2" "${2%.ps}.pdf"`)
	assert.Equal(t, []plugins.Result{{Dir: ".", Files: []string{"a.pdf", "b.pdf", "notes.log"}}}, r.Run(t.Context(), job).Results)

	job.Spec.Postprocess = shellSpec(t, "exit 9")
	job.Spec.Postprocess.Service.Provider, job.Spec.Postprocess.Service.Name = "ACME", "distil"
	assert.Equal(t, "the Postprocess ACME/distil: the translator exited with code 9", fail(t, r, job))
}

// flood prints size bytes in lines, or in one line, with an error string in the middle.
func flood(t testing.TB, size int, oneLine bool) Job {
	source := "yes 'a line of ordinary output'"
	if oneLine {
		source = "cat /dev/zero"
	}
	half := fmt.Sprintf("%s | head -c %d", source, size/2)
	job := shellJob(t, half+"; printf ' FATAL deep inside '; "+half+"; echo; echo the end")
	job.Spec.Script.Stdout.Errors = []string{"FATAL"}
	return job
}

func TestFloodOfOutput(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	for _, oneLine := range []bool{false, true} {
		job := flood(t, 8<<20, oneLine)
		assert.Contains(t, fail(t, r, job), "FATAL deep inside")
		assert.Less(t, len(logOf(job)), 512<<10)
		assert.True(t, strings.HasSuffix(logOf(job), "\n| the end\n"))
	}
}

func BenchmarkGibibyteOfOutput(b *testing.B) {
	for _, oneLine := range []bool{false, true} {
		b.Run(fmt.Sprint("oneLine=", oneLine), func(b *testing.B) {
			r := newRunner(b)
			b.SetBytes(1 << 30)
			for b.Loop() {
				require.Contains(b, r.Run(b.Context(), flood(b, 1<<30, oneLine)).Outcome.Reason, "FATAL deep inside")
			}
		})
	}
}

func TestSourceOfSeveralFiles(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	newJob := func(option, body string) Job {
		job := shellJob(t, body)
		job.Spec.Script.Options[1].Name, job.Spec.InputExtensions = option, []string{".step", ".igs"}
		job.Plan.Runs = []plugins.Run{{Input: "a.png", Others: []string{"a.step", "A.igs"}}}
		return job
	}
	const convert = `basename "$2" > "$1/out.glb"`

	job := newJob("inputpath", convert)
	assert.Equal(t, "a.step", succeed(t, r, job), "InputExtensions choose the input")
	assert.Contains(t, logOf(job), "a.png has none of the InputExtensions")
	assert.Contains(t, logOf(job), "The source has 2 files, and inputpath is only the first")

	job = newJob("eachinput", convert)
	assert.Equal(t, []plugins.Result{{Dir: ".", Files: []string{"out.glb", "out_2.glb"}}}, r.Run(t.Context(), job).Results)
	second, _ := os.ReadFile(filepath.Join(job.ResultDir, "out_2.glb"))
	assert.Equal(t, "A.igs\n", string(second))

	const onlySTEP = `[ "${2##*.}" = step ] && touch "$1/out.glb"`
	assert.Equal(t, "A.igs, file 2 of 2: the translator exited with code 1", fail(t, r, newJob("eachinput", onlySTEP)))
	assert.Equal(t, `the translator made no file from "A.igs"`, fail(t, r, newJob("eachinput", onlySTEP+"; true")))
}
