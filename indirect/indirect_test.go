package indirect_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/indirect"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
	"github.com/tcdispatch/tcdispatch/plugins/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, main) }

func ExampleOutput() {
	task := &indirect.Task{Input: "/stage/bracket.v2.step", ResultDir: "/stage/result"}
	fmt.Println(filepath.ToSlash(indirect.Output(task, ".glb")))
	// Output: /stage/result/bracket.v2.glb
}

func runExample(t *testing.T, holder string, args map[string]string) (plugintest.Ending, plugintest.Dataset) {
	end := plugintest.Run(t, plugintest.Case{Settings: map[string]string{"Prepare": "plugin", "Load": "plugin"}, Args: args,
		Sources: []plugintest.Dataset{{CheckedOutBy: holder, Statuses: []string{"Released"}, Files: []plugintest.File{{Name: "b.png"}, {Name: "b.prt"}}}}})
	return end, end.Teamcenter.Dataset(end.Request.Primary[0])
}

func TestSourceIsCheckedOutAndInAgain(t *testing.T) {
	t.Parallel()
	end, source := runExample(t, "", nil)
	require.Equal(t, request.Complete, end.State, end)
	assert.Equal(t, 1, end.Teamcenter.Stats().Calls["checkout"])
	assert.Empty(t, source.CheckedOutBy)
	assert.Equal(t, 1, end.Teamcenter.Stats().Logins, "the steps share the client's session")
}

func TestFinishRunsAfterAFailure(t *testing.T) {
	t.Parallel()
	end, source := runExample(t, "dcproxy", map[string]string{"fail": "now"})
	assert.Equal(t, request.Terminal, end.State, end)
	assert.Contains(t, end.Reason, "told to fail: now")
	assert.Empty(t, source.CheckedOutBy)
}

func TestCheckOutWaitsForAnotherUser(t *testing.T) {
	t.Parallel()
	end, source := runExample(t, "alice", nil)
	assert.Equal(t, outcome.Later, end.Kind, end)
	assert.Contains(t, end.Reason, "alice")
	assert.Equal(t, "alice", source.CheckedOutBy)
}
