package lifecycle

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestEachStepFailsWithItsCause(t *testing.T) {
	f := setUp(t)
	f.script("moody", `case $(cat "$1") in fail) echo "no licence for -p=hunter22" >&2; exit 3;; stray) touch "$2/x.odd";; *) cp "$1" "$2/x.out";; esac`)
	f.root.Start()
	moody := tcmock.Request{Service: "moody"}

	empty := f.TC.AddDataset(f.TC.AddItem("").Revision.UID, tcmock.Dataset{Name: "hollow"})
	r := f.ends(f.ask(moody, empty.UID), "INITIAL PREPARING TERMINAL")
	require.Contains(t, r.Args["tcdispatch.error"], "hollow")

	_, stray := f.source("b.txt", "stray")
	r = f.ends(f.ask(moody, stray), "INITIAL PREPARING SCHEDULED TRANSLATING LOADING TERMINAL")
	require.Contains(t, r.Args["tcdispatch.error"], "x.odd")

	revision, dataset := f.source("a.txt", "fail")
	r = f.ends(f.ask(moody, dataset), "INITIAL PREPARING SCHEDULED TRANSLATING TERMINAL")
	require.Contains(t, r.Args["tcdispatch.error"], "no licence")
	require.Contains(t, r.DataFiles["tcdispatch.log"].Content, "no licence")
	require.NotContains(t, r.Args["tcdispatch.error"]+r.DataFiles["tcdispatch.log"].Content, "hunter22")
	wait := f.root.Run("request", "wait", r.TaskID)
	require.Equal(t, 1, wait.Status)
	require.Contains(t, wait.Stderr, "no licence")

	f.TC.PutFile(dataset, tcmock.File{Name: "a.txt", Content: "mended"})
	f.root.Must("request", "resubmit", r.TaskID)
	r = f.ends(r, "INITIAL PREPARING SCHEDULED TRANSLATING TERMINAL "+whole)
	require.Empty(t, r.Args["tcdispatch.error"])
	require.Equal(t, "mended", f.result(revision))
	f.awaitEmptyStaging()
}

func TestMissingPluginFailsOnlyItsOwnRequest(t *testing.T) {
	f := setUp(t, "Translator.TEST.gone.Prepare=basic", "Translator.TEST.gone.Load=basic", "Translator.TEST.gone.Result.out=Text,Text,IMAN_Rendering")
	f.root.Write("Module/conf/translator.d/gone.xml", `<Gone provider="TEST" service="gone" isactive="true" plugin="plugins/gone"/>`)
	require.Regexp(t, `plugins/gone is missing`, f.root.Run("doctor", "--offline").Stdout)
	f.root.Start()
	r := f.ends(f.Submit("gone", 1)[0].Request, "INITIAL PREPARING SCHEDULED TRANSLATING TERMINAL")
	require.Contains(t, r.Args["tcdispatch.error"], "plugins/gone")
	f.ends(f.Submit("upper", 1)[0].Request, whole)
}

func TestNothingToTranslateIsASuccess(t *testing.T) {
	f := setUp(t)
	f.root.Start()
	_, pdf := f.TC.AddSource("PDF", "a.pdf", "%PDF")
	r := f.ends(f.ask(tcmock.Request{}, pdf.UID), "INITIAL PREPARING NO_TRANS")
	require.Contains(t, f.root.Must("request", "wait", r.TaskID), "NO_TRANS")
	require.Empty(t, f.Runs())

	f.OnRun((*harness.Run).Decline)
	_, dataset := f.source("a.txt", "a")
	f.ends(f.ask(tcmock.Request{}, dataset), "INITIAL PREPARING SCHEDULED TRANSLATING NO_TRANS")
}

func TestMixedSetIsSplitOnceThoughRepliesAreLost(t *testing.T) {
	f := setUp(t, "Translator.TEST.upper.Split.PDF=TEST/pdf", "Service.Filters=OwningUserFilter", "Service.OwningUserFilter.User=alice")
	f.script("pdf", `cp "$1" "$2/copy.out"`)
	f.TC.SetFaults(tcmock.Faults{DropReplies: 1, Operations: []string{"createDispatcherRequest"}})
	f.root.Start()
	textRevision, text := f.source("a.txt", "a")
	item, pdf := f.TC.AddSource("PDF", "b.pdf", "%PDF")
	parent := f.ask(tcmock.Request{Args: map[string]string{"dpi": "300"}}, text, pdf.UID)

	require.Equal(t, 2, strings.Count(f.root.Must("request", "wait", parent.TaskID), "COMPLETE"))
	f.ends(parent, "INITIAL PREPARING SUPERSEDING SUPERSEDED")
	require.Equal(t, map[string]int{"SUPERSEDED": 1, "COMPLETE": 2}, nonZero(f.TC.States()))
	for _, successor := range f.TC.Requests("COMPLETE") {
		require.Equal(t, "300", successor.Args["dpi"])
	}
	require.Equal(t, "A", f.result(textRevision))
	require.Equal(t, "%PDF", f.result(item.Revision.UID))
}

