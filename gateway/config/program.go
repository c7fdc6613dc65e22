package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// isBare says whether a name has no folder, and is not that of a file in the root.
func (l *loader) isBare(name string) bool {
	if strings.ContainsAny(name, `/\`) {
		return false
	}
	l.stamps.add(l.inRoot(name))
	info, err := os.Stat(l.inRoot(name))
	return err != nil || info.IsDir()
}

// plugin gives a plugin's absolute path, or a bundled plugin's name as it is.
// One that cannot start is offered all the same, so that its requests fail with the reason.
func (l *loader) plugin(name string) (string, error) {
	if l.isBare(name) && filepath.Ext(name) == "" {
		return name, nil
	}
	path, err := l.resolve(name)
	if found, missing := exec.LookPath(path); err == nil && missing == nil {
		path = found // which on Windows adds .exe
	}
	l.stamps.add(path)
	return path, err
}

// CheckProgram says why the file at path cannot be started, or is nil.
func CheckProgram(path string) error {
	_, err := findProgram(path, true)
	return err
}

// command is program, except that a bare name is looked for on the PATH.
func (l *loader) command(name string) (string, error) {
	if !l.isBare(name) {
		return l.program(name, true)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("the executable %s is missing from both the root and the PATH: install it, or give its folder", clip(name))
	}
	return path, nil
}

// program gives the absolute path of a file that is there, and that can be started by itself if it must.
// The settings depend on the file, so putting it right needs no edit.
func (l *loader) program(name string, started bool) (string, error) {
	path, err := l.resolve(name)
	if err != nil {
		return "", err
	}
	l.stamps.add(path)
	return findProgram(path, started)
}

func findProgram(path string, started bool) (string, error) {
	onWindows := runtime.GOOS == "windows"
	if started && !onWindows && slices.Contains([]string{".bat", ".cmd"}, strings.ToLower(filepath.Ext(path))) {
		return "", fmt.Errorf("%s is a Windows batch file, which cannot run here: name a shell script, or run this translator on a Windows module", path)
	}
	found, lookErr := exec.LookPath(path) // which on Windows adds .exe or .bat
	info, err := os.Stat(path)
	switch {
	case started && lookErr == nil:
		return found, nil
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("the executable %s is missing: put it there, or correct the path", path)
	case err != nil:
		return "", fmt.Errorf("the executable %s cannot be reached: %w", path, cause(err))
	case info.IsDir():
		return "", fmt.Errorf("%s is a folder: name the executable in it", path)
	case started && onWindows:
		return "", fmt.Errorf("%s is not a program that Windows can start: name its interpreter in SysExecutable", path)
	case started:
		return "", fmt.Errorf("%s is not executable: run chmod +x on it, or name its interpreter in SysExecutable", path)
	}
	return path, nil
}
