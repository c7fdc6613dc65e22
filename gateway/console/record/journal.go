package record

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const (
	// heading is a journal's first line. One with any other is started afresh: Teamcenter has the requests.
	heading = "tcdispatch console record, format 1\n"
	// slack is how much of a small journal may be outdated entries.
	slack = 16 << 20
)

// journal is a file of entries, in which a request's last stands.
type journal struct {
	file *os.File
	// end is the file's length, and used how much of that the rows point to.
	end, used int64
}

func (r *Record) load() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noteFailure(r.replay())
}

func (r *Record) replay() (err error) {
	j := &r.journal
	if err := os.MkdirAll(filepath.Dir(r.Path), 0o750); err != nil {
		return err
	}
	if j.file, err = os.OpenFile(r.Path, os.O_RDWR|os.O_CREATE, 0o640); err != nil {
		return err
	}
	lines := bufio.NewReaderSize(j.file, 64<<10)
	j.end = int64(len(heading))
	if first, _ := lines.ReadSlice('\n'); string(first) != heading {
		_, err := j.file.WriteAt([]byte(heading), 0)
		return errors.Join(err, j.file.Truncate(j.end))
	}
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil { // what is left is a line that a crash cut short
			return j.file.Truncate(j.end)
		}
		if e, ok := parseEntry(line); ok {
			r.install(e.head, j.end, len(line))
			r.evict()
		}
		j.end += int64(len(line))
	}
}

// append gives the place of the first entry.
func (j *journal) append(entries []entry) (int64, error) {
	out := bufio.NewWriterSize(io.NewOffsetWriter(j.file, j.end), 32<<10)
	at, end := j.end, j.end
	for _, e := range entries {
		_, _ = out.Write(e.line) // Flush tells
		end += int64(len(e.line))
	}
	if err := out.Flush(); err != nil {
		_ = j.file.Truncate(at) // or the next append could leave part of this one behind it
		return 0, err
	}
	j.end = end
	return at, nil
}

func (j *journal) read(w *row) ([]byte, error) {
	line := make([]byte, w.size)
	_, err := j.file.ReadAt(line, w.at)
	return line, err
}

func (j *journal) wasteful() bool { return j.end-j.used > max(j.used, slack) }

func (j *journal) close() { _ = j.file.Close() }

// compact replaces the journal with one that holds only the entries that stand.
func (r *Record) compact() error {
	rows := slices.SortedFunc(maps.Values(r.rows), func(a, b *row) int { return cmp.Compare(a.first, b.first) })
	next := r.Path + ".new"
	defer os.Remove(next)
	if err := r.journal.copyTo(next, rows); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.journal.close() // Windows replaces no open file
	renamed := os.Rename(next, r.Path)
	if renamed == nil {
		r.journal.end = int64(len(heading))
		for _, w := range rows {
			w.at, r.journal.end = r.journal.end, r.journal.end+int64(w.size)
		}
	}
	var err error
	r.journal.file, err = os.OpenFile(r.Path, os.O_RDWR, 0)
	return errors.Join(renamed, err)
}

func (j *journal) copyTo(path string, rows []*row) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o640)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	_, _ = out.WriteString(heading) // Flush tells
	for _, w := range rows {
		line, err := j.read(w)
		if err != nil {
			return errors.Join(err, file.Close())
		}
		_, _ = out.Write(line)
	}
	return errors.Join(out.Flush(), file.Close())
}
