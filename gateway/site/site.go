// Package site writes a new root, with launchers that answer to Dispatcher's commands.
package site

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

//go:embed templates
var templates embed.FS

// DefaultUser is the name that Dispatcher's proxy user has at most sites.
const DefaultUser = "dcproxy"

// Options says what goes into a new root. Only URL is needed.
type Options struct {
	URL  string
	User string
	// PasswordFile is absolute, or relative to the working folder. It is named in the settings, never copied.
	PasswordFile string
	// Port is the scheduler's.
	Port          int
	ConsoleListen string
	// Executable is the tcdispatch that the launchers call; by default, this program.
	Executable string
}

// File is one file of a root.
type File struct {
	Path string `json:"path"`
	// Written is false if the file was there already, and was left alone.
	Written bool `json:"written"`
}

// launcher fills the launcher templates. dispatcher_util is the one with no Part.
type launcher struct {
	Dir, Name, Part                string
	Executable                     string
	PasswordVariable, LineVariable string
}

var (
	launchers = []launcher{
		{Dir: "Scheduler", Name: "runscheduler", Part: "scheduler"},
		{Dir: "Module", Name: "runmodule", Part: "module"},
		{Dir: "DispatcherClient", Name: "runDispatcherClient", Part: "client"},
		{Dir: "DispatcherClient", Name: "dispatcher_util", PasswordVariable: passwordVariable, LineVariable: lineVariable},
	}
	launcherExtensions = []string{".sh", ".bat"}
)

// ForeignLaunchers gives the files that have a launcher's name and start something else, as in a copy of Dispatcher's folder.
func ForeignLaunchers(root string) (paths []string) {
	for _, l := range launchers {
		for _, extension := range launcherExtensions {
			name := filepath.Join(root, l.Dir, "bin", l.Name+extension)
			if text, err := os.ReadFile(name); err == nil && !bytes.Contains(text, []byte("tcdispatch")) {
				paths = append(paths, name)
			}
		}
	}
	return paths
}

// Init writes the files that a root lacks, and overwrites none.
func Init(root string, options Options) ([]File, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(trust.CheckOwner(root), options.complete(root)); err != nil {
		return nil, err
	}
	w := writer{root: root}
	for _, name := range []string{
		config.ClientFile, config.SchedulerFile, config.ModuleFile, config.TranslatorsFile, "Module/conf/pdfsplit.properties",
	} {
		w.write(name, path.Base(name), options)
	}
	for _, l := range launchers {
		l.Executable = options.Executable
		for _, extension := range launcherExtensions {
			w.write(path.Join(l.Dir, "bin", l.Name+extension), "launcher"+extension, l)
		}
	}
	if w.err != nil {
		return w.files, w.err
	}
	return w.files, os.MkdirAll(filepath.Join(root, config.DropInDir), 0o755)
}

// InitModule gives the bundled translators to a root that has no entries of its own, such as one that has just joined.
func InitModule(root string) ([]File, error) {
	module, _ := config.LoadModule(root) // its faults are for run and doctor to name
	if len(module.Entries) > 0 {
		return nil, nil
	}
	w := writer{root: module.Root}
	w.write(config.TranslatorsFile, path.Base(config.TranslatorsFile), Options{})
	return w.files, w.err
}

// Check refuses options that would make a root that cannot start.
func (o *Options) Check() error {
	if _, err := config.ParseTeamcenterURL(o.URL); err != nil {
		return fmt.Errorf("the Teamcenter URL: %w", err)
	}
	if _, err := config.ParseListen(cmp.Or(o.ConsoleListen, "off")); err != nil {
		return fmt.Errorf("the console's address: %w", err)
	}
	if o.Port < 0 || o.Port > config.MaxPort {
		return fmt.Errorf("the scheduler's port must be from 1 to %d", config.MaxPort)
	}
	return nil
}

func (o *Options) complete(root string) (err error) {
	if err := o.Check(); err != nil {
		return err
	}
	o.User = cmp.Or(o.User, DefaultUser)
	if o.PasswordFile != "" {
		if o.PasswordFile, err = filepath.Abs(o.PasswordFile); err != nil {
			return err
		}
		// A file inside the root is named from it, so that the root can be moved.
		if inside, err := filepath.Rel(root, o.PasswordFile); err == nil && filepath.IsLocal(inside) {
			o.PasswordFile = inside
		}
		o.PasswordFile = filepath.ToSlash(o.PasswordFile)
	}
	if o.Executable == "" {
		o.Executable, err = os.Executable()
	}
	return err
}

// writer stops at its first error.
type writer struct {
	root  string
	files []File
	err   error
}

func (w *writer) write(name, templateName string, data any) {
	if w.err != nil {
		return
	}
	var text bytes.Buffer
	w.err = template.Must(template.New(templateName).Funcs(template.FuncMap{
		"property": strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`).Replace,
		"sh":       func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" },
		"bat":      strings.NewReplacer("%", "%%").Replace,
	}).ParseFS(templates, "templates/"+templateName)).Execute(&text, data)
	if w.err != nil {
		return
	}
	content, mode := text.Bytes(), fs.FileMode(0o644)
	switch path.Ext(name) {
	case ".sh":
		mode = 0o755
	case ".bat":
		content = bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n")) // cmd.exe misreads labels without them
	}
	file := File{Path: filepath.Join(w.root, name)}
	if file.Written, w.err = create(file.Path, content, mode); w.err == nil {
		w.files = append(w.files, file)
	}
}

// create writes a file unless something has its name. It leaves no partial file, which the next Init would keep.
func create(name string, content []byte, mode fs.FileMode) (bool, error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return false, err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return false, errors.Join(err, os.Remove(name))
	}
	return true, nil
}
