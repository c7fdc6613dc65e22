package plugintest_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/tcdispatch/tcdispatch/indirect"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/plugintest"
)

// main is the plugin under test, which TestMain hands to plugintest.Main.
func main() {
	indirect.Serve(plugins.EachFile(func(_ context.Context, task *indirect.Task) error {
		text, err := os.ReadFile(task.Input)
		if err != nil {
			return err
		}
		return os.WriteFile(indirect.Output(task, ".txt"), []byte(task.Options["heading"]+strings.ToUpper(string(text))), 0o666)
	}))
}

// In a test, plugintest.Run(t, c) takes the place of c.Run and the check of its error.
func Example() {
	c := plugintest.Case{
		Sources:  []plugintest.Dataset{plugintest.Source("Text", "notes.txt", "hello")},
		Args:     map[string]string{"heading": "Notes: "},
		Settings: map[string]string{"Result.txt": "Text,Text,IMAN_Rendering"},
	}
	end, err := c.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(end.State, end.Files(), end.Results[0].Relation)
	// Output: COMPLETE map[notes.txt:Notes: HELLO] IMAN_Rendering
}
