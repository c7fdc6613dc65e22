package tcmock

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// store is the database. Its other methods are called inside transact.
type store struct {
	mu       sync.Mutex
	switches *atomic.Pointer[Switches]
	dir      string
	site     site
	journal  *journal // nil if the state need not outlast the process

	next     uint64
	visit    uint64
	objects  map[string]*object
	classes  map[string]*class
	names    map[nameKey]*object
	requests requestIndex
	changed  chan struct{} // closed by the next change; nil while nobody waits

	// The transaction in progress.
	now        int64
	dirty      []*object
	unlinks    []string
	unreadable error // see describeFile
}

// nameKey finds the objects that have a unique name: users, groups, volumes, types, preferences, and items by id.
type nameKey struct {
	class *class
	name  string
}

// transact runs work alone, and records what it changed before anyone else can see it. There is no rollback: what work
// did before an error stays.
func (db *store) transact(work func() error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.now, db.unreadable = time.Now().UnixNano(), nil
	before := db.next
	err := work()
	err = cmp.Or(err, db.unreadable)
	if len(db.dirty) > 0 || db.next != before {
		return cmp.Or(db.record(), err)
	}
	return err
}

func (db *store) record() error {
	if db.journal != nil {
		if err := db.journal.record(db); err != nil {
			return err // the changes stay dirty, and go into the next record
		}
	}
	for _, o := range db.dirty {
		o.dirty = false
	}
	for _, blob := range db.unlinks {
		os.Remove(db.blobPath(blob))
	}
	db.dirty, db.unlinks = db.dirty[:0], db.unlinks[:0]
	if db.changed != nil {
		close(db.changed)
		db.changed = nil
	}
	return nil
}

// newUID scatters the sequence, since the order of real uids says nothing about age.
func (db *store) newUID() string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
	db.next++
	n := db.next * 0x9E3779B97F4B % (1 << 47) // one to one, and 2^47 < 63^8
	uid := make([]byte, 0, len(nullUID))
	for range 8 {
		uid, n = append(uid, alphabet[n%63]), n/63
	}
	uid = append(uid, db.site.Suffix...)
	if db.switches.Load().DollarUIDs {
		uid[8] = '$'
	}
	return string(uid)
}

// add stores o as a new object of class c, owned by the actor if there is one.
func (db *store) add(by actor, c *class, o *object) *object {
	if o.UID == "" {
		o.UID = db.newUID()
	} else {
		db.next++
	}
	o.Seq, o.Type, o.class = db.next, c.name, c
	if by.user != nil {
		o.Owner, o.Group, o.Created = by.user.UID, by.user.Group, db.now
	}
	db.objects[o.UID] = o
	db.link(o)
	db.touch(by, o)
	return o
}

// link enters o in everything that is derived from the objects.
func (db *store) link(o *object) {
	switch {
	case o.class.is(relationClass):
		primary, secondary := db.objects[o.Parent], db.objects[o.Secondary]
		primary.primaryIn, secondary.usedIn = append(primary.primaryIn, o), append(secondary.usedIn, o)
	case o.class.is(itemClass):
		db.names[nameKey{itemClass, o.ID}] = o
	case o.class == requestClass:
		db.requests.add(o)
	case o.class == typeClass:
		db.classes[o.Name] = newClass(o.Name, datasetClass.storage, datasetClass)
		fallthrough
	case o.class == userClass, o.class == groupClass, o.class == roleClass, o.class == volumeClass,
		o.class == siteClass, o.class == preferenceClass:
		db.names[nameKey{o.class, o.Name}] = o
	}
	db.hold(o.held())
}

// touch marks o as changed.
func (db *store) touch(by actor, o *object) {
	if by.user != nil {
		o.Modified, o.ModifiedBy = db.now, by.user.UID
	}
	if !o.dirty {
		o.dirty = true
		db.dirty = append(db.dirty, o)
	}
}

