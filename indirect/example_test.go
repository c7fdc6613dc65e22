package indirect_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/indirect"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/plugintest"
)

// prepare checks the sources out, stages their .prt files under a fixed name, and writes a parameter file.
func prepare(ctx context.Context, step *plugins.Step) (plugins.Plan, error) {
	if err := indirect.CheckOut(ctx, step); err != nil {
		return plugins.Plan{}, err
	}
	var sources []datasets.Source
	for _, source := range step.Sources {
		for _, file := range source.Files {
			if filepath.Ext(file.Name) == ".prt" {
				file.Name = "model.prt"
				source.Files = []datasets.File{file}
				sources = append(sources, source)
			}
		}
	}
	if len(sources) == 0 {
		return plugins.Plan{}, plugins.Nothing("there is no .prt file")
	}
	plan, err := indirect.Stage(ctx, step, sources)
	if err != nil {
		return plan, err
	}
	parameters := filepath.Join(step.Dir, "parameters.ini")
	for _, run := range plan.Runs {
		run.Options["parameters"] = parameters
	}
	revisions, err := indirect.RevisionProperties(ctx, step, sources, "item_revision_id")
	if err != nil {
		return plan, err
	}
	plan.Values = map[string]string{"name": "Report on revision " + revisions[0]["item_revision_id"]}
	return plan, os.WriteFile(parameters, []byte("units=mm"), 0o666)
}

func translate(_ context.Context, task *indirect.Task) error {
	parameters, err := os.ReadFile(task.Options["parameters"])
	if err != nil {
		return err
	}
	if task.Options["fail"] != "" {
		return fmt.Errorf("told to fail: %s", task.Options["fail"])
	}
	return os.WriteFile(indirect.Output(task, ".txt"), parameters, 0o666)
}

// load stores each result under the name that prepare chose, with its source's status if that is Released.
func load(ctx context.Context, step *plugins.Step, plan plugins.Plan, results []plugins.Result) error {
	sources, err := indirect.RunSources(step, plan)
	if err != nil {
		return err
	}
	var all []datasets.Result
	for _, result := range results {
		all = append(all, datasets.Result{Source: sources[result.Run], Name: plan.Values["name"], Type: "Text", Relation: "IMAN_reference",
			Files: []datasets.Upload{{Path: filepath.Join(result.Dir, result.Files[0]), Reference: "Text"}}})
	}
	_, err = indirect.Store(ctx, step, all, "Released")
	return err
}

func finish(ctx context.Context, step *plugins.Step, _ request.State) error {
	return indirect.CheckIn(ctx, step)
}

// main offers all four steps. The service has Prepare and Load set to plugin:PATH.
func main() {
	plugins.Serve(plugins.Plugin{
		TaskPrep:          plugins.PrepareFunc(prepare),
		Translator:        plugins.TranslateFunc(translate),
		DatabaseOperation: plugins.LoadFunc(load),
		Finisher:          plugins.FinishFunc(finish),
	})
}

// This takes a request through that plugin, against a mock Teamcenter.
func Example() {
	end, err := plugintest.Case{
		Settings: map[string]string{"Prepare": "plugin", "Load": "plugin"},
		Sources:  []plugintest.Dataset{{Statuses: []string{"Released"}, Files: []plugintest.File{{Name: "b.png"}, {Name: "b.prt"}}}},
	}.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(end.State, end.Files())
	for _, result := range end.Results {
		fmt.Println(result.Name, result.Statuses)
	}
	// Output:
	// COMPLETE map[model.txt:units=mm]
	// Report on revision A [Released]
}
