package tcmock

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
)

func (db *store) protect(o *object, protected bool) {
	o.Protected = protected
	db.touch(actor{}, o)
}

func (db *store) checkOut(o *object, name string) error {
	by, err := db.as(name)
	if err != nil {
		return err
	}
	if o.CheckedOutBy = ""; name != "" {
		o.CheckedOutBy = by.user.UID
	}
	db.touch(actor{}, o)
	return nil
}

func (db *store) addDataset(primaryUID string, d Dataset) (*object, error) {
	by, err := db.as(d.Owner)
	if err != nil {
		return nil, err
	}
	at, err := db.place(by, primaryUID, d.Relation)
	if err != nil {
		return nil, err
	}
	if d.Name == "" && len(d.Files) > 0 {
		d.Name = d.Files[0].name()
	}
	dataset, err := db.createDataset(by, at, cmp.Or(d.Type, "Text"), d.Name, d.Description, 1)
	if err != nil {
		return nil, err
	}
	for _, status := range d.Statuses {
		db.addStatus(by, dataset, status)
	}
	dataset.Protected = d.Protected
	return dataset, cmp.Or(db.addFiles(by, dataset, d.Files, false), db.checkOut(dataset, d.CheckedOutBy))
}

func (f File) name() string {
	if f.Name == "" && f.Path != "" {
		return filepath.Base(f.Path)
	}
	return f.Name
}

func (db *store) addFiles(by actor, dataset *object, files []File, newVersion bool) error {
	var refs []namedRef
	for _, f := range files {
		reference := cmp.Or(f.Reference, db.names[nameKey{typeClass, dataset.Type}].References[0].Name)
		if err := db.checkReference(dataset.Type, reference); err != nil {
			return err
		}
		file, err := db.addFile(by, f)
		if err != nil {
			return err
		}
		refs = append(refs, namedRef{reference, file.UID})
	}
	db.putFiles(by, dataset, refs, newVersion)
	return nil
}

func (db *store) addFile(by actor, f File) (*object, error) {
	if f.name() == "" {
		return nil, errors.New("a file needs a name or a path")
	}
	var content io.Reader = bytes.NewBufferString(f.Content)
	if f.Path != "" {
		source, err := os.Open(f.Path)
		if err != nil {
			return nil, err
		}
		defer source.Close()
		content = source
	}
	data, err := db.writeBlob(content)
	if err != nil {
		return nil, err
	}
	if data.Volume = by.volume; f.Volume != "" {
		data.Volume = db.ensure(volumeClass, f.Volume).UID
	}
	return db.add(by, fileClass, &object{Name: f.name(), File: data}), nil
}

func (db *store) related(primaryUID, relation string) (found []Dataset, err error) {
	primary, err := db.find(primaryUID, workspaceClass)
	if err != nil {
		return nil, err
	}
	for _, r := range primary.primaryIn {
		if o := db.objects[r.Secondary]; o.Dataset != nil && (relation == "" || r.Type == relation) {
			d, err := db.describeDataset(o, r)
			if err != nil {
				return nil, err
			}
			found = append(found, d)
		}
	}
	return found, nil
}

func (db *store) datasets() (found []Dataset, err error) {
	for _, o := range db.all(datasetClass) {
		if o.Parent == "" {
			d, err := db.describeDataset(o, nil)
			if err != nil {
				return nil, err
			}
			found = append(found, d)
		}
	}
	return found, nil
}

// describeDataset shows o as reached by a relation: its first, if that is nil.
func (db *store) describeDataset(o, relation *object) (Dataset, error) {
	d := Dataset{
		UID: o.UID, Type: o.Type, Name: o.Name, Description: o.Description, Version: o.Dataset.Version, Protected: o.Protected,
		Owner: db.nameOf(o.Owner), Group: db.nameOf(o.Group), CheckedOutBy: db.nameOf(o.CheckedOutBy),
	}
	if relation == nil && len(o.usedIn) > 0 {
		relation = o.usedIn[0]
	}
	if relation != nil {
		d.Relation, d.Primary = relation.Type, relation.Parent
	}
	for _, uid := range o.Statuses {
		d.Statuses = append(d.Statuses, db.nameOf(uid))
	}
	for _, ref := range o.Dataset.Refs {
		if file := db.objects[ref.UID]; file != nil && file.File != nil {
			f, err := db.describeFile(file, ref.Name)
			if err != nil {
				return d, err
			}
			d.Files = append(d.Files, f)
		}
	}
	return d, nil
}

func (db *store) describeFile(o *object, reference string) (File, error) {
	f := File{UID: o.UID, Name: o.Name, Reference: reference, Volume: db.nameOf(o.File.Volume), Path: db.blobPath(o.File.Blob), Size: o.File.Size}
	if f.Size > contentLimit {
		return f, nil
	}
	content, err := os.ReadFile(f.Path)
	f.Content = string(content)
	return f, err
}
