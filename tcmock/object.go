package tcmock

import "slices"

const nullUID = "AAAAAAAAAAAAAA"

// object is anything that Teamcenter stores. Its exported fields are the format of the data folder. Other objects are
// named by uid, and times are in Unix nanoseconds.
type object struct {
	Seq  uint64 `json:"seq"`
	UID  string `json:"uid"`
	Type string `json:"type"`

	Name        string `json:"name,omitzero"`
	Description string `json:"description,omitzero"`
	ID          string `json:"id,omitzero"` // of an item, a revision or a request's task
	// Parent is a revision's item, version 0 of a dataset's version or anchor, or a relation's primary object.
	Parent string `json:"parent,omitzero"`
	// Children are an item's revisions or a dataset's versions, oldest first.
	Children  []string `json:"children,omitzero"`
	Secondary string   `json:"secondary,omitzero"` // of a relation

	Owner      string `json:"owner,omitzero"`
	Group      string `json:"group,omitzero"`
	ModifiedBy string `json:"modifiedBy,omitzero"`
	Created    int64  `json:"created,omitzero"`
	Modified   int64  `json:"modified,omitzero"`

	Statuses     []string `json:"statuses,omitzero"`
	CheckedOutBy string   `json:"checkedOutBy,omitzero"`
	Protected    bool     `json:"protected,omitzero"`

	Dataset    *datasetData `json:"dataset,omitzero"`
	File       *fileData    `json:"file,omitzero"`
	Request    *requestData `json:"request,omitzero"`
	User       *userData    `json:"user,omitzero"`
	References []Reference  `json:"references,omitzero"` // of a dataset type
	Values     []string     `json:"values,omitzero"`     // of a preference

	class     *class
	primaryIn []*object // relations
	usedIn    []*object // relations whose secondary object this is
	holders   int       // named references and data files that point here
	dirty     bool
	visit     uint64 // see store.firstVisit
}

type datasetData struct {
	Version int        `json:"version"`
	Anchor  string     `json:"anchor"`
	Refs    []namedRef `json:"refs,omitzero"`
}

// namedRef is a dataset's named reference, or a request's data file under its key.
type namedRef struct {
	Name string `json:"name"`
	UID  string `json:"uid"`
}

type fileData struct {
	Blob   string `json:"blob"`
	Size   int64  `json:"size"`
	Text   bool   `json:"text,omitzero"`
	Volume string `json:"volume"`
}

type requestData struct {
	Provider  string     `json:"provider"`
	Service   string     `json:"service"`
	Type      string     `json:"type,omitzero"`
	Priority  int        `json:"priority"`
	Interval  int        `json:"interval,omitzero"`
	Start     int64      `json:"start,omitzero"`
	End       int64      `json:"end,omitzero"`
	Primary   []string   `json:"primary,omitzero"`
	Secondary []string   `json:"secondary,omitzero"`
	Keys      []string   `json:"keys,omitzero"`
	Values    []string   `json:"values,omitzero"`
	Files     []namedRef `json:"files,omitzero"`
	States    []string   `json:"states"` // ends with the current one
	Dates     []int64    `json:"dates"`
}

func (r *requestData) state() string { return r.States[len(r.States)-1] }

type userData struct {
	Password string `json:"password"`
	Access   string `json:"access,omitzero"`
	Volume   string `json:"volume"`
	Person   string `json:"person"`
	Home     string `json:"home"`
	Member   string `json:"member"`

	LastLogin int64 `json:"lastLogin,omitzero"`
}

// held lists the references that keep other objects from being deleted.
func (o *object) held() []namedRef {
	switch {
	case o.Dataset != nil:
		return o.Dataset.Refs
	case o.Request != nil:
		return o.Request.Files
	}
	return nil
}

// snapshot returns a copy that later changes do not reach.
func (o *object) snapshot() *object {
	c := *o
	c.Children, c.Statuses = slices.Clone(o.Children), slices.Clone(o.Statuses)
	c.primaryIn, c.usedIn = slices.Clone(o.primaryIn), slices.Clone(o.usedIn)
	if o.Dataset != nil {
		c.Dataset = new(*o.Dataset)
	}
	if o.Request != nil {
		c.Request = new(*o.Request)
		c.Request.Values, c.Request.Files = slices.Clone(o.Request.Values), slices.Clone(o.Request.Files)
	}
	return &c
}
