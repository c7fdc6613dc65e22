// Package indirect is the kit for translators that never talk to Teamcenter, and for the
// Prepare and Load steps that do it for them.
//
// Most need only [Serve] and [Output], with Prepare and Load set to basic. A Prepare of your own
// builds on [Stage], and a Load of your own on [RunSources] and [Store]; package basic shows how.
package indirect

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/tcdispatch/tcdispatch/plugins"
)

// Task is one run of a translator.
type Task = plugins.Task

// Serve makes this program a translator. To offer Prepare, Load or Finish too, call [plugins.Serve].
func Serve(translate func(ctx context.Context, task *Task) error) {
	plugins.Serve(plugins.Plugin{Translator: plugins.TranslateFunc(translate)})
}

// Output gives the path of a result that is named after the input, with an extension such as ".pdf".
func Output(task *Task, extension string) string {
	return filepath.Join(task.ResultDir, Stem(task.Input)+extension)
}

// Stem gives a file's name without its folder and extension.
func Stem(path string) string {
	name := filepath.Base(path)
	if stem := strings.TrimSuffix(name, filepath.Ext(name)); stem != "" {
		return stem
	}
	return name
}

// Inputs gives the paths of all the files that [Stage] staged for this run's source, in the order of their names.
func Inputs(task *Task) ([]string, error) {
	if task.Input == "" {
		return nil, nil
	}
	dir := filepath.Dir(task.Input)
	if dir == filepath.Clean(task.Dir) {
		return []string{task.Input}, nil
	}
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}
