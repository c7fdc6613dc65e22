package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

// timeShapes times requests that are wide rather than many.
func timeShapes(g *growth) {
	g.time("primary objects", 500, func(r *rig, n int, w stopwatch) {
		root := r.startWarm()
		sources := make([]source, n)
		create := []string{"request", "create", provider + "/unserved"}
		for i := range sources {
			sources[i] = r.newSource()
			create = append(create, "--object", sources[i].dataset)
		}
		id := r.timeLife(w, r.submit(tcmock.Request{}, sources...))
		w.command(root, "request show ID", id)
		w.command(root, "request explain ID", id)
		w.best("`request create --object ...`", func() { root.Must(create...) })
		r.browse(root, w, id, "/requests/ID", "/api/v1/requests/ID")
	})
	g.time("result files", 1000, func(r *rig, n int, w stopwatch) {
		root := r.startWarm()
		model, s := tcmock.Request{Args: map[string]string{"copies": fmt.Sprint(n)}}, r.newSource()
		r.timeLife(w, r.submit(model, s))
		again := r.submit(model, s)
		r.awaitComplete(len(r.jobs))
		w.note("the same again, replacing the result", elapsed([]life{r.check(again)}))

		out, dataset := root.Path("out"), r.newSource().dataset
		w.once("`request create --out`", func() {
			root.Must("request", "create", provider+"/"+service, "--object", dataset, "--arg", fmt.Sprint("copies=", n), "--out", out)
		})
		if files, _ := os.ReadDir(out); len(files) != n {
			r.Fatalf("--out gave %d files of %d", len(files), n)
		}
	})
}

// startWarm starts a gateway that polls often, and sees one request through.
func (r *rig) startWarm() *harness.Root {
	root := r.found()
	setPoll(root, quickPoll)
	root.Start()
	r.fill(1, tcmock.Request{})
	r.awaitComplete(1)
	return root
}

// timeLife notes a job's time from claim to COMPLETE, and gives its task id.
func (r *rig) timeLife(w stopwatch, j job) string {
	r.awaitComplete(len(r.jobs))
	w.note("claim to COMPLETE", elapsed([]life{r.check(j)}))
	return r.TC.Request(j.uid).TaskID
}

// command times a command that can be repeated, with id in place of ID.
func (w stopwatch) command(root *harness.Root, line, id string) {
	w.best("`"+line+"`", func() { root.Must(strings.Fields(strings.Replace(line, "ID", id, 1))...) })
}

// change times one that cannot.
func (w stopwatch) change(root *harness.Root, line string) {
	w.once("`"+line+"`", func() { root.Must(strings.Fields(line)...) })
}
