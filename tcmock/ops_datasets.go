package tcmock

import (
	"cmp"
	"slices"
)

type newDataset struct {
	ClientID    string `json:"clientId"`
	Type        string `json:"type"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Container   ref    `json:"container"`
	Relation    string `json:"relationType"`
}

// createDataset returns nil if it has reported an error.
func (c *call) createDataset(index int, d newDataset, invalid error) *object {
	about := input{clientID: d.ClientID, index: index}
	at, err := c.db.place(c.by, string(d.Container), d.Relation)
	if c.failed(about, cmp.Or(invalid, err)) {
		return nil
	}
	dataset, err := c.db.createDataset(c.by, at, d.Type, d.Name, d.Description, 1)
	if !c.failed(about, err) {
		c.noteCreated(at, dataset)
	}
	return dataset
}

func createDatasets(c *call, in *struct {
	Input list[newDataset] `json:"input"`
}) {
	c.array("output")
	for i, d := range each(c, in.Input) {
		if dataset := c.createDataset(i, d, nil); dataset != nil {
			c.object("")
			c.text("clientId", d.ClientID)
			c.ref("dataset", dataset)
			c.end(1)
		}
	}
	c.end(1)
}

// The 2010-04 service spells namedReferenceName without the "d" that FileManagement has.
type newFileInfo struct {
	ClientID     string `json:"clientId"`
	Name         string `json:"fileName"`
	Reference    string `json:"namedReferenceName"`
	Text         bool   `json:"isText"`
	AllowReplace bool   `json:"allowReplace"`
}

type fullDataset struct {
	newDataset
	Attributes list[propertyValues] `json:"attrs"`
	Files      list[newFileInfo]    `json:"datasetFileInfos"`
	Objects    list[struct {
		Object    ref    `json:"object"`
		Reference string `json:"namedReferenceName"`
	}] `json:"nrObjectInfos"`
}

func createDatasetsWithTickets(c *call, in *struct {
	Input list[fullDataset] `json:"input"`
}) {
	c.array("datasetOutput")
	for i, d := range each(c, in.Input) {
		var files []fileInfo
		for _, f := range d.Files {
			files = append(files, fileInfo(f))
		}
		invalid := cmp.Or(c.db.checkFiles(d.Type, files), c.db.checkValues(datasetClass, d.Attributes))
		var refs []namedRef
		for _, named := range d.Objects {
			_, err := c.db.find(string(named.Object), appObject)
			invalid = cmp.Or(invalid, err, c.db.checkReference(d.Type, named.Reference))
			refs = append(refs, namedRef{named.Reference, string(named.Object)})
		}
		dataset := c.createDataset(i, d.newDataset, invalid)
		if dataset == nil {
			continue
		}
		c.db.setValues(c.by, dataset, d.Attributes)
		c.db.setRefs(c.by, dataset, refs, false)
		c.object("")
		c.text("clientId", d.ClientID)
		c.ref("dataset", dataset)
		c.array("commitInfo")
		if len(files) > 0 {
			c.writeCommitInfo(dataset, false, files, "namedReferenceName")
		}
		c.end(2)
	}
	c.end(1)
}

type referenceRemoval struct {
	Name   string `json:"type"`
	Target ref    `json:"targetObject"`
	Delete bool   `json:"deleteTarget"`
}

// removeNamedReferenceFromDataset changes the latest version. A target that an earlier one holds stays (inferred).
func removeNamedReferenceFromDataset(c *call, in *struct {
	Inputs list[struct {
		ClientID string                 `json:"clientId"`
		Dataset  ref                    `json:"dataset"`
		Removals list[referenceRemoval] `json:"nrInfo"`
	}] `json:"inputs"`
}) {
	for i, d := range each(c, in.Inputs) {
		about := input{d.Dataset, d.ClientID, i}
		dataset, err := c.db.versionZero(string(d.Dataset))
		if c.failed(about, err) || c.failed(about, c.by.mayChange(dataset)) {
			continue
		}
		refs := slices.Clone(dataset.Dataset.Refs)
		var doomed []namedRef
		for _, removal := range each(c, d.Removals) {
			before := len(refs)
			refs = slices.DeleteFunc(refs, func(r namedRef) bool {
				matches := r.Name == removal.Name && (removal.Target == "" || r.UID == string(removal.Target))
				if matches && removal.Delete {
					doomed = append(doomed, r)
				}
				return matches
			})
			if len(refs) == before {
				c.failed(about, refuse(codeNoReferenceName, "dataset %s has no such named reference %q", dataset.UID, removal.Name))
			}
		}
		if len(refs) == len(dataset.Dataset.Refs) {
			continue
		}
		c.db.setRefs(c.by, dataset, refs, false)
		c.updated = append(c.updated, dataset)
		for _, r := range doomed {
			if target := c.db.objects[r.UID]; target != nil && target.File != nil && !target.referenced() {
				c.delete(target)
			}
		}
	}
}

func getDatasetTypeInfo(c *call, in *struct {
	Names list[string] `json:"datasetTypeNames"`
}) {
	if len(in.Names) == 0 {
		c.plain = c.db.allNamed(typeClass)
	}
	for i, name := range each(c, in.Names) {
		if t, err := c.db.datasetType(name); !c.failed(input{index: i}, err) {
			c.plain = append(c.plain, t)
		}
	}
	c.array("infos")
	for _, t := range c.plain {
		c.object("")
		c.ref("tag", t)
		c.array("refInfos")
		for _, r := range t.References {
			format := "BINARY"
			if r.Text {
				format = "TEXT"
			}
			c.object("")
			c.members("referenceName", r.Name, "fileFormat", format, "fileExtension", cmp.Or(r.Pattern, "*"))
			c.boolean("isObject", false)
			c.end(1)
		}
		c.end(2)
	}
	c.end(1)
}