// remove deletes o with its parts and relations, whoever refers to it.
func (db *store) remove(o *object) {
	if o == nil || db.objects[o.UID] != o {
		return
	}
	for _, relation := range slices.Concat(o.primaryIn, o.usedIn) {
		db.remove(relation)
	}
	for _, uid := range slices.Concat(o.Children, o.Statuses) {
		db.remove(db.objects[uid])
	}
	parent := db.objects[o.Parent]
	switch {
	case o.class.is(relationClass):
		secondary := db.objects[o.Secondary]
		parent.primaryIn, secondary.usedIn = without(parent.primaryIn, o), without(secondary.usedIn, o)
	case parent != nil:
		parent.Children = without(parent.Children, o.UID)
		db.touch(actor{}, parent)
	case o.Dataset != nil:
		db.remove(db.objects[o.Dataset.Anchor])
	case o.class.is(itemClass):
		delete(db.names, nameKey{itemClass, o.ID})
	case o.Request != nil:
		db.requests.remove(o)
	case o.File != nil:
		db.unlinks = append(db.unlinks, o.File.Blob)
	}
	delete(db.objects, o.UID)
	db.touch(actor{}, o)
	db.release(o.held(), true)
}

func (db *store) hold(refs []namedRef) {
	for _, ref := range refs {
		if target := db.objects[ref.UID]; target != nil {
			target.holders++
		}
	}
}

// release undoes hold. With purge, a file goes when its last holder does.
func (db *store) release(refs []namedRef, purge bool) {
	for _, ref := range refs {
		if target := db.objects[ref.UID]; target != nil {
			if target.holders--; purge && target.holders == 0 && target.File != nil {
				db.remove(target)
			}
		}
	}
}

// find returns the object of that uid, which must be of class c.
func (db *store) find(uid string, c *class) (*object, error) {
	o := db.objects[uid]
	switch {
	case o == nil || !o.class.is(businessObject):
		return nil, refuse(codeInvalidTag, "no object has the uid %q", uid)
	case !o.class.is(c) && c == requestClass:
		return nil, refuse(codeNotRequest, "%s %s is not a request", o.Type, uid)
	case !o.class.is(c):
		return nil, refuse(codeInvalidObject, "%s is of type %s, not %s", uid, o.Type, c.name)
	}
	return o, nil
}

func (db *store) named(c *class, name string) (*object, error) {
	if o := db.names[nameKey{c, name}]; o != nil {
		return o, nil
	}
	return nil, refuse(codeInvalidObject, "there is no %s %q", c.name, name)
}

// nameOf returns the name of the object of that uid, if there is one.
func (db *store) nameOf(uid string) string {
	if o := db.objects[uid]; o != nil {
		return o.Name
	}
	return ""
}

// all returns the objects of class c, oldest first.
func (db *store) all(c *class) []*object {
	return oldestFirst(slices.DeleteFunc(slices.Collect(maps.Values(db.objects)), func(o *object) bool { return !o.class.is(c) }))
}

// allNamed is all for a class whose objects have unique names. It does not read the whole database.
func (db *store) allNamed(c *class) []*object {
	var found []*object
	for key, o := range db.names {
		if key.class == c {
			found = append(found, o)
		}
	}
	return oldestFirst(found)
}

func byAge(a, b *object) int { return cmp.Compare(a.Seq, b.Seq) }

func oldestFirst(objects []*object) []*object {
	slices.SortFunc(objects, byAge)
	return objects
}

func without[T comparable](list []T, value T) []T {
	return slices.DeleteFunc(list, func(v T) bool { return v == value })
}

// The lengths in bytes that Switches.StringLimits enforces.
const (
	nameLimit        = 128
	descriptionLimit = 240
	argumentLimit    = 255
)

func (db *store) checkLength(what, text string, limit int) error {
	if len(text) > limit && db.switches.Load().StringLimits {
		return refuse(codeTooLong, "the %s has %d bytes, and the limit is %d", what, len(text), limit)
	}
	return nil
}

func (db *store) checkNaming(name, description string) error {
	return cmp.Or(db.checkLength("name", name, nameLimit), db.checkLength("description", description, descriptionLimit))
}

// firstVisit tells whether o is met for the first time since db.visit was advanced.
func (db *store) firstVisit(o *object) bool {
	first := o.visit != db.visit
	o.visit = db.visit
	return first
}

// parent returns o's parent, or o itself if it has none.
func (db *store) parent(o *object) *object {
	if parent := db.objects[o.Parent]; parent != nil {
		return parent
	}
	return o
}
