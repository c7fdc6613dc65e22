package tcmock

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"
)

const journalVersion = 1

// journal is a header line, then a line of JSON for each transaction. A line is written before its call is answered,
// so a kill loses nothing that a client saw. It is not synced, so a power cut may.
type journal struct {
	path      string
	lock      *flock.Flock
	file      *os.File
	size      int64
	rewriteAt int64
}

type journalHeader struct {
	Version int  `json:"tcmock"`
	Site    site `json:"site"`
}

type journalEntry struct {
	Next   uint64    `json:"next"`
	Put    []*object `json:"put,omitzero"`
	Delete []string  `json:"delete,omitzero"`
}

// lenient replaces bytes that are not UTF-8, as a file name from the Go API may have, where the default is to fail.
var lenient = jsontext.AllowInvalidUTF8(true)

func lockJournal(dir string) (*journal, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("another tcmock is using %s: stop it, or choose another folder", dir))
	}
	return &journal{path: filepath.Join(dir, "journal.jsonl"), lock: lock}, nil
}

func (j *journal) close() error {
	if j.file == nil {
		return j.lock.Close()
	}
	return errors.Join(j.file.Close(), j.lock.Close())
}

// replay fills an empty store. A last line with no newline was cut short by a kill, and is dropped.
func (j *journal) replay(db *store) error {
	f, err := os.Open(j.path)
	if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewReaderSize(f, 1<<20)
	var header journalHeader
	line, _ := lines.ReadBytes('\n') // a failure shows as a bad header
	if json.Unmarshal(line, &header) != nil || header.Version != journalVersion {
		return fmt.Errorf("%s has format version %d, and this tcmock reads version %d: use the tcmock that wrote it, or another folder", j.path, header.Version, journalVersion)
	}
	db.site = header.Site
	for number := 2; ; number++ {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF {
			return db.relink()
		}
		var entry journalEntry
		if err := cmp.Or(err, json.Unmarshal(line, &entry)); err != nil {
			return fmt.Errorf("%s is damaged at line %d: %w", j.path, number, err)
		}
		db.next = entry.Next
		for _, uid := range entry.Delete { // first, since a repeated upload keeps its uid
			delete(db.objects, uid)
		}
		for _, o := range entry.Put {
			db.objects[o.UID] = o
		}
	}
}

// relink rebuilds all that is derived. An object is younger than its type and than the ends of its relation.
func (db *store) relink() error {
	for _, o := range oldestFirst(slices.Collect(maps.Values(db.objects))) {
		if o.class = db.classes[o.Type]; o.class == nil {
			return fmt.Errorf("the journal in %s is damaged: %s has the unknown type %q", db.dir, o.UID, o.Type)
		}
		for _, uid := range without(slices.Concat(o.Children, []string{o.Parent, o.Secondary}), "") {
			if db.objects[uid] == nil {
				return fmt.Errorf("the journal in %s is damaged: %s refers to %s, which is missing", db.dir, o.UID, uid)
			}
		}
		db.link(o)
	}
	return nil
}

// record appends the transaction in progress.
func (j *journal) record(db *store) error {
	if j.size > j.rewriteAt {
		return j.rewrite(db)
	}
	entry := journalEntry{Next: db.next}
	for _, o := range db.dirty {
		if db.objects[o.UID] == o {
			entry.Put = append(entry.Put, o)
		} else {
			entry.Delete = append(entry.Delete, o.UID)
		}
	}
	line, err := json.Marshal(entry, lenient)
	if err != nil {
		return err
	}
	n, err := j.file.Write(append(line, '\n'))
	if j.size += int64(n); err != nil {
		j.rewriteAt = 0 // nothing may follow half a line
	}
	return err
}

// rewrite replaces the journal, atomically, with one that holds only the present state.
func (j *journal) rewrite(db *store) error {
	size, err := writeSnapshot(j.path+".new", db)
	if err != nil {
		return err
	}
	if j.file != nil {
		j.file.Close() // Windows cannot replace an open file
		j.file = nil
	}
	if err := os.Rename(j.path+".new", j.path); err != nil {
		return err
	}
	if j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		j.size, j.rewriteAt = size, 2*size+64<<20
	}
	return err
}

func writeSnapshot(path string, db *store) (size int64, err error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	lines := jsontext.NewEncoder(f, lenient)
	err = json.MarshalEncode(lines, journalHeader{journalVersion, db.site})
	for objects := range slices.Chunk(slices.Collect(maps.Values(db.objects)), 256) {
		if err == nil {
			err = json.MarshalEncode(lines, journalEntry{Next: db.next, Put: objects})
		}
	}
	return lines.OutputOffset(), cmp.Or(err, f.Sync())
}
