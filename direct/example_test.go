package direct_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/tcdispatch/tcdispatch/direct"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/plugintest"
)

// main is the whole of a direct translator's program.
func main() { direct.Serve(duplicate) }

// duplicate stores a copy of each source.
func duplicate(ctx context.Context, job *direct.Job) error {
	var results []direct.Result
	for _, source := range job.Sources {
		paths, err := job.Download(ctx, source)
		if err != nil {
			return err
		}
		result := direct.Result{Source: source, Type: "Text", Relation: "IMAN_Rendering"}
		for _, path := range paths {
			result.Files = append(result.Files, direct.Upload{Path: path, Reference: "Text"})
		}
		results = append(results, result)
	}
	return job.Store(ctx, results...)
}

func TestMain(m *testing.M) { plugintest.Main(m, main) }

// The program above serves one request, in a process of its own and against a mock Teamcenter.
func Example() {
	c := plugintest.Case{Direct: true, Sources: []plugintest.Dataset{plugintest.Source("Text", "notes.txt", "hello")}}
	end, err := c.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(end.State, end.Results[0].Relation, end.Files())
	// Output: COMPLETE IMAN_Rendering map[notes.txt:hello]
}

// Given no request, as under "tcdispatch plugin run", it works on local files and makes a folder of each result.
func ExampleNew() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	task := &plugins.Task{Dir: dir, ResultDir: filepath.Join(dir, "result"), Log: slog.Default()}
	for _, name := range []string{"notes.txt", "more.txt"} {
		task.Inputs = append(task.Inputs, filepath.Join(dir, name))
		if err := os.WriteFile(filepath.Join(dir, name), []byte("this is "+name), 0o600); err != nil {
			log.Fatal(err)
		}
	}

	translator := direct.New(duplicate)
	defer translator.Close()
	if err := translator.Translate(context.Background(), task); err != nil {
		log.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(task.ResultDir, "notes.txt", "more.txt"))
	fmt.Println(string(text), err)
	// Output: this is more.txt <nil>
}
