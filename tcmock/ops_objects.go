package tcmock

import (
	"cmp"
	"maps"
	"slices"
)

func loadObjects(c *call, in *struct {
	UIDs list[ref] `json:"uids"`
}) {
	c.plain = slices.Collect(c.found(in.UIDs, businessObject))
}

func getProperties(c *call, in *struct {
	Objects    list[ref]    `json:"objects"`
	Attributes list[string] `json:"attributes"`
}) {
	c.attributes = in.Attributes
	for o := range c.found(in.Objects, businessObject) {
		c.plain = append(c.plain, o)
		for _, name := range in.Attributes {
			_, err := o.class.property(name)
			c.failed(input{uid: ref(o.UID)}, err)
		}
	}
}

type objectList struct {
	Objects list[ref] `json:"objects"`
}

func refreshObjects(c *call, in *objectList) {
	c.updated = slices.Collect(c.found(in.Objects, businessObject))
}

type propertyValues struct {
	Name   string       `json:"name"`
	Values list[string] `json:"values"`
}

// checkValues tells whether objects of a class can take these values.
func (db *store) checkValues(c *class, values []propertyValues) error {
	for _, v := range values {
		p, err := c.property(v.Name)
		switch {
		case err != nil:
			return err
		case p.set == nil || c == typeClass: // datasets know their type by its name
			return refuse(codeSetFailed, "the property %s cannot be set", v.Name)
		case len(v.Values) > 1:
			return refuse(codeSetFailed, "the property %s takes one value", v.Name)
		}
		if err := db.checkLength(v.Name, cmp.Or(v.Values...), p.limit); err != nil {
			return err
		}
	}
	return nil
}

// setValues sets values that checkValues has passed.
func (db *store) setValues(by actor, o *object, values []propertyValues) {
	for _, v := range values {
		p, _ := o.class.property(v.Name)
		p.set(o, cmp.Or(v.Values...))
		db.touch(by, o)
	}
}

func (c *call) set(o *object, values []propertyValues) {
	if !c.failed(input{uid: ref(o.UID)}, cmp.Or(c.by.mayChange(o), c.db.checkValues(o.class, values))) {
		c.db.setValues(c.by, o, values)
		c.updated = append(c.updated, o)
	}
}

func setSameProperties(c *call, in *struct {
	Objects    list[ref] `json:"objects"`
	Attributes map[string]struct {
		Values list[string] `json:"stringVec"`
	} `json:"attributes"`
}) {
	var values []propertyValues
	for _, name := range slices.Sorted(maps.Keys(in.Attributes)) {
		values = append(values, propertyValues{name, in.Attributes[name].Values})
	}
	for o := range c.found(in.Objects, businessObject) {
		c.set(o, values)
	}
}

func setProperties(c *call, in *struct {
	Info list[struct {
		Object ref                  `json:"object"`
		Values list[propertyValues] `json:"vecNameVal"`
	}] `json:"info"`
}) {
	for i, info := range each(c, in.Info) {
		if o, err := c.db.find(string(info.Object), businessObject); !c.failed(input{uid: info.Object, index: i}, err) {
			c.set(o, info.Values)
		}
	}
	c.name("objPropMap")
	c.raw("[[],[]]")
}

// deleteObjects refuses an object that a relation, a dataset or a request's data files hold, until the same call has
// deleted those. Being a request's primary or secondary object does not hold one (inferred).
func deleteObjects(c *call, in *objectList) {
	var held []*object
	for o := range c.found(in.Objects, businessObject) {
		switch {
		case c.failed(input{uid: ref(o.UID)}, cmp.Or(o.checkDeletable(), c.db.mayDelete(c.by, o))):
		case o.referenced():
			held = append(held, o)
		default:
			c.delete(o)
		}
	}
	for _, o := range each(c, held) {
		if o.referenced() {
			c.failed(input{uid: ref(o.UID)}, refuse(codeReferenced, "%s %s is still referenced", o.Type, o.UID))
		} else {
			c.delete(o)
		}
	}
}

func (c *call) delete(o *object) {
	c.db.remove(o)
	c.deleted = append(c.deleted, o.UID)
}

func changeOwnership(c *call, in *struct {
	Input list[struct {
		Object ref `json:"object"`
		Owner  ref `json:"owner"`
		Group  ref `json:"group"`
	}] `json:"input"`
}) {
	for i, change := range each(c, in.Input) {
		about := input{uid: change.Object, index: i}
		o, badObject := c.db.find(string(change.Object), appObject)
		owner, badOwner := c.db.find(string(change.Owner), userClass)
		group, badGroup := c.db.find(string(change.Group), groupClass)
		if c.failed(about, cmp.Or(badObject, badOwner, badGroup)) || c.failed(about, c.by.mayChange(o)) {
			continue
		}
		o.Owner, o.Group = owner.UID, group.UID
		c.db.touch(c.by, o)
		c.updated = append(c.updated, o)
	}
}

// checkout and checkin are published operations whose refusals are inferred.
func checkout(c *call, in *objectList) { c.reserve(in.Objects, "", c.by.user.UID) }
func checkin(c *call, in *objectList)  { c.reserve(in.Objects, c.by.user.UID, "") }

func (c *call) reserve(refs []ref, from, to string) {
	for o := range c.found(refs, workspaceClass) {
		err := c.by.mayChange(o)
		if err == nil && o.CheckedOutBy != from {
			err = refuse(codeInUse, "%s %s is already checked in or out as asked", o.Type, o.UID)
		}
		if !c.failed(input{uid: ref(o.UID)}, err) {
			o.CheckedOutBy = to
			c.db.touch(actor{}, o)
			c.updated = append(c.updated, o)
		}
	}
}

func setReleaseStatus(c *call, in *struct {
	Input list[struct {
		Objects    list[ref] `json:"objects"`
		Operations list[struct {
			Operation string `json:"operation"`
			New       string `json:"newReleaseStatusTypeName"`
			Existing  string `json:"existingreleaseStatusTypeName"`
		}] `json:"operations"`
	}] `json:"input"`
}) {
	for _, change := range each(c, in.Input) {
		for o := range c.found(change.Objects, workspaceClass) {
			for _, operation := range change.Operations {
				if !c.failed(input{uid: ref(o.UID)}, c.changeStatus(o, operation.Operation, operation.New, operation.Existing)) {
					c.updated = append(c.updated, o)
				}
			}
		}
	}
}

func (c *call) changeStatus(o *object, operation, newName, existingName string) error {
	switch err := c.by.mayChange(o); {
	case err != nil:
		return err
	case operation == "Append" && newName == "":
		return refuse(codeInvalidObject, "Append needs the name of a status")
	case operation == "Append":
		c.db.addStatus(c.by, o, newName)
	case operation == "Delete":
		c.db.removeStatuses(c.by, o, existingName)
	default:
		return refuse(codeBadEnum, "the operation %q is not supported: use Append or Delete", operation)
	}
	return nil
}
