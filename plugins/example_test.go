package plugins_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/plugintest"
)

// main is the whole of a plugin's.
func main() { plugins.Serve(plugins.Plugin{Translator: plugins.EachFile(upper)}) }

func upper(_ context.Context, task *plugins.Task) error {
	text, err := os.ReadFile(task.Input)
	switch {
	case err != nil:
		return err
	case len(text) == 0:
		return plugins.Nothing("the text is empty")
	case bytes.HasPrefix(text, []byte("DRAFT")):
		return plugins.Later(time.Hour, "the text is still a draft")
	case bytes.HasPrefix(text, []byte("<html>")):
		return plugins.Split(plugins.Successor{Service: "html"})
	}
	task.Progress(0.5, "read")
	return os.WriteFile(filepath.Join(task.ResultDir, "upper.txt"), bytes.ToUpper(text), 0o644)
}

// This takes requests through that plugin, against a mock Teamcenter. Each is for one dataset.
func Example() {
	for _, files := range [][]plugintest.File{
		{{Name: "a.txt", Content: "one"}, {Name: "b.txt"}, {Name: "c.txt", Content: "three"}},
		{{Name: "a.txt"}, {Name: "b.txt"}},
		{{Name: "a.txt", Content: "DRAFT"}},
		{{Name: "a.txt", Content: "<html>"}},
	} {
		end, err := plugintest.Case{
			Sources:  []plugintest.Dataset{{Files: files}},
			Settings: map[string]string{"Result.txt": "Text,Text,IMAN_Rendering"},
		}.Run(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%q %q %v\n", end.State, end.Reason, end.Files())
	}
	// Output:
	// "COMPLETE" "" map[upper.txt:ONE upper_2.txt:THREE]
	// "NO_TRANS" "a.txt, file 1 of 2: the text is empty" map[]
	// "" "the text is still a draft" map[]
	// "SUPERSEDED" "split into other requests" map[]
}
