package direct_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/tcdispatch/tcdispatch/direct"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// A program would hand the function to direct.Serve. Here it runs on a local file, as under "tcdispatch plugin run".
func Example() {
	translator := direct.New(func(ctx context.Context, job *direct.Job) error {
		var results []direct.Result
		for _, source := range job.Sources {
			paths, err := job.Download(ctx, source)
			if err != nil {
				return err
			}
			results = append(results, direct.Result{Source: source, Name: "archive", Type: "MISC", Relation: "IMAN_reference",
				Files: []direct.Upload{{Path: paths[0], Name: "copy.bin", Reference: "MISC_BINARY"}}})
		}
		return job.Store(ctx, results...)
	})

	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	task := &plugins.Task{Dir: dir, Input: filepath.Join(dir, "notes.txt"), ResultDir: filepath.Join(dir, "result"), Log: slog.Default()}
	_ = os.WriteFile(task.Input, []byte("hello"), 0o600)
	err := translator.Translate(context.Background(), task)
	text, _ := os.ReadFile(filepath.Join(task.ResultDir, "archive", "copy.bin"))
	fmt.Println(string(text), err)
	// Output: hello <nil>
}
