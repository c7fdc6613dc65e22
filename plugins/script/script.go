package script

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/internal/tree"
	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// Plugin runs the [Call] in each task's settings.
var Plugin = plugins.Plugin{Translator: plugins.TranslateFunc(translate)}

// Call is what the host asks of the plugin.
type Call struct {
	Command         Command `json:"command"`
	OutputExtension string  `json:"outputExtension,omitempty"`
	// SettingsFile is named to the program in TCDISPATCH_SETTINGS.
	SettingsFile string `json:"settingsFile,omitempty"`
	// Daemon has the output read for as long as any descendant writes it.
	Daemon bool `json:"daemon,omitempty"`
}

const callKey = "call"

// Settings packs the call as a task's settings.
func (call Call) Settings() map[string]string {
	text, _ := json.Marshal(call) // plain data, which always marshals
	return map[string]string{callKey: string(text)}
}

// linger bounds the wait for a cancelled program, and for children that hold its pipes after it has exited.
const linger = wire.Grace - time.Second

func translate(ctx context.Context, task *plugins.Task) error {
	var call Call
	if err := json.Unmarshal([]byte(task.Settings[callKey]), &call); err != nil {
		return fmt.Errorf("the script plugin runs entries that have a TransExecutable, and cannot be named as a plugin: %w", err)
	}
	if call.Command.has(eachInput) {
		return plugins.EachFile(call.run)(ctx, task)
	}
	if len(task.Inputs) > 1 && call.Command.has("inputpath") {
		fmt.Fprintf(task.Output, "The source has %d files, and inputpath is only the first. To run the translator on each, change that option's name to %s.\n",
			len(task.Inputs), eachInput)
	}
	return call.run(ctx, task)
}

func (call Call) run(ctx context.Context, task *plugins.Task) error {
	c := &call.Command
	cmd, shown, err := call.command(ctx, task)
	if hidden, differs := call.withoutSecrets(task); err == nil && differs {
		_, shown, err = hidden.command(ctx, task)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(task.Output, "$ %s\n", shown)

	stdout, stderr := newWatcher(c.Stdout, task.Output), newWatcher(c.Stderr, task.Output)
	cmd.Dir, cmd.Stdout, cmd.Stderr = task.Dir, stdout, stderr
	cmd.Env = append(cmd.Environ(), "TCDISPATCH_TASK_ID="+task.Request.TaskID)
	if call.SettingsFile != "" {
		cmd.Env = append(cmd.Env, "TCDISPATCH_SETTINGS="+call.SettingsFile)
	}
	if !call.Daemon {
		cmd.WaitDelay = linger
	}
	cmd.Cancel = func() error {
		if tree.TerminateOthers() {
			return nil
		}
		return cmd.Process.Kill()
	}
	if err := tree.StartBound(cmd); err != nil {
		return startFailure(cmd.Args[0], task.Dir, err)
	}
	err = cmd.Wait()
	stdout.endLine()
	stderr.endLine()
	if cmd.ProcessState == nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return c.verdict(cmd.ProcessState, stdout, stderr)
}

// command gives a task's command, and its line for the log.
func (call Call) command(ctx context.Context, task *plugins.Task) (*exec.Cmd, string, error) {
	args, err := call.Command.arguments(task, call.OutputExtension)
	if err != nil {
		return nil, "", err
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	shown, err := call.Command.adapt(cmd)
	return cmd, shown, err
}

// withoutSecrets hides the values that only their optionkey shows to be secret.
func (call Call) withoutSecrets(task *plugins.Task) (hidden Call, differs bool) {
	call.Command.Options = slices.Clone(call.Command.Options)
	for i, o := range call.Command.Options {
		if o.Key != "" && mask.SecretKey(o.Key) && cmp.Or(task.Options[o.Key], o.Value) != "" {
			call.Command.Options[i], differs = Option{String: o.String, Value: mask.Hidden}, true
		}
	}
	return call, differs
}

// verdict names every rule that the run broke.
func (c *Command) verdict(exit *os.ProcessState, stdout, stderr *watcher) error {
	var faults []string
	code := exit.ExitCode()
	switch {
	case !exit.Exited():
		faults = append(faults, fmt.Sprintf("was ended by %v", exit))
	case code != 0 && !slices.Contains(c.GoodExits, code):
		faults = append(faults, fmt.Sprintf("exited with code %d", code))
	}
	for _, s := range []struct {
		name  string
		found *match
	}{{"standard output", stdout.found}, {"standard error", stderr.found}} {
		if s.found != nil {
			faults = append(faults, fmt.Sprintf("printed the error string %q on %s, in the line: %s", s.found.errorString, s.name, s.found.line))
		}
	}
	if len(faults) == 0 {
		return nil
	}
	if stdout.found != nil || stderr.found != nil {
		return request.ErrorString.Mark(errors.New("the translator " + strings.Join(faults, ", and ")))
	}
	last := stderr.last
	if len(last) == 0 {
		last = stdout.last
	}
	if len(last) > 0 {
		faults[0] += "; its last line was: " + quote(last, nil, false)
	}
	return errors.New("the translator " + faults[0])
}

// startFailure tells apart the causes that the system reports alike.
func startFailure(program, dir string, err error) error {
	if errors.Is(err, syscall.ETXTBSY) {
		return plugins.Later(time.Second, "the translator "+program+" is being written")
	}
	_, dirErr := os.Stat(dir)
	_, programErr := os.Stat(program)
	var remedy string
	switch {
	case dirErr != nil:
		remedy = "the task's folder " + dir + " is missing"
	case programErr != nil:
		remedy = "check TransExecutable and SysExecutable in translator.xml"
	case errors.Is(err, fs.ErrNotExist):
		remedy = "the file exists, so the interpreter on its #! line does not, or that line ends in CRLF"
	case errors.Is(err, fs.ErrPermission):
		remedy = "make it executable for the module's user"
	default:
		remedy = "a script needs a #! line or a SysExecutable, and a binary must be built for this machine"
	}
	return fmt.Errorf("cannot start the translator (%w): %s", err, remedy)
}
