package tcmock

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
)

// site is what sets one database apart from another.
type site struct {
	Suffix string `json:"suffix"` // ends every uid
	Key    string `json:"key"`    // signs tickets
}

// openStore loads the state in options.Data, or else makes a new one.
func openStore(options Options, switches *atomic.Pointer[Switches]) (db *store, err error) {
	db = &store{
		switches: switches, site: site{rand.Text()[:6], rand.Text()},
		objects: map[string]*object{}, classes: newClasses(), names: map[nameKey]*object{}, requests: newRequestIndex(),
	}
	if options.Data != "" {
		return db, db.openData(options)
	}
	if db.dir, err = os.MkdirTemp("", "tcmock-"); err != nil {
		return nil, err
	}
	if err := db.populate(options); err != nil {
		return nil, errors.Join(err, os.RemoveAll(db.dir))
	}
	return db, nil
}

func (db *store) openData(options Options) (err error) {
	if db.dir, err = filepath.Abs(options.Data); err != nil {
		return err
	}
	j, err := lockJournal(db.dir)
	if err != nil {
		return err
	}
	if err = j.replay(db); errors.Is(err, os.ErrNotExist) {
		err = db.populate(options)
	}
	if err == nil {
		err = j.rewrite(db)
	}
	if err != nil {
		return errors.Join(err, j.close())
	}
	db.journal = j
	return db.removeStrayBlobs()
}

func (db *store) populate(options Options) (err error) {
	if err := os.MkdirAll(db.blobPath(""), 0o700); err != nil {
		return err
	}
	stored := db.transact(func() {
		if err = db.install(); err == nil && options.Sample {
			err = db.seed(sample())
		}
		if err == nil && options.Seed != nil {
			if err = db.seed(options.Seed); err != nil {
				err = fmt.Errorf("seed: %w", err)
			}
		}
	})
	return cmp.Or(err, stored)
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
