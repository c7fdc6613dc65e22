package tcmock

import (
	"cmp"
	"slices"
)

// keepLimit is how many versions of a dataset are kept. Teamcenter's default is said to be 3.
const keepLimit = 3

func (db *store) datasetType(name string) (*object, error) {
	if o := db.names[nameKey{typeClass, name}]; o != nil {
		return o, nil
	}
	return nil, refuse(codeUnknownDatasetType, "there is no dataset type %q", name)
}

func (db *store) checkReference(typeName, reference string) error {
	t, err := db.datasetType(typeName)
	if err == nil && !slices.ContainsFunc(t.References, func(r Reference) bool { return r.Name == reference }) {
		return refuse(codeNoReferenceName, "the dataset type %s has no named reference %q", typeName, reference)
	}
	return err
}

// createDataset returns version 0, the object that stands for the latest version.
func (db *store) createDataset(by actor, at place, typeName, name, description string, version int) (*object, error) {
	_, err := db.datasetType(typeName)
	if err := cmp.Or(err, by.mayCreate(), db.checkNaming(name, description)); err != nil {
		return nil, err
	}
	if name == "" {
		return nil, refuse(codeInvalidObject, "a dataset needs a name")
	}
	dataset := db.add(by, db.classes[typeName], &object{Name: name, Description: description, Dataset: &datasetData{}})
	dataset.Dataset.Anchor = db.add(by, anchorClass, &object{Parent: dataset.UID}).UID
	db.addVersion(by, dataset, version)
	db.attach(by, at, dataset)
	return dataset, nil
}

// addVersion inserts a version that starts with the files of the latest one.
func (db *store) addVersion(by actor, dataset *object, number int) *object {
	d := dataset.Dataset
	version := db.add(by, dataset.class, &object{
		Name: dataset.Name, Description: dataset.Description, Parent: dataset.UID,
		Dataset: &datasetData{Version: number, Anchor: d.Anchor, Refs: slices.Clone(d.Refs)},
	})
	at, _ := db.versionIndex(dataset, number)
	dataset.Children = slices.Insert(dataset.Children, at, version.UID)
	d.Version = max(d.Version, number)
	db.touch(by, dataset)
	return version
}

func (db *store) versionIndex(dataset *object, number int) (int, bool) {
	return slices.BinarySearchFunc(dataset.Children, number, func(uid string, n int) int {
		return cmp.Compare(db.objects[uid].Dataset.Version, n)
	})
}

// versionZero finds a dataset by the uid of any of its versions.
func (db *store) versionZero(uid string) (*object, error) {
	dataset, err := db.find(uid, datasetClass)
	if err != nil {
		return nil, err
	}
	return db.parent(dataset), nil
}

// setRefs gives version 0 and the latest version these named references.
func (db *store) setRefs(by actor, dataset *object, refs []namedRef, purge bool) {
	for _, o := range []*object{dataset, db.objects[dataset.Children[len(dataset.Children)-1]]} {
		old := o.Dataset.Refs
		o.Dataset.Refs = slices.Clone(refs)
		db.hold(refs)
		db.release(old, purge)
		db.touch(by, o)
	}
}

// putFiles attaches files to a dataset. Each takes the place of the file of its name and named reference.
func (db *store) putFiles(by actor, dataset *object, files []namedRef, newVersion bool) {
	if newVersion {
		db.addVersion(by, dataset, dataset.Dataset.Version+1)
		for len(dataset.Children) > keepLimit {
			db.remove(db.objects[dataset.Children[0]])
		}
	}
	refs, places := slices.Clone(dataset.Dataset.Refs), db.filePlaces(dataset)
	db.hold(files) // so that a file which a later one of the same call replaces is purged
	for _, file := range files {
		key := fileKey{file.Name, db.nameOf(file.UID)}
		if i, taken := places[key]; taken {
			refs[i] = file
		} else {
			places[key], refs = len(refs), append(refs, file)
		}
	}
	db.setRefs(by, dataset, refs, true)
	db.release(files, true)
}

type fileKey struct{ reference, name string }

// filePlaces tells where each file stands among a dataset's named references.
func (db *store) filePlaces(dataset *object) map[fileKey]int {
	places := map[fileKey]int{}
	for i, ref := range dataset.Dataset.Refs {
		places[fileKey{ref.Name, db.nameOf(ref.UID)}] = i
	}
	return places
}
