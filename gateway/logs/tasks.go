package logs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	maxTaskLog  = 8 << 20
	maxTaskLogs = 512 << 20
	// diskBlock is the least that a file takes, so the total also bounds the number of files.
	diskBlock = 4 << 10
)

// Tasks keeps one log for each task, and drops the oldest when together they pass their limit.
// Several processes may share its folder.
type Tasks struct {
	dir            string
	maxOne, maxAll int64

	room    atomic.Int64 // what may be added before the folder is measured again
	pruning sync.Mutex
}

// OpenTasks gives the task logs under a log folder. It touches nothing until the first Append.
func OpenTasks(logDir string) *Tasks {
	t := &Tasks{dir: filepath.Join(logDir, "Tasks"), maxOne: maxTaskLog, maxAll: maxTaskLogs}
	t.room.Store(1 << 20)
	return t
}

// Path gives the file of a task's log, which is inside the folder whatever the id holds.
func (t *Tasks) Path(taskID string) string {
	return filepath.Join(t.dir, url.QueryEscape(taskID)+".log")
}

// Append adds text, which the caller has masked, to a task's log.
func (t *Tasks) Append(taskID string, text []byte) error {
	const flags = os.O_RDWR | os.O_CREATE | os.O_APPEND
	file, err := os.OpenFile(t.Path(taskID), flags, 0o640)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(t.dir, 0o750); err == nil {
			file, err = os.OpenFile(t.Path(taskID), flags, 0o640)
		}
	}
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = file.Write(text)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	if size+int64(len(text)) > t.maxOne {
		if err := t.shorten(taskID); err != nil {
			return err
		}
	}
	if t.room.Add(onDisk(size)-onDisk(size+int64(len(text)))) < 0 {
		return t.prune()
	}
	return nil
}

// Remove deletes a task's log, if it has one.
func (t *Tasks) Remove(taskID string) error {
	if err := os.Remove(t.Path(taskID)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// shorten keeps the end of a log, where the verdict is.
func (t *Tasks) shorten(taskID string) error {
	text, err := os.ReadFile(t.Path(taskID))
	if err != nil {
		return err
	}
	cut := max(0, len(text)-int(t.maxOne/2))
	return os.WriteFile(t.Path(taskID), fmt.Appendf(nil, "[%d earlier bytes dropped]\n%s", cut, text[cut:]), 0o640) //nolint:gosec // for the operators' group
}

func onDisk(size int64) int64 { return (size + diskBlock - 1) / diskBlock * diskBlock }

// prune deletes the oldest logs until an eighth of the limit is free, so that it runs seldom.
func (t *Tasks) prune() error {
	if !t.pruning.TryLock() {
		return nil
	}
	defer t.pruning.Unlock()
	t.room.Store(t.maxAll / 8)
	entries, err := os.ReadDir(t.dir)
	type log struct {
		name          string
		size, written int64
	}
	var logs []log
	var total int64
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".log" {
			logs = append(logs, log{entry.Name(), onDisk(info.Size()), info.ModTime().UnixNano()})
			total += onDisk(info.Size())
		}
	}
	slices.SortFunc(logs, func(a, b log) int { return cmp.Compare(a.written, b.written) })
	for ; len(logs) > 0 && total > t.maxAll-t.maxAll/8; logs = logs[1:] {
		if os.Remove(filepath.Join(t.dir, logs[0].name)) == nil {
			total -= logs[0].size
		}
	}
	return err
}
