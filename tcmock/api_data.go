package tcmock

import "slices"

// Ref names an object.
type Ref struct {
	UID  string `json:"uid"`
	Type string `json:"type"`
}

func (o *object) ref() Ref { return Ref{o.UID, o.Type} }

// Item is an item with its first revision.
type Item struct {
	Ref
	ID       string `json:"id"`
	Revision Ref    `json:"revision"`
}

// Dataset is the latest version of a dataset. AddDataset reads the fields up to Protected.
type Dataset struct {
	UID         string `json:"uid,omitzero"`
	Type        string `json:"type,omitzero"` // defaults to Text
	Name        string `json:"name"`          // defaults to the first file's
	Description string `json:"description,omitzero"`
	Relation    string `json:"relation,omitzero"` // to its primary object; defaults to IMAN_specification
	Owner       string `json:"owner,omitzero"`    // defaults to alice
	Files       []File `json:"files,omitzero"`

	Statuses     []string `json:"statuses,omitzero"`
	CheckedOutBy string   `json:"checkedOutBy,omitzero"`
	Protected    bool     `json:"protected,omitzero"`

	Group   string `json:"group,omitzero"`
	Version int    `json:"version,omitzero"`
	Primary string `json:"primary,omitzero"` // uid of the object that Relation starts from
}

// Ref returns the reference to the dataset.
func (d Dataset) Ref() Ref { return Ref{d.UID, d.Type} }

// File is a file of a dataset or a request.
type File struct {
	UID       string `json:"uid,omitzero"`
	Name      string `json:"name"`
	Reference string `json:"reference,omitzero"` // defaults to the dataset type's first
	Volume    string `json:"volume,omitzero"`    // defaults to the owner's
	// Content is what to store, unless Path names a file to copy. In what the server returns, Path is the stored file,
	// and Content is filled unless that is over 16 MiB.
	Content string `json:"text,omitzero"`
	Path    string `json:"path,omitzero"`
	Size    int64  `json:"size,omitzero"`
}

// AddItem adds an item with the revision A. A blank id gets a number.
func (s *Server) AddItem(id string) Item {
	return get(s, func(db *store) (Item, error) {
		item, revision, err := db.createItem(db.someone(), "", id, "", "", "")
		if err != nil {
			return Item{}, err
		}
		return Item{item.ref(), item.ID, revision.ref()}, nil
	})
}

// AddDataset adds d under a primary object, usually a revision, or under nothing if primaryUID is blank.
func (s *Server) AddDataset(primaryUID string, d Dataset) Dataset {
	return get(s, func(db *store) (Dataset, error) {
		dataset, err := db.addDataset(primaryUID, d)
		if err != nil {
			return Dataset{}, err
		}
		return db.describeDataset(dataset, nil), nil
	})
}

// AddSource adds a new item whose revision has one dataset, named after its one file.
func (s *Server) AddSource(datasetType, fileName, content string) (Item, Dataset) {
	item := s.AddItem("")
	return item, s.AddDataset(item.Revision.UID, Dataset{Type: datasetType, Files: []File{{Name: fileName, Content: content}}})
}

// PutFile saves a file on a new version of a dataset, as an editor would. It replaces the file of its name, if any.
func (s *Server) PutFile(datasetUID string, f File) {
	s.on(datasetUID, datasetClass, func(db *store, dataset *object) error {
		return db.addFiles(db.someone(), db.parent(dataset), []File{f}, true)
	})
}

// Relate relates two objects.
func (s *Server) Relate(primaryUID, secondaryUID, relation string) {
	s.do(func(db *store) error {
		_, err := db.relate(db.someone(), primaryUID, secondaryUID, relation)
		return err
	})
}

// CheckOut checks an object out to a user, or back in if user is blank. Another user's commit to a checked-out
// dataset reports success and adds no file.
func (s *Server) CheckOut(uid, user string) {
	s.on(uid, workspaceClass, func(db *store, o *object) error { return db.checkOut(o, user) })
}

// Protect sets whether an object refuses every write that is made without bypass.
func (s *Server) Protect(uid string, protected bool) {
	s.on(uid, businessObject, func(db *store, o *object) error {
		db.protect(o, protected)
		return nil
	})
}

// Release adds a release status to an object.
func (s *Server) Release(uid, status string) {
	s.on(uid, workspaceClass, func(db *store, o *object) error {
		db.addStatus(db.someone(), o, status)
		return nil
	})
}

// Delete deletes an item, revision, dataset or request with its relations, whatever refers to it.
func (s *Server) Delete(uid string) {
	s.on(uid, appObject, func(db *store, o *object) error {
		err := o.checkDeletable()
		if err == nil {
			db.remove(o)
		}
		return err
	})
}

// Dataset returns a dataset.
func (s *Server) Dataset(uid string) (d Dataset) {
	s.on(uid, datasetClass, func(db *store, dataset *object) error {
		d = db.describeDataset(dataset, nil)
		return nil
	})
	return d
}

// Related returns the datasets under an object by a relation, or by any if that is blank, oldest first.
func (s *Server) Related(primaryUID, relation string) []Dataset {
	return get(s, func(db *store) ([]Dataset, error) { return db.related(primaryUID, relation) })
}

// Datasets returns every dataset, related or not, oldest first.
func (s *Server) Datasets() []Dataset {
	return get(s, func(db *store) ([]Dataset, error) { return db.datasets(), nil })
}

// Find returns the object at a path: "ITEM", "ITEM/REVISION" or "ITEM/REVISION/dataset name".
func (s *Server) Find(path string) Ref {
	return get(s, func(db *store) (Ref, error) {
		o, err := db.resolve(path)
		if err != nil {
			return Ref{}, err
		}
		return o.ref(), nil
	})
}

// Uncommitted counts the uploads that were neither committed nor rolled back.
func (s *Server) Uncommitted() int {
	return get(s, func(db *store) (int, error) { return len(db.all(uploadClass)), nil })
}

// Property returns the dbValues of any property that SOA offers.
func (s *Server) Property(uid, name string) (values []string) {
	s.on(uid, businessObject, func(db *store, o *object) error {
		p, err := o.class.property(name)
		if err == nil {
			values = slices.Clone(p.get(&view{db: db, by: db.someone()}, o))
		}
		return err
	})
	return values
}

// SetPreference sets a site preference, or removes it if there are no values.
func (s *Server) SetPreference(name string, values ...string) {
	s.do(func(db *store) error {
		db.setPreference(name, values)
		return nil
	})
}

// SetPassword changes a user's password. Sessions go on.
func (s *Server) SetPassword(name, password string) {
	s.do(func(db *store) error { return db.setUser(User{Name: name, Password: password}) })
}
