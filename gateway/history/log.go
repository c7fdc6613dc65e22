package history

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/logs"
)

const (
	prefix = "History_DispatcherClient"
	// A file is rotated at fileMiB, and that many older ones are kept: about a million requests in all.
	fileMiB, olderFiles = 64, 20
	maxLine             = 4 << 20
)

// Writer appends to one client's history. It is safe for concurrent use.
type Writer struct {
	file io.WriteCloser
}

// Open starts a client's history under a log folder. Clients that share the folder need different names; one may have none.
func Open(logDir, name string) (*Writer, error) {
	if name != "" {
		name = "_" + name
	}
	file, err := logs.Rotated(logDir, prefix+name, fileMiB, olderFiles)
	if err != nil {
		return nil, err
	}
	return &Writer{file}, nil
}

// Write adds a line with one system call and no buffer, so that a crash loses none. A zero Time means now.
func (w *Writer) Write(e Entry) error {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	_, err := w.file.Write(append(e.appendTo(make([]byte, 0, 512)), '\n'))
	return err
}

// Close closes the file.
func (w *Writer) Close() error { return w.file.Close() }

// Read gives the entries from since on, of every history under a log folder, Dispatcher's own included: file by file,
// the oldest first. Lines of any other form are passed over. After an error it goes on with the next file.
func Read(logDir string, since time.Time) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		dir := logs.Dir(logDir)
		files, err := writtenSince(dir, since)
		if err != nil && !yield(Entry{}, err) {
			return
		}
		for _, file := range files {
			if !readFile(filepath.Join(dir, file.Name()), since, yield) {
				return
			}
		}
	}
}

func writtenSince(dir string, since time.Time) ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, prefix) || !strings.Contains(name, ".log") || entry.IsDir() {
			continue
		}
		// A file system's clock is coarse, and a file server's is its own.
		if info, err := entry.Info(); err == nil && info.ModTime().Add(time.Hour).After(since) {
			files = append(files, info)
		}
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return files, err
}

func readFile(path string, since time.Time, yield func(Entry, error) bool) bool {
	file, err := os.Open(path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) || yield(Entry{}, err) // a missing one was rotated away
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for lines.Scan() {
		e, err := Parse(strings.TrimPrefix(lines.Text(), "\ufeff"))
		if err == nil && !e.Time.Before(since) && !yield(e, nil) {
			return false
		}
	}
	return lines.Err() == nil || yield(Entry{}, fmt.Errorf("reading %s: %w", path, lines.Err()))
}
