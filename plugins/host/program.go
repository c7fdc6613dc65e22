package host

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/plugins/internal/wire"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// program says which processes can stand in for each other.
type program struct {
	plugin, checksum string
	// settingsFile keeps one translator's settings out of the memory of another's process.
	settingsFile string
}

// CommandLine gives the program and arguments that start a plugin.
func CommandLine(plugin string) []string {
	if !Bundled(plugin) {
		return []string{plugin}
	}
	self, err := os.Executable()
	if err != nil {
		self = os.Args[0]
	}
	return []string{self, "serve", plugin}
}

func (r *Runner) command(prog program) (*exec.Cmd, error) {
	args := CommandLine(prog.plugin)
	if err := verify(args[0], prog.checksum); err != nil {
		return nil, err
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = r.options.Root
	cmd.Env = slices.DeleteFunc(cmd.Environ(), withheld)
	return cmd, nil
}

// withheld picks our own secrets out of the environment. The rest is the site's, and translators need it.
func withheld(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return strings.HasPrefix(strings.ToUpper(name), "TCDISPATCH_") && mask.SecretKey(name) || slices.Contains(wire.Variables, name)
}

// Checksum gives a file's SHA-256, as the attribute sha256 pins it.
func Checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func verify(path, pinned string) error {
	if pinned == "" {
		return nil
	}
	sum, err := Checksum(path)
	if err == nil && !strings.EqualFold(sum, pinned) {
		return fmt.Errorf("the plugin %s has the checksum %s, not the pinned %s: if it was replaced on purpose, change its sha256 attribute",
			path, sum, pinned)
	}
	return err
}

// identify gives what tells a plugin's file from its replacement. A bundled plugin has none.
func identify(prog program) (os.FileInfo, error) {
	if Bundled(prog.plugin) {
		return nil, nil
	}
	info, err := os.Stat(prog.plugin)
	if errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("the plugin %s is missing: build it, or correct its path in the settings", prog.plugin)
	}
	return info, err
}

func sameFile(a, b os.FileInfo) bool {
	return a == nil || a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && os.SameFile(a, b)
}
