package tcmock

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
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
		objects: map[string]*object{}, classes: maps.Clone(builtinClasses), names: map[nameKey]*object{}, requests: newRequestIndex(),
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

func (db *store) populate(options Options) error {
	if err := os.MkdirAll(db.blobPath(""), 0o700); err != nil {
		return err
	}
	seeds := []*Seed{builtins}
	if options.Sample {
		seeds = append(seeds, sample())
	}
	if options.Seed != nil {
		seeds = append(seeds, options.Seed)
	}
	return db.transact(func() error {
		db.ensure(siteClass, siteName)
		db.ensure(roleClass, "DBA")
		db.ensure(roleClass, "Designer")
		for _, seed := range seeds {
			if err := db.seed(seed); err != nil {
				return fmt.Errorf("seed: %w", err)
			}
		}
		return nil
	})
}
