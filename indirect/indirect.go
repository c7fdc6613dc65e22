// Package indirect is the kit for translators that never talk to Teamcenter, and for the
// Prepare and Load steps that do it for them.
//
// Most need only [Serve] and [Output], with Prepare and Load set to basic. A Prepare of your own
// builds on [Stage], and a Load of your own on [RunSources] and [Store]; package basic shows how.
package indirect

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/tcdispatch/tcdispatch/plugins"
)

// Task is one run of a translator.
type Task = plugins.Task

// Serve makes this program a translator, which is called once for each source. If it reads only
// task.Input, wrap it in [plugins.EachFile]. To offer Prepare, Load or Finish too, call [plugins.Serve].
func Serve(translate func(ctx context.Context, task *Task) error) {
	plugins.Serve(plugins.Plugin{Translator: plugins.TranslateFunc(translate)})
}

// Output gives the path of a result that is named after the input, with an extension such as ".pdf".
func Output(task *Task, extension string) string {
	name := filepath.Base(task.Input)
	return filepath.Join(task.ResultDir, cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name)+extension)
}
