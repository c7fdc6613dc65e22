package harness

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
)

// Provider is the provider of every Service.
const Provider = "TEST"

// Service is a service that the probe runs. It makes NAME.out from NAME.txt, stored as IMAN_Rendering.
type Service struct {
	Name string
	// Script runs the probe as an external program, not as a plugin.
	Script bool
	// Direct has no Load, and needs no output.
	Direct bool
	// Attributes are added to its entry in translator.xml, such as licence="nx".
	Attributes string
}

// Offer sets the services up in the root, for its module and its client alike.
func (r *Root) Offer(services ...Service) {
	probe := Program(r.site.t, "probe")
	r.Write("Module/conf/probe.properties", "socket="+r.socket())
	for _, s := range services {
		key := "Translator." + Provider + "." + s.Name
		r.Set(config.ClientFile, key+".Prepare=basic", key+".SourceTypes=Text")
		if s.Direct {
			s.Attributes += ` OutputNeeded="false"`
		} else {
			r.Set(config.ClientFile, key+".Load=basic", key+".Result.out=Text,Text,IMAN_Rendering")
		}
		body := ""
		if s.Script {
			body = fmt.Sprintf(`<TransExecutable dir="%s" name="probe"/><Options><Option name="inputpath" string=""/>`+
				`<Option name="outputdir" string=""/><Option name="clientoption" optionkey="socket" string="" value="%s"/></Options>`,
				filepath.Dir(probe), r.socket())
		} else {
			s.Attributes += fmt.Sprintf(` plugin="%s" settings="Module/conf/probe.properties"`, probe)
		}
		r.Write(filepath.Join(config.DropInDir, s.Name+".xml"), fmt.Sprintf(
			`<Translators><Probe provider="%s" service="%s" isactive="true" %s>%s</Probe></Translators>`, Provider, s.Name, s.Attributes, body))
	}
}

// A socket in the file system reaches the test from a container that is cut off, too.
func (r *Root) socket() string { return filepath.Join(r.Temp, "witness") }

// Run is one run of the probe. It does nothing until it is told.
type Run struct {
	Root *Root
	// Input is the name of the source's file.
	Input   string
	Started time.Time

	conn  net.Conn
	ended atomic.Bool
}

// Finish has the probe write its result.
func (r *Run) Finish() { r.order("finish") }

// FinishWrongly has it write a result that Check will not accept.
func (r *Run) FinishWrongly() { r.order("finish stale") }

// Skip has it succeed with no result, as a direct translator does.
func (r *Run) Skip() { r.order("skip") }

// Decline has a plugin say that nothing needs translating.
func (r *Run) Decline() { r.order("decline") }

// Crash ends its process.
func (r *Run) Crash() { r.order("crash") }

// Split has a plugin replace the request by one for that service. In that service's own runs it is Finish.
func (r *Run) Split(service string) { r.order("split " + service) }

// Fork has it start a child process, which shows as another Run of the same input.
func (r *Run) Fork() { r.order("fork") }

// Ended reports whether the run is over, or its process gone.
func (r *Run) Ended() bool { return r.ended.Load() }

func (r *Run) order(text string) { _, _ = fmt.Fprintln(r.conn, text) } // one that has died takes no orders

// witness sees every run of the probe.
type witness struct {
	runsMu sync.Mutex
	runs   []*Run
	onRun  func(*Run)
}

// OnRun sets what is done with each run from now on, in a goroutine of its own. At first it is Finish.
func (w *witness) OnRun(handle func(*Run)) {
	w.runsMu.Lock()
	defer w.runsMu.Unlock()
	w.onRun = handle
}

// HoldRuns leaves new runs waiting.
func (w *witness) HoldRuns() { w.OnRun(func(*Run) {}) }

// FinishRuns finishes the runs that wait, and all to come.
func (w *witness) FinishRuns() {
	w.OnRun((*Run).Finish)
	for _, run := range w.Running() {
		run.Finish()
	}
}

// Runs gives every run so far, oldest first.
func (w *witness) Runs() []*Run {
	w.runsMu.Lock()
	defer w.runsMu.Unlock()
	return slices.Clone(w.runs)
}

// Running gives the runs that have not ended.
func (w *witness) Running() []*Run { return slices.DeleteFunc(w.Runs(), (*Run).Ended) }

// AwaitRuns waits until there have been n runs, and gives them.
func (s *Site) AwaitRuns(n int) []*Run {
	s.t.Helper()
	s.Await(fmt.Sprint("run ", n, " of the translator"), func() bool { return len(s.Runs()) >= n })
	return s.Runs()[:n]
}

func (s *Site) listen(r *Root) {
	listener, err := net.Listen("unix", r.socket())
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.watch(r, conn)
		}
	}()
}

func (w *witness) watch(r *Root, conn net.Conn) {
	defer conn.Close()
	input, err := bufio.NewReader(conn).ReadString('\n')
	if err != nil {
		return
	}
	run := &Run{Root: r, Input: strings.TrimSpace(input), Started: time.Now(), conn: conn}
	w.runsMu.Lock()
	w.runs = append(w.runs, run)
	handle := w.onRun
	w.runsMu.Unlock()
	if handle == nil {
		handle = (*Run).Finish
	}
	go handle(run)
	_, _ = io.Copy(io.Discard, conn)
	run.ended.Store(true)
}
