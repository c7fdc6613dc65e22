package tcmock

import "slices"

// writeServiceData writes the members of a ServiceData. Empty ones are left out (recorded).
func (c *call) writeServiceData() {
	c.writeUIDs("plain", c.plain)
	c.writeUIDs("created", c.created)
	c.writeUIDs("updated", c.updated)
	if len(c.deleted) > 0 {
		c.texts("deleted", c.deleted)
	}
	if len(c.plain)+len(c.created)+len(c.updated) > 0 {
		c.writeModelObjects()
	}
	c.optionalArray("partialErrors")
	for _, e := range c.partialErrors {
		c.object("")
		if e.uid != "" {
			c.text("uid", string(e.uid))
		}
		if e.clientID != "" {
			c.text("clientId", e.clientID)
		}
		if e.uid == "" && e.clientID == "" {
			c.number("clientIndex", e.index)
		}
		c.array("errorValues")
		c.object("")
		c.errorValue(e.err)
		c.end(3)
	}
	c.end(1)
}

func (c *call) writeUIDs(name string, objects []*object) {
	c.db.visit++
	c.optionalArray(name)
	for _, o := range objects {
		if c.db.firstVisit(o) {
			c.text("", o.UID)
		}
	}
	c.end(1)
}

func (c *call) writeModelObjects() {
	c.db.visit++
	c.object("modelObjects")
	for _, o := range slices.Concat(c.updated, c.created) {
		delete(c.session.server.cache, o.UID)
	}
	for _, o := range c.updated {
		if len(c.policy.Types) == 0 { // recorded: with no policy, an updated object comes with dozens of properties
			c.writeModelObject(o, everything(o.class))
		}
	}
	for _, o := range c.plain {
		c.writeModelObject(o, c.requested(o.class))
	}
	c.withProperties = slices.Concat(c.updated, c.created, c.withProperties)
	for i := 0; i < len(c.withProperties); i++ { // it grows
		c.writeModelObject(c.withProperties[i], c.policy.of(c.withProperties[i].class))
	}
	for _, o := range c.referenced {
		c.writeModelObject(o, nil)
	}
	c.end(1)
}

func (c *call) requested(class *class) []selection {
	selected := slices.Clip(c.policy.of(class))
	for _, name := range c.attributes {
		if p, err := class.property(name); err == nil && !selects(selected, p) {
			selected = append(selected, selection{property: p})
		}
	}
	return selected
}

func (c *call) writeModelObject(o *object, selected []selection) {
	if !c.db.firstVisit(o) {
		return
	}
	c.object(o.UID)
	c.raw(`"objectID":"`, o.UID, `","uid":"`, o.UID, o.class.refTail)
	if len(selected) > 0 {
		o = c.visible(o)
		c.object("props")
		for _, s := range selected {
			c.writeProperty(o, s)
		}
		c.end(1)
	}
	c.end(1)
}

func (c *call) writeProperty(o *object, s selection) {
	c.object(s.name)
	defer c.end(1)
	values := s.get(&c.view, o)
	if len(values) == 0 {
		return
	}
	if !s.uiValueOnly {
		c.texts("dbValues", values)
	}
	if !s.excludeUIValues {
		c.array("uiValues")
		for _, value := range values {
			c.text("", c.db.display(s.kind, value))
		}
		c.end(1)
	}
	if !s.array && values[0] == "" {
		c.name("isNulls")
		c.raw("[true]")
	}
	if s.includeIsModifiable {
		c.boolean("modifiable", s.set != nil && c.by.mayChange(o) == nil)
	}
	if s.kind != refKind {
		return
	}
	for _, uid := range values {
		if target := c.db.objects[uid]; target != nil && s.withProperties {
			c.withProperties = append(c.withProperties, target)
		} else if target != nil {
			c.referenced = append(c.referenced, target)
		}
	}
}
