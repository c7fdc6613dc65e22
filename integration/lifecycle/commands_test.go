package lifecycle

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestRequestsAreManagedWithTheGatewayDown(t *testing.T) {
	f := setUp(t)
	item, dataset := f.TC.AddSource("Text", "a.txt", "a")
	create := func(args ...string) string {
		return strings.TrimSpace(f.root.Must(append([]string{"request", "create", "TEST/upper"}, args...)...))
	}
	byObject := create("--object", dataset.UID, "--arg", "list=a,b=c", "--arg", "password=hunter22", "--priority", "3")
	byItem := create("--item", item.ID+"/A")
	alices := f.ask(tcmock.Request{Service: "other"}, dataset.UID)
	require.Equal(t, []string{item.Revision.UID}, f.TC.Request(byItem).Primary)

	var shown struct {
		State, Service string
		Priority       int
		Args           map[string]string
	}
	require.NoError(t, json.Unmarshal([]byte(f.root.Must("request", "show", byObject, "--json")), &shown))
	require.Equal(t, "INITIAL TEST/upper a,b=c", shown.State+" "+shown.Service+" "+shown.Args["list"])
	require.Equal(t, 3, shown.Priority)
	require.NotContains(t, f.root.Must("request", "show", byObject), "hunter22")
	require.Equal(t, "[]\n", f.root.Must("request", "list", "--state", "complete", "--json"))

	require.Contains(t, f.root.Must("request", "cancel", "--user", "alice", "--dry-run"), alices.TaskID)
	f.root.Must("request", "cancel", "--service", "TEST/upper")
	require.Equal(t, map[string]int{"CANCELLED": 2, "INITIAL": 1}, nonZero(f.TC.States()))
	require.Contains(t, f.root.Run("request", "cancel", byItem).Stderr, "already ended as CANCELLED")
	require.Equal(t, 1, f.root.Run("request", "wait", byItem).Status)
	require.Contains(t, f.root.Run("request", "wait", alices.TaskID, "--timeout", "50ms").Stderr, "still INITIAL")

	f.TC.SetFaults(tcmock.Faults{DropReplies: 1, Operations: []string{"updateDispatcherRequests"}})
	f.root.Must("request", "resubmit", byItem)
	f.root.Must("request", "delete", byObject, alices.TaskID)
	require.Equal(t, map[string]int{"DELETE": 1, "INITIAL": 1}, nonZero(f.TC.States()))
	require.Zero(t, f.TC.Stats().Servers, "each command logs out")
}

func TestExitStatusTellsWrongUsageFromFailure(t *testing.T) {
	f := setUp(t)
	for line, status := range map[string]int{
		"nonsense": 2, "run cleint": 2, "request nonsense": 2, "request cancel": 2, "request list --state DONE": 2, "pause upper": 2,
		"request create upper": 2, "request create A/b --arg x": 2, "request create A/b --priority 9": 2, "request create A/b --arg tcdispatch.error=x": 2,
		"request show U404": 1, "request create A/b --object nothing": 1, "request create A/b --item none/A": 1, "request create A/b --file missing": 1,
		"ping": 1, "status": 1, "pause": 1, "stop": 0,
	} {
		out := f.root.Run(strings.Fields(line)...)
		require.Equal(t, status, out.Status, "%s: %s", line, out.Stderr)
	}
	f.root.Write("caf\xe9.txt", "named in Latin-1")
	require.Contains(t, f.root.Run("request", "create", "A/b", "--file", "caf\xe9.txt").Stderr, "is not UTF-8")
	require.Empty(t, f.TC.Requests())
}

func TestWaitSaysWhyARequestStandsStill(t *testing.T) {
	f := setUp(t)
	said, err := os.Create(f.root.Path("said"))
	require.NoError(t, err)
	defer said.Close()
	wait := f.root.Command(t.Context(), "request", "create", "TEST/upper", "--start", "2999-01-05 22:00", "--wait")
	wait.Stderr = said
	require.NoError(t, wait.Start())
	f.Await("the reason", func() bool {
		text, _ := os.ReadFile(said.Name())
		return strings.Contains(string(text), " waits: ")
	})
	f.root.Must("request", "cancel", "--state", "INITIAL")
	require.Error(t, wait.Wait())
}

func TestOutDoesNotOverwriteTheInput(t *testing.T) {
	f := setUp(t, "Translator.TEST.same.Result.txt=Text,Text,IMAN_Rendering")
	f.script("same", `tr a-z A-Z <"$1" >"$2/a.txt"`)
	f.root.Start()
	f.root.Write("a.txt", "mine")
	var created struct{ Results []string }
	require.NoError(t, json.Unmarshal([]byte(f.root.Must("request", "create", "TEST/same", "--file", "a.txt", "--out", ".", "--json")), &created))
	require.Len(t, created.Results, 1)
	input, _ := os.ReadFile(f.root.Path("a.txt"))
	result, _ := os.ReadFile(f.root.Path(created.Results[0]))
	require.Equal(t, "mine MINE", string(input)+" "+string(result))
}

func TestPauseDrainAndStop(t *testing.T) {
	f := setUp(t)
	gateway := f.root.Start("--name", "one")
	f.root.AwaitReady()
	require.Contains(t, f.root.Run("run").Stderr, "a scheduler already runs")
	require.Contains(t, f.root.Run("run", "module", "--name", "one").Stderr, "already runs")

	for _, pair := range [][2]string{{"pause TEST/upper", "resume TEST/upper"}, {"pause", "resume"}, {"drain one --wait", "drain one --undo"}} {
		f.root.Must(strings.Fields(pair[0])...)
		require.Regexp(t, "paused|draining", f.root.Must("status"))
		other := f.TC.Stats().Calls["queryDispatcherRequests"] + 2
		f.Await("the client to hear", func() bool { return f.TC.Stats().Calls["queryDispatcherRequests"] >= other })
		job := f.Submit("upper", 1)[0]
		require.Equal(t, 1, f.root.Run("request", "wait", job.TaskID, "--timeout", "500ms").Status)
		require.Equal(t, "INITIAL", f.TC.Request(job.UID).State, pair[0])
		f.root.Must(strings.Fields(pair[1])...)
		f.ends(job.Request, whole)
	}
	require.Contains(t, f.root.Run("drain", "two").Stderr, "no running module")

	f.HoldRuns()
	job := f.Submit("upper", 1)[0]
	run := f.AwaitRuns(4)[3]
	stop := f.root.Command(t.Context(), "stop")
	require.NoError(t, stop.Start())
	f.Await("the client to drain", func() bool { return strings.Contains(f.root.Must("status"), "draining") })
	run.Finish()
	require.NoError(t, stop.Wait())
	require.Zero(t, gateway.Wait())
	require.Equal(t, "COMPLETE", f.TC.Request(job.UID).State)
	require.Equal(t, 1, f.root.Run("ping").Status)
}
