package site_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

const (
	runClient = "DispatcherClient/bin/runDispatcherClient.sh"
	util      = "DispatcherClient/bin/dispatcher_util.sh"
)

// launcher runs from another folder, with the environment by which the harness knows the root's processes.
func launcher(t *testing.T, root *harness.Root, name string, args ...string) *exec.Cmd {
	cmd := root.Command(t.Context())
	cmd.Path, cmd.Args, cmd.Dir = root.Path(name), append([]string{name}, args...), root.Temp
	return cmd
}

func TestLaunchers(t *testing.T) {
	t.Parallel()
	site, root := copySite(t)
	root.Set(config.ClientFile, "Service.PollingInterval=0.1")
	root.Must("init", "--tc-url", site.TC.URL)
	try := func(name string, args ...string) (string, error) {
		out, err := launcher(t, root, name, args...).CombinedOutput()
		return string(out), err
	}
	must := func(name string, args ...string) string {
		out, err := try(name, args...)
		require.NoError(t, err, "%s %v: %s", name, args, out)
		return out
	}
	parts := []string{runClient, "Module/bin/runmodule.sh", "Scheduler/bin/runscheduler.sh"}
	running := map[string]*exec.Cmd{}
	for _, part := range parts {
		_, err := try(part, "-ping")
		require.Error(t, err, "%s is not running yet", part)
		running[part] = launcher(t, root, part)
		require.NoError(t, running[part].Start())
	}
	for _, part := range parts {
		site.Await(part+" -ping", func() bool { _, err := try(part, "-ping"); return err == nil })
	}

	r, item := submit(site, "ACME/wordcount", tcmock.Request{})
	assert.Equal(t, "3\n", result(t, site, r, item))
	site.Await("the history", func() bool {
		return strings.Contains(must(runClient, "-history"), r.TaskID+",COMPLETE,ACME,wordcount,2,alice,")
	})
	assert.Regexp(t, r.TaskID+" .*COMPLETE", must(util, "-u=infodba", "-p=infodba", "-g=dba", "-a=list"))
	assert.NotContains(t, must(util, "-a=list", "-state=TERMINAL"), r.TaskID)

	must(runClient, "-pause", "true")
	assert.Contains(t, root.Must("status", "--json"), `"allPaused": true`)
	must(runClient, "-pause", "false")
	must(util, "-pf="+root.Path("password"), "-a=resubmit", "-taskid="+r.TaskID)
	complete(t, site, r)
	assert.Equal(t, 2, strings.Count(fmt.Sprint(site.TC.Request(r.UID).History), "COMPLETE"))

	for _, part := range parts {
		must(part, "-stop")
		assert.NoError(t, running[part].Wait(), part)
	}

	require.True(t, site.TC.UpdateRequest(r.UID, "COMPLETE", "TRANSLATING", nil))
	out, err := try(util, "-a=resubmit", "-taskid="+r.TaskID)
	assert.Error(t, err)
	assert.Contains(t, out, "still TRANSLATING")
	must(util, "-a=resubmit", "-taskid="+r.TaskID, "-force")
	require.True(t, site.TC.UpdateRequest(r.UID, "INITIAL", "CANCELLED", nil))
	must(util, "-a=delete", "-provider=ACME", "-state=CANCELLED")
	assert.Empty(t, site.TC.Requests())
}

func TestAPasswordLeavesTheProcessList(t *testing.T) {
	t.Parallel()
	site := harness.New(t, harness.Options{})
	root := site.Found("main")
	site.TC.SetPassword("alice", "canary $x")
	held := site.TC.Hold(tcmock.Hold{Operation: "queryDispatcherRequests"})
	cmd := launcher(t, root, util, "-u=alice", "-p=canary $x", "-a=list")
	require.NoError(t, cmd.Start())
	site.Await("the query", func() bool {
		select {
		case <-held.Reached():
			return true
		default:
			return false
		}
	})
	pids := root.PIDs()
	require.Equal(t, []int{cmd.Process.Pid}, pids)
	line, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pids[0]))
	require.NoError(t, err)
	assert.Contains(t, string(line), "-u=alice")
	assert.NotContains(t, string(line), "canary")
	held.Release()
	assert.NoError(t, cmd.Wait())
}
