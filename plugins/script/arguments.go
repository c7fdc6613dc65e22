package script

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// arguments gives the command line of a task, program first.
func (c *Command) arguments(task *plugins.Task, outputExtension string) ([]string, error) {
	args := c.launcher()
	// Empty arguments that only hold a place are dropped from the end.
	needed := len(args)
	for _, o := range c.Options {
		value, err := o.resolve(task, outputExtension)
		if err != nil {
			return nil, err
		}
		switch {
		case value == "" && o.String == "":
			if !o.literal() {
				args = append(args, "")
			}
			continue
		case value == "" && !o.literal():
			continue
		case o.String == "" || value == "" || o.glued():
			args = append(args, o.String+value)
		default:
			args = append(args, o.String, value)
		}
		needed = len(args)
	}
	return args[:needed], nil
}

// launcher gives what stands before the options.
func (c *Command) launcher() []string {
	switch interpreter := programName(c.Interpreter); {
	case c.Interpreter == "", interpreter == "cmd" && isBatch(c.Program):
		return []string{c.Program}
	case c.Program == "":
		return []string{c.Interpreter}
	case interpreter == "powershell":
		// Without -File, Windows PowerShell reads its arguments as a command.
		return []string{c.Interpreter, "-File", c.Program}
	default:
		return []string{c.Interpreter, c.Program}
	}
}

// programName gives "cmd" for `C:\Windows\System32\CMD.EXE`, on any system.
func programName(path string) string {
	return strings.TrimSuffix(strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:]), ".exe")
}

// eachInput is inputpath, and has the program run once for each of a source's files.
const eachInput = "eachinput"

func (c *Command) has(option string) bool {
	return slices.ContainsFunc(c.Options, func(o Option) bool { return strings.EqualFold(o.Name, option) })
}

func (o Option) glued() bool { return strings.HasSuffix(o.String, "=") }

func (o Option) literal() bool {
	return !slices.Contains([]string{"inputpath", eachInput, "outputdir", "outputpath", "clientoption"}, strings.ToLower(o.Name))
}

// resolve gives an option's value for a task.
func (o Option) resolve(task *plugins.Task, outputExtension string) (string, error) {
	switch strings.ToLower(o.Name) {
	case "inputpath", eachInput:
		return task.Input, nil
	case "outputdir":
		return task.ResultDir, nil
	case "outputpath":
		stem := strings.TrimSuffix(filepath.Base(task.Input), filepath.Ext(task.Input))
		if strings.Trim(stem, ".") == "" {
			stem = "result"
		}
		return filepath.Join(task.ResultDir, stem+outputExtension), nil
	case "clientoption":
		if value := task.Options[o.Key]; value != "" && value != o.Value {
			if why := o.refusal(value, task); why != "" {
				if mask.SecretKey(o.Key) || mask.SecretKey(o.String) {
					value = mask.Hidden
				}
				return "", fmt.Errorf("the option %q is refused: its value %.200q %s", o.Key, value, why)
			}
			return value, nil
		}
	}
	return o.Value, nil
}

var (
	negativeNumber = regexp.MustCompile(`^-\d+(\.\d+)?$`)
	// Both kinds of slash count on every system, since a wrapper may hand the value to another.
	// A leading @ names a file of arguments to many programs.
	climbs   = regexp.MustCompile(`(^|[/\\=@:])\.\. *($|[/\\])`)
	absolute = regexp.MustCompile(`^(?i:@?([/\\]|[a-z]:[/\\]|file:))`)
)

// refusal says why a request may not give this value, or nothing if it may.
func (o Option) refusal(value string, task *plugins.Task) string {
	switch {
	case strings.ContainsRune(value, 0):
		return "holds a NUL character"
	case value[0] == '-' && !o.glued() && (o.String == "" || !negativeNumber.MatchString(value)):
		return "starts with a dash, so the translator would take it for an option"
	case climbs.MatchString(value),
		(absolute.MatchString(value) || filepath.VolumeName(value) != "") && !inside(task.Dir, value) && !inside(task.ResultDir, value):
		return "is a path that leads outside the task's folder"
	}
	return ""
}

func inside(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// display gives a command line as a POSIX shell would take it, less its secrets.
func display(args []string) string {
	words := hideSecrets(args)
	for i, word := range words {
		if !plainWord.MatchString(strings.ReplaceAll(word, mask.Hidden, "x")) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return mask.Line(strings.Join(words, " "))
}

// hideSecrets works on whole arguments, so that it need not guess where a secret ends.
func hideSecrets(args []string) []string {
	shown := slices.Clone(args)
	for i, arg := range args {
		if name, _, glued := strings.Cut(arg, "="); glued && mask.SecretKey(name) {
			shown[i] = name + "=" + mask.Hidden
		} else if i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") && mask.SecretKey(args[i-1]) {
			shown[i] = mask.Hidden
		}
	}
	return shown
}
