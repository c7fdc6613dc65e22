package tcmock

import "cmp"

// actor is who makes a change, with the session's settings that bear on it.
type actor struct {
	user   *object
	volume string
	bypass bool
}

// mayWrite applies the access rules.
func (a actor) mayWrite(o *object) error {
	access := a.user.User.Access
	if !a.bypass && (o.Protected || access == readAccess || access == ownAccess && o.Owner != a.user.UID) {
		return refuse(codeAccessDenied, "user %s has no write access to %s %s", a.user.Name, o.Type, o.UID)
	}
	return nil
}

func (a actor) mayCreate() error {
	if !a.bypass && a.user.User.Access == readAccess {
		return refuse(codeAccessDenied, "user %s may not create objects", a.user.Name)
	}
	return nil
}

func (a actor) lockedOut(o *object) bool { return o.CheckedOutBy != "" && o.CheckedOutBy != a.user.UID }

// mayChange applies the access rules, and honours a check-out.
func (a actor) mayChange(o *object) error {
	if a.lockedOut(o) {
		return refuse(codeInUse, "%s %s is checked out by another user", o.Type, o.UID)
	}
	return a.mayWrite(o)
}

// checkDeletable tells whether objects of this kind can be deleted at all.
func (o *object) checkDeletable() error {
	if o.class.is(itemClass) || o.class.is(revisionClass) || o.class.is(relationClass) ||
		o.Request != nil || o.File != nil || o.Dataset != nil && o.Parent == "" {
		return nil
	}
	return refuse(codeAccessDenied, "%s %s cannot be deleted", o.Type, o.UID)
}

// mayDelete applies the access rules to all that a deletion changes: an item's revisions, a revision's item, or a
// relation's primary object.
func (db *store) mayDelete(by actor, o *object) error {
	err := cmp.Or(by.mayChange(o), by.mayChange(db.parent(o)))
	if o.class.is(itemClass) {
		for _, uid := range o.Children {
			err = cmp.Or(err, by.mayChange(db.objects[uid]))
		}
	}
	return err
}

func (o *object) referenced() bool { return len(o.usedIn) > 0 || o.holders > 0 }

func (db *store) privileged(user *object) bool { return db.nameOf(user.Group) == adminGroup }
