package tcmock

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// A blob is the content of a file, on disk. It never changes.
const blobExtension = ".blob"

func (db *store) blobPath(blob string) string { return filepath.Join(db.dir, "files", blob) }

// blobWriters gather large writes, since a multipart reader yields only 4 KiB at a time.
var blobWriters = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 256<<10) }}

// writeBlob streams content to a new blob. It needs no transaction.
func (db *store) writeBlob(content io.Reader) (*fileData, error) {
	blob := rand.Text() + blobExtension
	f, err := os.OpenFile(db.blobPath(blob), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	w := blobWriters.Get().(*bufio.Writer)
	defer blobWriters.Put(w)
	w.Reset(struct{ io.Writer }{f}) // the file's own ReadFrom would bypass the buffer
	size, err := w.ReadFrom(content)
	if err := cmp.Or(err, w.Flush(), f.Close()); err != nil {
		os.Remove(f.Name())
		return nil, err
	}
	return &fileData{Blob: blob, Size: size}, nil
}

// removeStrayBlobs deletes the files of uploads that a kill cut short.
func (db *store) removeStrayBlobs() error {
	known := map[string]bool{}
	for _, o := range db.objects {
		if o.File != nil {
			known[o.File.Blob] = true
		}
	}
	strays, err := os.ReadDir(db.blobPath(""))
	for _, entry := range strays {
		if name := entry.Name(); filepath.Ext(name) == blobExtension && !known[name] {
			err = errors.Join(err, os.Remove(db.blobPath(name)))
		}
	}
	return err
}