func TestTranslatorMaySplitButNotForEver(t *testing.T) {
	f := setUp(t)
	f.root.Offer(harness.Service{Name: "other"})
	f.OnRun(func(run *harness.Run) { run.Split([]string{"upper", "other"}[len(f.Runs())%2]) })
	f.root.Start()
	_, dataset := f.source("a.txt", "a")
	parent := f.ask(tcmock.Request{}, dataset)
	wait := f.root.Run("request", "wait", parent.TaskID)
	require.Equal(t, 1, wait.Status)
	require.Contains(t, wait.Stderr, "splits in a row")
	f.ends(parent, "INITIAL PREPARING SCHEDULED TRANSLATING SUPERSEDING SUPERSEDED")
	f.ends(f.TC.Requests("TERMINAL")[0], "INITIAL PREPARING SCHEDULED TRANSLATING SUPERSEDING TERMINAL")
}

func nonZero(counts map[string]int) map[string]int {
	kept := map[string]int{}
	for key, n := range counts {
		if n > 0 {
			kept[key] = n
		}
	}
	return kept
}

// Another program may take a request from us in any state. Nothing of it is loaded, and its translator stops.
func TestRequestIsTakenAwayInEachState(t *testing.T) {
	holds := map[string]tcmock.Hold{"PREPARING": {Operation: tcmock.Download}, "LOADING": {Operation: tcmock.Upload}}
	for _, state := range []string{"PREPARING", "SCHEDULED", "TRANSLATING", "LOADING"} {
		t.Run(state, func(t *testing.T) {
			f := setUp(t)
			f.root.Offer(harness.Service{Name: "single"})
			f.root.Start()
			for _, how := range []string{"cancel", "delete", "erase", "Siemens"} {
				f.HoldRuns()
				var held *tcmock.Held
				if hold, ok := holds[state]; ok {
					held = f.TC.Hold(hold)
					f.FinishRuns()
				} else if state == "SCHEDULED" {
					f.AwaitState(f.Submit("single", 1)[0].UID, "TRANSLATING")
				}
				job := f.Submit("single", 1)[0]
				job.NoResult = true
				f.AwaitState(job.UID, state)
				if held != nil {
					<-held.Reached()
				} else {
					f.Await("a translator to run", func() bool { return len(f.Running()) == 1 })
				}
				switch how {
				case "erase":
					f.TC.Delete(job.UID)
				case "Siemens":
					f.root.Must("pause") // so that we do not win it back; this is the last case
					require.True(t, f.TC.UpdateRequest(job.UID, state, "INITIAL", nil))
					require.True(t, f.TC.UpdateRequest(job.UID, "INITIAL", "PREPARING", nil))
				default:
					f.root.Must("request", how, job.TaskID)
				}
				left := f.TC.Request(job.UID).History
				if held != nil {
					time.Sleep(50 * time.Millisecond) // the swap guards only the state, so a claim seen this moment is trusted
					held.Release()
				}
				f.Await("its files to go", func() bool { return gone(f.root.Path("Stage/DC/" + job.TaskID)) })
				if state == "TRANSLATING" {
					f.Await("its translator to stop", func() bool { return len(f.Running()) == 0 })
				}
				f.FinishRuns()
				f.awaitEmptyStaging()
				require.Equal(t, left, f.TC.Request(job.UID).History, how)
				for _, result := range f.TC.Related(job.Revision, "IMAN_Rendering") {
					// A dataset that we had only created stays for a new owner, who may be filling it.
					require.Equal(t, "Siemens", how, "a dataset was left")
					require.Empty(t, result.Files)
				}
			}
		})
	}
}

func gone(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}

func TestResetRequestStartsAgainAfterItsTranslatorHasStopped(t *testing.T) {
	f := setUp(t)
	f.HoldRuns()
	f.root.Start()
	job := f.Submit("upper", 1)[0]
	first := f.AwaitRuns(1)[0]
	f.AwaitState(job.UID, "TRANSLATING")
	require.Equal(t, 1, f.root.Run("request", "resubmit", job.TaskID).Status)
	f.root.Must("request", "resubmit", "--force", job.TaskID)
	second := f.AwaitRuns(2)[1]
	f.Await("the first run to end", first.Ended)
	second.Finish()
	f.ends(job.Request, "INITIAL PREPARING SCHEDULED TRANSLATING "+whole)
	f.Check()
}

