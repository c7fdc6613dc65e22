package tcmock

import (
	"cmp"
	"slices"
)

func createItems(c *call, in *struct {
	Properties list[struct {
		ClientID    string `json:"clientId"`
		ID          string `json:"itemId"`
		Name        string `json:"name"`
		Type        string `json:"type"`
		RevisionID  string `json:"revId"`
		Description string `json:"description"`
	}] `json:"properties"`
	Container ref    `json:"container"`
	Relation  string `json:"relationType"`
}) {
	at, badPlace := c.db.place(c.by, string(in.Container), in.Relation)
	c.array("output")
	for i, p := range each(c, in.Properties) {
		about := input{clientID: p.ClientID, index: i}
		if c.failed(about, badPlace) {
			continue
		}
		item, revision, err := c.db.createItem(c.by, p.Type, p.ID, p.RevisionID, p.Name, p.Description)
		if c.failed(about, err) {
			continue
		}
		c.db.attach(c.by, at, item)
		c.noteCreated(at, item)
		c.noteCreated(place{}, revision)
		c.object("")
		c.text("clientId", p.ClientID)
		c.ref("item", item)
		c.ref("itemRev", revision)
		c.end(1)
	}
	c.end(1)
}

type itemQuery struct {
	ID         string `json:"itemId"`
	Attributes struct {
		ID         string `json:"item_id"`
		RevisionID string `json:"rev_id"`
	} `json:"itemAttributes"`
	RevisionIDs list[string] `json:"revIds"`
}

// getItems is getItemFromId and getItemFromAttribute, which differ only in how they name the item.
func getItems(c *call, in *struct {
	Infos list[itemQuery] `json:"infos"`
	Count int             `json:"nRev"`
	Pref  struct {
		Filters list[struct {
			Relation string       `json:"relationTypeName"`
			Types    list[string] `json:"objectTypeNames"`
		}] `json:"prefs"`
	} `json:"pref"`
}) {
	c.array("output")
	for i, q := range each(c, in.Infos) {
		item, revisions, err := c.db.findRevisions(q, in.Count)
		if c.failed(input{index: i}, err) {
			continue
		}
		c.object("")
		c.plainRef("item", item)
		c.array("itemRevOutput")
		for _, revision := range revisions {
			c.object("")
			c.plainRef("itemRevision", revision)
			c.optionalArray("datasets") // recorded
			for _, filter := range in.Pref.Filters {
				for _, relation := range c.visible(revision).primaryIn {
					if o := c.db.objects[relation.Secondary]; relation.Type == filter.Relation && isAnyOf(o, filter.Types) && o.Dataset != nil {
						c.plainRef("", o)
					}
				}
			}
			c.end(2)
		}
		c.end(2)
	}
	c.end(1)
}

// findRevisions returns all revisions for a negative count, the newest few for a positive one, and else those named.
func (db *store) findRevisions(q itemQuery, count int) (item *object, revisions []*object, err error) {
	id := cmp.Or(q.ID, q.Attributes.ID)
	if item = db.names[nameKey{itemClass, id}]; item == nil {
		return nil, nil, refuse(codeNoItem, "there is no item %q", id)
	}
	if count != 0 {
		for _, uid := range item.Children {
			revisions = append(revisions, db.objects[uid])
		}
		if count > 0 {
			revisions = revisions[max(0, len(revisions)-count):]
		}
		return item, revisions, nil
	}
	for _, revisionID := range slices.Compact(without(append(q.RevisionIDs, q.Attributes.RevisionID), "")) {
		revision := db.revision(item, revisionID)
		if revision == nil {
			return nil, nil, refuse(codeNoRevision, "item %s has no revision %q", id, revisionID)
		}
		revisions = append(revisions, revision)
	}
	return item, revisions, nil
}
