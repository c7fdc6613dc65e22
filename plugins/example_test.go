package plugins_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/host"
)

// upper is a whole translator.
func upper(_ context.Context, task *plugins.Task) error {
	text, err := os.ReadFile(task.Input)
	if err != nil {
		return err
	}
	if len(text) == 0 {
		return plugins.Nothing("the file is empty")
	}
	task.Log.Info("converting", "bytes", len(text))
	return os.WriteFile(filepath.Join(task.ResultDir, "upper.txt"), bytes.ToUpper(text), 0o644)
}

// A plugin's main is the one call to Serve. Here the test binary is the plugin too.
func TestMain(m *testing.M) {
	if plugins.Hosted() {
		plugins.Serve(plugins.Plugin{Translator: plugins.TranslateFunc(upper)})
		return
	}
	m.Run()
}

// This runs the translator in a process of its own, as a module does.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	self, _ := os.Executable()
	_ = os.WriteFile(filepath.Join(dir, "note.txt"), []byte("hello"), 0o644)

	runner := host.NewRunner(host.Options{})
	defer runner.Close()
	report := runner.Run(context.Background(), host.Job{
		Spec:      &host.Spec{Plugin: self, OutputNeeded: true},
		Plan:      plugins.Plan{Runs: []plugins.Run{{Input: "note.txt"}}},
		Dir:       dir,
		ResultDir: filepath.Join(dir, "result"),
		Log:       os.Stdout,
	})
	result, _ := os.ReadFile(filepath.Join(dir, "result", "upper.txt"))
	fmt.Println(report.Outcome.Kind, report.Results[0].Files, string(result))
	// Output:
	// | msg=converting bytes=5
	// done [upper.txt] HELLO
}
