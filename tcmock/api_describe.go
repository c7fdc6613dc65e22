package tcmock

import (
	"cmp"
	"os"
	"slices"
)

func (db *store) related(primaryUID, relation string) (found []Dataset, err error) {
	primary, err := db.find(primaryUID, workspaceClass)
	if err != nil {
		return nil, err
	}
	for _, r := range primary.primaryIn {
		if o := db.objects[r.Secondary]; o.Dataset != nil && (relation == "" || r.Type == relation) {
			found = append(found, db.describeDataset(o, r))
		}
	}
	return found, nil
}

func (db *store) datasets() (found []Dataset) {
	for _, o := range db.all(datasetClass) {
		if o.Parent == "" {
			found = append(found, db.describeDataset(o, nil))
		}
	}
	return found
}

// describeDataset shows o as reached by a relation: its first, if that is nil.
func (db *store) describeDataset(o, relation *object) Dataset {
	d := Dataset{
		UID: o.UID, Type: o.Type, Name: o.Name, Description: o.Description, Version: o.Dataset.Version, Protected: o.Protected,
		Owner: db.nameOf(o.Owner), Group: db.nameOf(o.Group), CheckedOutBy: db.nameOf(o.CheckedOutBy),
	}
	if relation = cmp.Or(relation, cmp.Or(o.usedIn...)); relation != nil {
		d.Relation, d.Primary = relation.Type, relation.Parent
	}
	for _, uid := range o.Statuses {
		d.Statuses = append(d.Statuses, db.nameOf(uid))
	}
	for _, ref := range o.Dataset.Refs {
		if file := db.objects[ref.UID]; file != nil && file.File != nil {
			d.Files = append(d.Files, db.describeFile(file, ref.Name))
		}
	}
	return d
}

const contentLimit = 16 << 20

// describeFile makes the transaction fail if the content cannot be read.
func (db *store) describeFile(o *object, reference string) File {
	f := File{UID: o.UID, Name: o.Name, Reference: reference, Volume: db.nameOf(o.File.Volume), Path: db.blobPath(o.File.Blob), Size: o.File.Size}
	if f.Size <= contentLimit {
		content, err := os.ReadFile(f.Path)
		f.Content, db.unreadable = string(content), cmp.Or(db.unreadable, err)
	}
	return f
}

func (db *store) requestsIn(states []string) (found []Request) {
	for _, o := range db.requests.query(&criteria{states: states}) {
		found = append(found, db.describeRequest(o))
	}
	return found
}

func (db *store) describeRequest(o *object) Request {
	d := o.Request
	r := Request{
		UID: o.UID, TaskID: o.ID, Provider: d.Provider, Service: d.Service, Priority: d.Priority, Type: d.Type,
		Owner: db.nameOf(o.Owner), Primary: slices.Clone(d.Primary), Secondary: slices.Clone(d.Secondary),
		Start: timeOf(d.Start), End: timeOf(d.End), Interval: d.Interval, State: d.state(), History: slices.Clone(d.States),
		Args: map[string]string{}, DataFiles: map[string]File{},
	}
	for _, date := range d.Dates {
		r.Dates = append(r.Dates, timeOf(date))
	}
	for i, key := range d.Keys {
		r.Args[key] = d.Values[i]
	}
	for _, ref := range d.Files {
		if file := db.objects[ref.UID]; file != nil {
			r.DataFiles[ref.Name] = db.describeFile(file, "")
		}
	}
	return r
}
