package site

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

func TestInitWritesWhatIsReadBackAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	root := filepath.Join(t.TempDir(), "new root")
	options := Options{URL: "https://tc.example.com/tc/", User: `PLM\proxy`, PasswordFile: filepath.Join(root, "secrets", "pass wörd"), Port: 3001}
	_, err := Init(root, options)
	require.NoError(t, err)
	client, err := config.LoadClient(root)
	require.NoError(t, err)
	module, err := config.LoadModule(root)
	require.NoError(t, err)
	assert.Empty(t, append(client.Problems, module.Problems...))
	assert.Equal(t, []string{"https://tc.example.com/tc", options.User, options.PasswordFile}, []string{client.URL, client.User, client.PasswordFile})
	assert.Equal(t, []string{"127.0.0.1:3001"}, module.SchedulerAddrs)
	assert.Len(t, module.Translators, 6)

	require.NoError(t, os.Remove(filepath.Join(root, config.ModuleFile)))
	files, err := Init(root, Options{URL: "http://other/tc"})
	require.NoError(t, err)
	for _, file := range files {
		assert.Equal(t, file.Path == filepath.Join(root, config.ModuleFile), file.Written, file.Path)
	}
	again, _ := config.LoadClient(root)
	assert.Equal(t, client.URL, again.URL)
}

func TestInitModuleAddsToNoOtherEntries(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	_, err := InitModule(root)
	require.NoError(t, err)
	module, _ := config.LoadModule(root)
	assert.Empty(t, module.Problems)
	assert.Len(t, module.Translators, 5, "the direct one has no login")

	require.NoError(t, os.Mkdir(filepath.Join(root, config.DropInDir), 0o755))
	require.NoError(t, os.Rename(filepath.Join(root, config.TranslatorsFile), filepath.Join(root, config.DropInDir, "own.xml")))
	files, err := InitModule(root)
	require.NoError(t, err)
	assert.Empty(t, files)
}

// Each key behind a # must be one that is read, with a value that is allowed.
func TestTheCommentedKeysAreReal(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	files, err := Init(root, Options{URL: "http://tc/tc"})
	require.NoError(t, err)
	for _, file := range files {
		if text, err := os.ReadFile(file.Path); filepath.Ext(file.Path) == ".properties" && assert.NoError(t, err) {
			uncommented := strings.NewReplacer("\n# ", "\n# ", "\n#", "\n").Replace(string(text))
			require.NoError(t, os.WriteFile(file.Path, []byte(uncommented), 0o644))
		}
	}
	client, _ := config.LoadClient(root)
	module, _ := config.LoadModule(root)
	scheduler, _ := config.LoadScheduler(root)
	assert.Equal(t, "dba", client.Group)
	for _, part := range []config.Part{client.Part, module.Part, scheduler.Part} {
		assert.Empty(t, part.Problems)
	}
}

func TestShellLaunchers(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("skipped: these launchers are shell scripts")
	}
	root := filepath.Join(t.TempDir(), "it's $a root")
	binary := filepath.Join(root, "echo")
	_, err := Init(root, Options{URL: "http://tc/tc", Executable: binary})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(binary, []byte("#!/bin/sh\nprintf '%s|' \"$@\" $"+passwordVariable+"\n"), 0o755))
	const client = "DispatcherClient/bin/runDispatcherClient.sh"
	for line, want := range map[string]string{
		"Scheduler/bin/runscheduler.sh":                                 "run|scheduler|",
		"Scheduler/bin/runscheduler.sh -stop":                           "stop|scheduler|",
		"Module/bin/runmodule.sh -ping":                                 "ping|module|",
		"Module/bin/runmodule.sh --name two":                            "run|module|--name|two|",
		client + " -pause true":                                         "pause|",
		client + " -pause false":                                        "resume|",
		client + " -history":                                            "history|",
		"DispatcherClient/bin/dispatcher_util.sh -u=me -p=$(x) -a=list": "dispatcher_util|-u=me|-a=list|$(x)|",
	} {
		words := strings.Fields(line)
		out, err := exec.Command("sh", append([]string{filepath.Join(root, words[0])}, words[1:]...)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Equal(t, want, strings.TrimPrefix(string(out), "--root|"+root+"|"))
	}
}

func TestParseUtil(t *testing.T) {
	t.Parallel()
	none := func(string) string { return "" }
	u, err := ParseUtil(strings.Fields("--root r -u= -g= -a=resubmit -force -provider=ACME -service=a,b -state=terminal -priority=3"), none)
	require.NoError(t, err)
	assert.Equal(t, Util{Root: "r", Action: request.ForceResubmit, Query: request.Query{
		Provider: "ACME", Services: []string{"a", "b"}, States: []request.State{request.Terminal}, Priorities: []int{3},
	}}, u)

	u, err = ParseUtil(nil, func(name string) string {
		return map[string]string{lineVariable: `-u=alice -p="hunter 2" -a=list`}[name]
	})
	require.NoError(t, err)
	login, err := u.Login(&config.Client{User: "dcproxy", Group: "dba"})
	require.NoError(t, err)
	password, _ := login.Password()
	assert.Equal(t, []string{"alice", "", "hunter 2"}, []string{login.User, login.Group, password})
	_, err = Util{user: "alice"}.Login(&config.Client{User: "dcproxy"})
	assert.ErrorContains(t, err, "needs its password")

	for line, want := range map[string]string{
		"-a=list -p=hunter2":                   "process list",
		"-a=list -p hunter2":                   "-name=value",
		"-a=list -pw=hunter2":                  "no flag -pw",
		"-a=purge":                             "must be list",
		"-a=delete":                            "needs -taskid=",
		"-a=delete -state=COMPLETE -taskid=":   "empty",
		"-a=delete -state=COMPLETE -provider=": "empty",
		"-a=list -priority=high":               "from 0 to 3",
		"-a=list -state=DONE":                  "not a state",
	} {
		_, err := ParseUtil(strings.Fields(line), none)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
