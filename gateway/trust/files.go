package trust

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

// format is the version of every file that this package writes.
const format = 1

// parts is in order of power: a credential serves for its own part and for those before it.
var parts = []queue.Part{queue.Module, queue.Client, queue.Scheduler}

func rank(part queue.Part) int { return slices.Index(parts, part) }

var settingsFiles = map[queue.Part]string{
	queue.Module: config.ModuleFile, queue.Client: config.ClientFile, queue.Scheduler: config.SchedulerFile,
}

func confFile(root string, part queue.Part, name string) string {
	return filepath.Join(root, filepath.Dir(settingsFiles[part]), name)
}

func authorityFile(root string) string { return confFile(root, queue.Scheduler, "authority.json") }

func ledgerFile(root string) string { return confFile(root, queue.Scheduler, "members.json") }

func credentialFile(root string, part queue.Part) string {
	return confFile(root, part, "credential.json")
}

// versioned starts each file.
type versioned struct {
	Format int `json:"format"`
}

// readFile fails with fs.ErrNotExist if there is no such file.
func readFile[T any](path, remedy string) (T, error) {
	var value T
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	var version versioned
	if json.Unmarshal(data, &version) == nil && version.Format > format {
		return value, fmt.Errorf("%s is in format %d, and this release reads %d: upgrade tcdispatch", path, version.Format, format)
	}
	// The decoder's message may quote a key, so it is left out.
	if version.Format != format || json.Unmarshal(data, &value) != nil {
		return value, damaged(path, remedy)
	}
	return value, nil
}

func damaged(path, remedy string) error { return fmt.Errorf("%s is damaged: %s", path, remedy) }

func writeFile[T any](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return WriteSecret(path, append(data, '\n'))
}

// WriteSecret replaces path whole or not at all, with a file that only its owner can read.
func WriteSecret(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// locked runs change while no other process changes the root's authority or ledger.
func locked(root string, change func() error) error {
	if err := CheckOwner(root); err != nil {
		return err
	}
	lock := flock.New(confFile(root, queue.Scheduler, ".lock"))
	if err := os.MkdirAll(filepath.Dir(lock.Path()), 0o755); err != nil {
		return err
	}
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return change()
}