func TestCheckedOutTargetIsWaitedFor(t *testing.T) {
	f := setUp(t)
	gateway := f.root.Start()
	revision, dataset := f.source("a.txt", "one")
	f.ends(f.ask(tcmock.Request{}, dataset), whole)
	target := f.TC.Related(revision, "IMAN_Rendering")[0].UID
	f.TC.CheckOut(target, "alice")
	f.TC.PutFile(dataset, tcmock.File{Name: "a.txt", Content: "two"})
	r := f.ask(tcmock.Request{}, dataset)
	f.Await("the wait to be logged", func() bool {
		log, _ := os.ReadFile(f.root.Path("Logs/Tasks/" + r.TaskID + ".log"))
		return strings.Contains(string(log), "checked out")
	})
	require.Equal(t, "LOADING", f.TC.Request(r.UID).State)
	require.Equal(t, "ONE", f.result(revision))

	// The wait outlasts a restart, and the translator does not run again.
	require.Zero(t, gateway.Stop())
	f.root.Start()
	f.TC.CheckOut(target, "")
	f.ends(r, whole)
	require.Equal(t, "TWO", f.result(revision))
	require.Len(t, f.Runs(), 2)
}

func TestRequestTextStaysText(t *testing.T) {
	f := setUp(t)
	f.script("copy", `cat "$1" >"$2/copy.out"`)
	f.root.Start()
	for i, name := range []string{"a b.txt", "零件.txt", `it's "x".txt`, "$(touch pwned).txt", "a&b;c.txt", "-rf.txt", "../../up.txt", "a\nb.txt"} {
		revision, dataset := f.source(name, fmt.Sprint("text ", i))
		f.ends(f.ask(tcmock.Request{Service: "copy"}, dataset), whole)
		require.Equal(t, fmt.Sprint("text ", i), f.result(revision), name)
	}
	require.Equal(t, 9, strings.Count(f.root.Must("request", "list"), "\n"))
	f.awaitEmptyStaging()
	require.True(t, gone(f.root.Path("pwned")) && gone(f.root.Path("Stage/up.txt")))
}

func TestUnusableStagingFolderIsWaitedFor(t *testing.T) {
	for _, part := range []string{"client", "module"} {
		t.Run(part, func(t *testing.T) {
			f := setUp(t)
			worker := f.root.Admit("worker", "module")
			worker.Offer(harness.Service{Name: "upper"})
			// A file in the folder's place stops root too, as a share that has gone would.
			root, blocked := f.root, "Stage/DC"
			if part == "module" {
				root, blocked = worker, "Stage/Work"
			}
			root.Write(blocked, "")
			f.root.Start("client", "scheduler")
			worker.Start()

			revision, dataset := f.source("a.txt", "a")
			r := f.ask(tcmock.Request{}, dataset)
			f.Await("ping to give the cause", func() bool {
				return strings.Contains(root.Run("ping", part).Stdout, "no folder can be made in Staging.Dir")
			})
			require.NoError(t, os.Remove(root.Path(blocked)))
			f.ends(r, whole)
			require.NotEmpty(t, f.result(revision))
		})
	}
}

func TestABlockedFilesPortIsNamed(t *testing.T) {
	f := setUp(t)
	// The module reaches the scheduler through a door that forwards Port, and not the files' port above it.
	door, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", harness.FreePorts(t)))
	require.NoError(t, err)
	defer door.Close()
	go func() {
		for near, err := door.Accept(); err == nil; near, err = door.Accept() {
			go func() {
				defer near.Close()
				if far, err := net.Dial("tcp", f.root.Addr()); err == nil {
					go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
					_, _ = io.Copy(near, far)
				}
			}()
		}
	}()
	worker := f.root.Admit("worker", "module", "--address", door.Addr().String())
	worker.Offer(harness.Service{Name: "upper"})
	f.root.Start("client", "scheduler")
	module := worker.Start()

	_, dataset := f.source("a.txt", "a")
	r := f.ask(tcmock.Request{}, dataset)
	port := fmt.Sprint(":", door.Addr().(*net.TCPAddr).Port+2)
	f.Await("explain to name the port", func() bool { return strings.Contains(f.root.Run("request", "explain", r.TaskID).Stdout, port) })
	f.Await("the log to name it", func() bool { return strings.Contains(module.Log(), port) })
	require.Zero(t, module.Stop(), "a stalled task does not keep the module from stopping")
	f.root.Start("module")
	f.ends(r, whole)
}
