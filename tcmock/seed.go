package tcmock

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Seed describes a set of data. It is the content of a seed file.
type Seed struct {
	// Version is the file's format: 1, which is also the default.
	Version      int                 `json:"version,omitzero"`
	Users        []User              `json:"users,omitzero"`
	Preferences  map[string][]string `json:"preferences,omitzero"`
	DatasetTypes []DatasetType       `json:"datasetTypes,omitzero"`
	Items        []SeedItem          `json:"items,omitzero"`
	// Requests may name an object by its uid, as "ITEM/REVISION", or as "ITEM/REVISION/dataset name".
	Requests []Request `json:"requests,omitzero"`
}

// SeedItem is an item of a Seed. With no Revisions it gets an empty revision A.
type SeedItem struct {
	ID        string         `json:"id"`
	Name      string         `json:"name,omitzero"`
	Type      string         `json:"type,omitzero"`
	Owner     string         `json:"owner,omitzero"`
	Revisions []SeedRevision `json:"revisions,omitzero"`
}

// SeedRevision is a revision of a SeedItem.
type SeedRevision struct {
	ID        string    `json:"id,omitzero"` // defaults to A
	Statuses  []string  `json:"statuses,omitzero"`
	Protected bool      `json:"protected,omitzero"`
	Datasets  []Dataset `json:"datasets,omitzero"`
}

func (db *store) seed(seed *Seed) error {
	if seed.Version != 0 && seed.Version != 1 {
		return fmt.Errorf("the seed has format version %d, and this tcmock reads version 1", seed.Version)
	}
	var unclear bool
	if seed.eachFile(func(f *File) { unclear = unclear || f.UID != "" || f.Size != 0 || f.Content != "" && f.Path != "" }); unclear {
		return errors.New("a seed gives a file either text or a path, and cannot set its uid or size")
	}
	for _, user := range seed.Users {
		if err := db.setUser(user); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(seed.Preferences)) {
		db.setPreference(name, seed.Preferences[name])
	}
	for _, t := range seed.DatasetTypes {
		if err := db.setDatasetType(t); err != nil {
			return err
		}
	}
	for _, item := range seed.Items {
		if err := db.seedItem(item); err != nil {
			return fmt.Errorf("item %q: %w", item.ID, err)
		}
	}
	for i, r := range seed.Requests {
		if err := db.seedRequest(r); err != nil {
			return fmt.Errorf("request %d: %w", i+1, err)
		}
	}
	return nil
}

func (db *store) seedItem(seed SeedItem) error {
	by, err := db.as(seed.Owner)
	if err != nil {
		return err
	}
	if len(seed.Revisions) == 0 {
		seed.Revisions = []SeedRevision{{}}
	}
	var item, revision *object
	for _, r := range seed.Revisions {
		if item == nil {
			item, revision, err = db.createItem(by, seed.Type, seed.ID, r.ID, seed.Name, "")
		} else {
			revision, err = db.createRevision(by, item, cmp.Or(r.ID, "A"))
		}
		if err != nil {
			return err
		}
		revision.Protected = r.Protected
		for _, status := range r.Statuses {
			db.addStatus(by, revision, status)
		}
		for _, d := range r.Datasets {
			if d.UID != "" || d.Group != "" || d.Version != 0 || d.Primary != "" {
				return fmt.Errorf("dataset %q: a seed cannot set uid, group, version or primary", d.Name)
			}
			d.Owner = cmp.Or(d.Owner, seed.Owner)
			if _, err := db.addDataset(revision.UID, d); err != nil {
				return fmt.Errorf("dataset %q: %w", d.Name, err)
			}
		}
	}
	return nil
}

func (db *store) seedRequest(r Request) error {
	if r.UID != "" || r.TaskID != "" || r.State != "" || r.History != nil || r.Dates != nil {
		return errors.New("a request starts as INITIAL: a seed cannot set uid, taskID, state, history or dates")
	}
	r.Primary, r.Secondary = slices.Clone(r.Primary), slices.Clone(r.Secondary)
	for _, paths := range [][]string{r.Primary, r.Secondary} {
		for i, path := range paths {
			o, err := db.resolve(path)
			if err != nil {
				return err
			}
			paths[i] = o.UID
		}
	}
	_, err := db.addRequest(r)
	return err
}

// resolve finds an object by its uid or path.
func (db *store) resolve(path string) (*object, error) {
	if o, err := db.find(path, businessObject); err == nil {
		return o, nil
	}
	parts := strings.SplitN(path, "/", 3)
	o := db.names[nameKey{itemClass, parts[0]}]
	if o != nil && len(parts) > 1 {
		o = db.revision(o, parts[1])
	}
	if o != nil && len(parts) < 3 {
		return o, nil
	}
	if o != nil {
		for _, relation := range o.primaryIn {
			if dataset := db.objects[relation.Secondary]; dataset.Name == parts[2] {
				return dataset, nil
			}
		}
	}
	return nil, fmt.Errorf("there is no object %q: give a uid, ITEM, ITEM/REVISION or ITEM/REVISION/dataset name", path)
}
