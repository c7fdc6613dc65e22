// Package config reads an installation's settings from Dispatcher's own files.
//
// Each Load function gives settings even when it also gives an error, with defaults in place of what it could not
// read, so that every problem can be shown at once. The error means that the part must not start on them. A fault
// in one service, entry or drop-in file is only a Problem, and disables only that.
package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Where the settings stand in a root.
const (
	ClientFile      = "DispatcherClient/conf/Service.properties"
	SchedulerFile   = "Scheduler/conf/transscheduler.properties"
	ModuleFile      = "Module/conf/transmodule.properties"
	TranslatorsFile = "Module/conf/translator.xml"
	DropInDir       = "Module/conf/translator.d"
)

// The limits on settings, as docs/settings.md states them.
const (
	maxFileSize  = 4 << 20
	maxImports   = 256
	maxProblems  = 1000
	maxEntity    = 64 << 10
	maxExpansion = 16 << 20
	maxDepth     = 32
	maxSlots     = 10_000
	maxTries     = 1000
	maxProgress  = 1_000_000_000
)

// CheckRoot says why a folder cannot be the root that was meant, or is nil.
func CheckRoot(root string) error {
	l := newLoader(root)
	for _, file := range []string{ClientFile, SchedulerFile, ModuleFile} {
		if _, err := os.Stat(filepath.Dir(l.inRoot(file))); !errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	return fmt.Errorf("%s holds no settings: point --root at a root or a copy of Dispatcher's folder, or make one with tcdispatch init", l.root)
}

// loader carries what one reading of a root has found.
type loader struct {
	root     string
	problems []Problem
	refusals []error
	stamps   stamps
}

func newLoader(root string) *loader {
	l := &loader{root: root, stamps: stamps{}}
	abs, err := filepath.Abs(root)
	if err == nil {
		l.root = abs
		_, err = os.Stat(abs)
	}
	if err != nil {
		l.refuse(Place{File: l.root}.Errorf("the root cannot be opened (%v): check --root", cause(err)))
	}
	return l
}

func (l *loader) full() bool { return len(l.problems) > maxProblems }

func (l *loader) report(p Problem) {
	if l.full() {
		return
	}
	if len(l.problems) == maxProblems {
		p = Place{File: p.File}.Errorf("there are more than %d problems; the rest are not shown", maxProblems)
	}
	l.problems = append(l.problems, p)
}

// refuse reports a problem with which the part must not start.
func (l *loader) refuse(p Problem) {
	if !l.full() || len(l.refusals) == 0 {
		l.refusals = append(l.refusals, p)
	}
	l.report(p)
}

func (l *loader) err() error { return errors.Join(l.refusals...) }

func (l *loader) inRoot(name string) string { return filepath.Join(l.root, filepath.FromSlash(name)) }

// read gives a settings file's bytes, and notes that the settings depend on it, even if it is missing.
func (l *loader) read(path string) ([]byte, error) {
	l.stamps.add(path)
	return readBounded(os.Open(path))
}

// list gives the files in dir with that extension, in any case, sorted.
func (l *loader) list(dir, extension string) []string {
	l.stamps.add(dir)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.report(Place{File: dir}.Errorf("the folder cannot be read: %v", cause(err)))
	}
	var paths []string
	for _, entry := range entries {
		// Editors keep their locks and swap files under a leading dot.
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), extension) && name[0] != '.' {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

var windowsPath = regexp.MustCompile(`^([A-Za-z]:[\\/]|\\\\)`)

// resolve makes a path absolute. It may mix both slashes, and starts at the root if it is relative.
func (l *loader) resolve(path string) (string, error) {
	if runtime.GOOS != "windows" && windowsPath.MatchString(path) {
		return "", fmt.Errorf("%s is a Windows path, which this machine does not have: give a path here, or one relative to the root", path)
	}
	path = filepath.FromSlash(strings.ReplaceAll(path, `\`, "/"))
	if filepath.IsAbs(path) {
		return filepath.Clean(path), nil
	}
	return filepath.Join(l.root, path), nil
}

// readBounded reads and closes a file that has just been opened.
func readBounded(file io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB for a settings file", maxFileSize>>20)
	}
	return data, err
}

// decode gives UTF-8 for text that starts with a byte order mark, and any other text as it is.
func decode(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // these decoders replace, and never fail
	return text
}

// cause leaves out the path, for messages that already name it.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
