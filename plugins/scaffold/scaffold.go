// Package scaffold writes a new translator: its code, a test, and settings that make its folder a root to try it in.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"text/template"
)

//go:embed all:templates
var templates embed.FS

// layers are the folders of templates that make each kind. In their paths NAME stands for the translator's.
var layers = map[string][]string{
	"script":   {"common", "script"},
	"indirect": {"common", "go", "indirect"},
	"direct":   {"common", "go", "direct"},
}

// Options describe a translator.
type Options struct {
	// Name is the service's, the program's and the folder's.
	Name     string
	Provider string
	// Kind is script, indirect or direct.
	Kind string
	// SDK is a clone of this project, which the kinds in Go build against.
	// If it is empty, one is looked for around this program and the working folder.
	SDK string
}

// Teamcenter keeps 32 characters of a provider and of a service. These patterns also need no quoting in any file.
var (
	namePattern     = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`)
	providerPattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,31}$`)
)

// takenNames are those that the project's own files and folders have, where case may be ignored, or that Go or the settings reserve.
var takenNames = []string{
	"all", "build", "cmd", "dispatcherclient", "go", "logs", "main", "makefile", "module", "results", "run", "scheduler", "service",
	"stage", "std", "test", "tool", "toolchain", "vendor", "work",
}

// Check finds what is wrong with the name, provider or kind.
func (o Options) Check() error {
	switch {
	case !namePattern.MatchString(o.Name):
		return fmt.Errorf("the name %q must start with a lower-case letter, and have at most 32 of a-z, 0-9, _ and -", o.Name)
	case slices.Contains(takenNames, o.Name):
		return fmt.Errorf("the name %q has another use in the new project: choose another", o.Name)
	case !providerPattern.MatchString(o.Provider):
		return fmt.Errorf("the provider %q must start with a letter, and have at most 32 of A-Z, a-z, 0-9, _ and -", o.Provider)
	case layers[o.Kind] == nil:
		return fmt.Errorf("the kind must be script, indirect or direct, not %q", o.Kind)
	}
	return nil
}

// Write makes the folder parent/Name, whole or not at all, and gives the files' paths in it. It overwrites nothing.
func Write(parent string, o Options) ([]string, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	files, err := render(o)
	if err == nil && o.Kind != "script" {
		files["go.mod"], files["go.sum"], err = moduleFiles(o)
	}
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(parent, o.Name)
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists already: choose another name, or remove it", dir)
	} else if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		mode := fs.FileMode(0o666)
		if path.Ext(name) == ".sh" {
			mode = 0o777
		} else if strings.HasSuffix(name, "password") {
			mode = 0o600
		}
		to := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), os.WriteFile(to, files[name], mode)); err != nil {
			return nil, errors.Join(err, os.RemoveAll(dir))
		}
	}
	return names, nil
}

func render(o Options) (map[string][]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	values := struct {
		Options
		Program, QuotedSelf string
	}{o, o.Name, "'" + strings.ReplaceAll(self, "'", `'\''`) + "'"}
	if runtime.GOOS == "windows" {
		values.Program += ".exe"
	}
	files := map[string][]byte{}
	for _, layer := range layers[o.Kind] {
		top := "templates/" + layer + "/"
		err := fs.WalkDir(templates, path.Clean(top), func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			var text bytes.Buffer
			err = template.Must(template.ParseFS(templates, name)).Execute(&text, values)
			files[strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(name, top), ".tmpl"), "NAME", o.Name)] = text.Bytes()
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
