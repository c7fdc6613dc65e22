package tcmock

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	var content io.Reader = strings.NewReader(f.Content)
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

func sortedArguments(args map[string]string) (list []argument) {
	for _, key := range slices.Sorted(maps.Keys(args)) {
		list = append(list, argument{key, args[key]})
	}
	return list
}

func (db *store) addRequest(r Request) (*object, error) {
	by, err := db.as(r.Owner)
	if err != nil {
		return nil, err
	}
	data := &requestData{
		Provider: r.Provider, Service: r.Service, Type: r.Type, Priority: cmp.Or(r.Priority, 2), Interval: r.Interval,
		Start: nanos(r.Start), End: nanos(r.End), Primary: slices.Clone(r.Primary), Secondary: slices.Clone(r.Secondary),
	}
	for _, key := range slices.Sorted(maps.Keys(r.DataFiles)) {
		file, err := db.addFile(by, r.DataFiles[key])
		if err != nil {
			return nil, err
		}
		data.Files = append(data.Files, namedRef{key, file.UID})
	}
	return db.createRequest(by, data, sortedArguments(r.Args))
}
