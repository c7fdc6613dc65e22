package tcmock

import (
	"cmp"
	"fmt"
	"slices"
)

// createItem makes an item with its first revision. A blank id gets the next free number.
func (db *store) createItem(by actor, typeName, id, revisionID, name, description string) (item, revision *object, err error) {
	c := db.classes[cmp.Or(typeName, itemClass.name)]
	if !c.is(itemClass) {
		return nil, nil, refuse(codeInvalidObject, "there is no item type %q", typeName)
	}
	if err := cmp.Or(by.mayCreate(), db.checkNaming(name, description)); err != nil {
		return nil, nil, err
	}
	if db.names[nameKey{itemClass, id}] != nil {
		return nil, nil, refuse(codeDuplicateID, "the item id %q is taken", id)
	}
	for n := db.next; id == "" || db.names[nameKey{itemClass, id}] != nil; n++ {
		id = fmt.Sprintf("%06d", n)
	}
	item = db.add(by, c, &object{ID: id, Name: cmp.Or(name, id), Description: description})
	revision, err = db.createRevision(by, item, cmp.Or(revisionID, "A"))
	return item, revision, err
}

func (db *store) createRevision(by actor, item *object, id string) (*object, error) {
	if db.revision(item, id) != nil {
		return nil, refuse(codeDuplicateID, "item %s already has a revision %q", item.ID, id)
	}
	revision := db.add(by, db.classes[item.Type+"Revision"], &object{ID: id, Name: item.Name, Description: item.Description, Parent: item.UID})
	item.Children = append(item.Children, revision.UID)
	db.touch(by, item)
	return revision, nil
}

func (db *store) revision(item *object, id string) *object {
	for _, uid := range item.Children {
		if db.objects[uid].ID == id {
			return db.objects[uid]
		}
	}
	return nil
}

func (db *store) relationType(name string) (*class, error) {
	if c := db.classes[name]; c.is(relationClass) && c != relationClass {
		return c, nil
	}
	return nil, refuse(codeUnknownRelation, "there is no relation type %q", name)
}

// place is where a new object goes. The zero value is nowhere.
type place struct {
	primary  *object
	relation *class
}

// place checks that the actor may attach something to the primary object, which may be null.
// That a blank relation means the container's usual one is inferred.
func (db *store) place(by actor, primaryUID, relation string) (place, error) {
	if primaryUID == "" {
		return place{}, nil
	}
	primary, err := db.find(primaryUID, workspaceClass)
	if err != nil {
		return place{}, err
	}
	usual := specification
	if primary.class.is(folderClass) {
		usual = contentsRelation
	}
	c, err := db.relationType(cmp.Or(relation, usual.name))
	return place{primary, c}, cmp.Or(err, by.mayChange(primary))
}

func (p place) relationTo(secondary *object) *object {
	i := slices.IndexFunc(secondary.usedIn, func(r *object) bool { return r.class == p.relation && r.Parent == p.primary.UID })
	if i < 0 {
		return nil
	}
	return secondary.usedIn[i]
}

// attach relates o to the place, if there is one.
func (db *store) attach(by actor, p place, o *object) *object {
	if p.primary == nil {
		return nil
	}
	db.touch(by, p.primary)
	return db.add(by, p.relation, &object{Parent: p.primary.UID, Secondary: o.UID})
}

// ends checks the two ends of a relation that is to be made or deleted.
func (db *store) ends(by actor, primaryUID, secondaryUID, relation string) (place, *object, error) {
	_, badType := db.relationType(relation)
	_, badPrimary := db.find(primaryUID, workspaceClass)
	secondary, badSecondary := db.find(secondaryUID, workspaceClass)
	p, err := db.place(by, primaryUID, relation)
	return p, secondary, cmp.Or(badType, badPrimary, badSecondary, err)
}

func (db *store) relate(by actor, primaryUID, secondaryUID, relation string) (*object, error) {
	p, secondary, err := db.ends(by, primaryUID, secondaryUID, relation)
	if err != nil {
		return nil, err
	}
	if p.relationTo(secondary) != nil {
		return nil, refuse(codeRelationExists, "%s is already related to %s by %s", secondaryUID, primaryUID, relation)
	}
	return db.attach(by, p, secondary), nil
}

func (db *store) addStatus(by actor, o *object, name string) {
	o.Statuses = append(o.Statuses, db.add(by, statusClass, &object{Name: name}).UID)
	db.touch(by, o)
}

// removeStatuses removes those of that name, or all if it is blank.
func (db *store) removeStatuses(by actor, o *object, name string) {
	for _, uid := range slices.Clone(o.Statuses) {
		if status := db.objects[uid]; name == "" || status.Name == name {
			o.Statuses = without(o.Statuses, uid)
			db.remove(status)
		}
	}
	db.touch(by, o)
}
