package host

import (
	"cmp"
	"context"
	"encoding/json"
	"io"

	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
	"github.com/tcdispatch/tcdispatch/plugins/script"
)

// StartDaemon starts spec's Daemon, if it has one, in the root. It is started once, and its process tree is
// killed when ctx ends, at Close, or when this process dies. Its output and its end are written to log, as a job's are.
func (r *Runner) StartDaemon(ctx context.Context, spec *Spec, log io.Writer) {
	if spec.Daemon == nil {
		return
	}
	command := script.Command{Program: spec.Daemon.Exec}
	for _, arg := range spec.Daemon.Args {
		command.Options = append(command.Options, script.Option{Value: arg})
	}
	task, _ := json.Marshal(plugins.Task{Dir: ".", Settings: script.Call{Command: command, Daemon: true}.Settings()}) // plain data
	go func() {
		ctx, cancel := r.untilClosed(ctx)
		defer cancel()
		output := &transcript{to: log}
		p, err := r.take(ctx, program{plugin: script.Name}, output)
		var end reply
		if err == nil {
			defer r.retire(p, 0)
			end, err = p.call(ctx, call{start: &wire.Start{Json: task}, output: output})
		}
		if err = cmp.Or(err, end.ended.Err()); err != nil && ctx.Err() == nil {
			output.printf("The Daemon of %v has failed, and is not started again: %v", spec.Service, err)
		}
		output.close()
		// It may have put itself in the background, where it stays in the plugin's tree.
		<-ctx.Done()
	}()
}
