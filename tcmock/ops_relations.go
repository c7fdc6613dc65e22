package tcmock

import "slices"

type relationList struct {
	Input list[struct {
		ClientID  string `json:"clientId"`
		Type      string `json:"relationType"`
		Primary   ref    `json:"primaryObject"`
		Secondary ref    `json:"secondaryObject"`
	}] `json:"input"`
}

func createRelations(c *call, in *relationList) {
	c.array("output")
	for i, r := range each(c, in.Input) {
		relation, err := c.db.relate(c.by, string(r.Primary), string(r.Secondary), r.Type)
		if c.failed(input{clientID: r.ClientID, index: i}, err) {
			continue
		}
		c.noteCreated(place{primary: c.db.parent(relation)}, relation)
		c.object("")
		c.text("clientId", r.ClientID)
		c.ref("relation", relation)
		c.end(1)
	}
	c.end(1)
}

func deleteRelations(c *call, in *relationList) {
	for i, r := range each(c, in.Input) {
		at, secondary, err := c.db.ends(c.by, string(r.Primary), string(r.Secondary), r.Type)
		if err == nil && at.relationTo(secondary) == nil {
			err = refuse(codeInvalidObject, "%s is not related to %s by %s", r.Secondary, r.Primary, r.Type)
		}
		if !c.failed(input{clientID: r.ClientID, index: i}, err) {
			c.delete(at.relationTo(secondary))
			c.db.touch(c.by, at.primary)
			c.updated = append(c.updated, at.primary)
		}
	}
}

// isAnyOf tells whether o exists and is of one of these types or their subtypes. No types means any.
func isAnyOf(o *object, types []string) bool {
	if o == nil {
		return false
	}
	for c := o.class; c != nil; c = c.parent {
		if allows(types, c.name) {
			return true
		}
	}
	return false
}

// expansion is the four expandGRMRelations operations. The 2007-06 pair is old.
type expansion struct{ old, fromSecondary bool }

type relationFilter struct {
	Relation    string       `json:"relationTypeName"`
	Types       list[string] `json:"otherSideObjectTypes"`
	OldRelation string       `json:"relationName"`
	OldTypes    list[string] `json:"objectTypeNames"`
}

type expandPref struct {
	Revisions bool                 `json:"expItemRev"`
	Relations bool                 `json:"returnRelations"`
	Filters   list[relationFilter] `json:"info"`
}

func (e expansion) forPrimary(c *call, in *struct {
	Objects list[ref]  `json:"primaryObjects"`
	Pref    expandPref `json:"pref"`
}) {
	e.expand(c, in.Objects, in.Pref)
}

func (e expansion) forSecondary(c *call, in *struct {
	Objects list[ref]  `json:"secondaryObjects"`
	Pref    expandPref `json:"pref"`
}) {
	e.fromSecondary = true
	e.expand(c, in.Objects, in.Pref)
}

// filters returns one filter for each relation type asked for. None, or a blank name, stands for all (inferred).
func (e expansion) filters(c *call, asked []relationFilter) (filters []relationFilter) {
	if len(asked) == 0 {
		asked = []relationFilter{{}}
	}
	for i, f := range asked {
		if e.old {
			f.Relation, f.Types = f.OldRelation, f.OldTypes
		}
		if f.Relation == "" {
			for _, relation := range relationTypes {
				filters = append(filters, relationFilter{Relation: relation.name, Types: f.Types})
			}
		} else if _, err := c.db.relationType(f.Relation); !c.failed(input{index: i}, err) {
			filters = append(filters, f)
		}
	}
	return filters
}

func (e expansion) expand(c *call, refs []ref, pref expandPref) {
	filters, member := e.filters(c, pref.Filters), "relationshipData"
	if e.old {
		member = "otherSideObjData"
	}
	c.array("output")
	for o := range c.found(refs, businessObject) {
		relations := e.relations(c, o)
		if pref.Revisions && o.class.is(itemClass) {
			for _, uid := range o.Children {
				relations = slices.Concat(relations, e.relations(c, c.db.objects[uid]))
			}
		}
		c.object("")
		c.ref("inputObject", o)
		c.array(member)
		for _, filter := range filters {
			e.writeRelated(c, relations, filter, pref.Relations)
		}
		c.end(2)
	}
	c.end(1)
}

func (e expansion) relations(c *call, o *object) []*object {
	if e.fromSecondary {
		return c.visible(o).usedIn
	}
	return c.visible(o).primaryIn
}

func (e expansion) writeRelated(c *call, relations []*object, filter relationFilter, withRelations bool) {
	c.object("")
	c.text("relationName", filter.Relation)
	if e.old {
		c.array("otherSideObjects")
	} else {
		c.array("relationshipObjects")
	}
	for _, relation := range relations {
		other := c.db.objects[relation.Secondary]
		if e.fromSecondary {
			other = c.db.objects[relation.Parent]
		}
		switch {
		case relation.Type != filter.Relation || !isAnyOf(other, filter.Types):
		case e.old:
			c.plainRef("", other)
		default:
			c.object("")
			c.plainRef("otherSideObject", other)
			if !withRelations {
				relation = nil
			}
			c.plainRef("relation", relation)
			c.end(1)
		}
	}
	c.end(2)
}
