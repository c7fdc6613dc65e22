package tcmock

import (
	"cmp"
	"slices"
)

func getFileReadTickets(c *call, in *struct {
	Files list[ref] `json:"files"`
}) {
	// A map has each key once, and in an order of its own.
	files := slices.Compact(oldestFirst(slices.Collect(c.found(in.Files, fileClass))))
	c.openArray("tickets", c.omitEmpty && len(files) == 0)
	if len(files) > 0 || !c.omitEmpty {
		c.refs("", files)
		c.array("")
		for _, file := range files {
			c.text("", c.issue(ticket{direction: Download, file: file.UID, name: file.Name}))
		}
		c.end(1)
	}
	c.end(1)
}

type fileInfo struct {
	ClientID     string `json:"clientId"`
	Name         string `json:"fileName"`
	Reference    string `json:"namedReferencedName"`
	Text         bool   `json:"isText"`
	AllowReplace bool   `json:"allowReplace"`
}

func checkFileName(name string) error {
	if name == "" {
		return refuse(codeInvalidObject, "a file needs a name")
	}
	return nil
}

func (db *store) checkFiles(datasetType string, files []fileInfo) error {
	for _, f := range files {
		if err := cmp.Or(db.checkReference(datasetType, f.Reference), checkFileName(f.Name)); err != nil {
			return err
		}
	}
	return nil
}

func getDatasetWriteTickets(c *call, in *struct {
	Inputs list[struct {
		Dataset    ref            `json:"dataset"`
		NewVersion bool           `json:"createNewVersion"`
		Files      list[fileInfo] `json:"datasetFileInfos"`
	}] `json:"inputs"`
}) {
	c.array("commitInfo")
	for i, d := range each(c, in.Inputs) {
		about := input{uid: d.Dataset, index: i}
		dataset, err := c.db.versionZero(string(d.Dataset))
		if !c.failed(about, err) && !c.failed(about, cmp.Or(c.by.mayWrite(dataset), c.db.checkFiles(dataset.Type, d.Files))) {
			c.writeCommitInfo(dataset, d.NewVersion, d.Files, "namedReferencedName")
		}
	}
	c.end(1)
}

func (c *call) writeCommitInfo(dataset *object, newVersion bool, files []fileInfo, referenceMember string) {
	c.object("")
	c.ref("dataset", dataset)
	c.boolean("createNewVersion", newVersion)
	c.array("datasetFileTicketInfos")
	for _, f := range files {
		c.object("")
		c.object("datasetFileInfo")
		c.members("clientId", f.ClientID, "fileName", f.Name, referenceMember, f.Reference)
		c.boolean("isText", f.Text)
		c.boolean("allowReplace", f.AllowReplace)
		c.end(1)
		c.text("ticket", c.issue(ticket{direction: Upload, file: c.db.newUID(), dataset: dataset.UID, name: f.Name}))
		c.end(1)
	}
	c.end(2)
}

type commitInfo struct {
	Dataset    ref  `json:"dataset"`
	NewVersion bool `json:"createNewVersion"`
	Files      list[struct {
		Info   fileInfo `json:"datasetFileInfo"`
		Ticket string   `json:"ticket"`
	}] `json:"datasetFileTicketInfos"`
}

func commitDatasetFiles(c *call, in *struct {
	Input list[commitInfo] `json:"commitInput"`
}) {
	for i, commit := range each(c, in.Input) {
		about := input{uid: commit.Dataset, index: i}
		dataset, err := c.db.versionZero(string(commit.Dataset))
		if !c.failed(about, err) && !c.failed(about, c.commit(dataset, commit)) {
			c.updated = append(c.updated, dataset)
		}
	}
}

// commit attaches all of a dataset's files or none. A file of another name joins those under its named reference (inferred).
func (c *call) commit(dataset *object, commit commitInfo) error {
	if err := c.by.mayWrite(dataset); err != nil {
		return err
	}
	taken, uploads := c.db.filePlaces(dataset), make([]*object, len(commit.Files))
	c.db.visit++
	for i, f := range commit.Files {
		upload, err := c.db.uploaded(f.Ticket, dataset.UID)
		if err := cmp.Or(c.db.checkFiles(dataset.Type, []fileInfo{f.Info}), err); err != nil {
			return err
		}
		if !c.db.firstVisit(upload) {
			return refuse(codeBadTicket, "the ticket for %q is used twice", f.Info.Name)
		}
		key := fileKey{f.Info.Reference, f.Info.Name}
		if _, exists := taken[key]; exists && !f.Info.AllowReplace {
			return refuse(codeReferenceExists, "dataset %s already has a file %q", dataset.UID, f.Info.Name)
		}
		taken[key], uploads[i] = 0, upload
	}
	if c.by.lockedOut(dataset) { // Teamcenter is reported to say nothing, and to add no file
		for _, upload := range uploads {
			c.db.remove(upload)
		}
		return nil
	}
	refs := make([]namedRef, len(uploads))
	for i, f := range commit.Files {
		c.db.adopt(c.by, uploads[i], f.Info.Name, f.Info.Text)
		refs[i] = namedRef{f.Info.Reference, uploads[i].UID}
	}
	c.db.putFiles(c.by, dataset, refs, commit.NewVersion)
	return nil
}

// uploaded returns the upload that a ticket brought. The ticket may have expired since.
func (db *store) uploaded(text, datasetUID string) (*object, error) {
	t, err := db.site.parseTicket(text, Upload)
	upload := db.objects[t.file]
	switch {
	case err != nil:
		return nil, refuse(codeBadTicket, "%v", err)
	case t.dataset != datasetUID:
		return nil, refuse(codeBadTicket, "the ticket for %q was issued for another use", t.name)
	case upload == nil:
		return nil, refuse(codeBadTicket, "nothing was uploaded with the ticket for %q", t.name)
	case upload.class != uploadClass:
		return nil, refuse(codeBadTicket, "the ticket for %q was committed before", t.name)
	}
	return upload, nil
}

// adopt turns an upload into an ImanFile.
func (db *store) adopt(by actor, upload *object, name string, text bool) {
	upload.Name, upload.File.Text = name, text
	db.add(by, fileClass, upload)
}

func getRegularFileTicketsForUpload(c *call, in *struct {
	Inputs list[struct {
		ClientID string         `json:"clientId"`
		Files    list[fileInfo] `json:"regularFileInfos"`
	}] `json:"inputs"`
}) {
	seen := map[string]bool{}
	c.object("writeTickets")
	for i, group := range each(c, in.Inputs) {
		for _, f := range each(c, group.Files) {
			if !c.failed(input{clientID: group.ClientID, index: i}, cmp.Or(c.by.mayCreate(), checkFileName(f.Name))) && !seen[f.Name] {
				seen[f.Name] = true
				c.text(f.Name, c.issue(ticket{direction: Upload, file: c.db.newUID(), text: f.Text, name: f.Name}))
			}
		}
	}
	c.end(1)
}

// commitRegularFiles answers with a map by file name, so of two files with one name only the first is shown.
func commitRegularFiles(c *call, in *struct {
	Inputs list[struct {
		ClientID string `json:"clientId"`
		Name     string `json:"fileName"`
		Ticket   string `json:"fileTicket"`
	}] `json:"inputs"`
}) {
	seen := map[string]bool{}
	c.object("files")
	for i, f := range each(c, in.Inputs) {
		upload, err := c.db.uploaded(f.Ticket, "")
		if c.failed(input{clientID: f.ClientID, index: i}, cmp.Or(err, checkFileName(f.Name))) {
			continue
		}
		c.db.adopt(c.by, upload, f.Name, upload.File.Text)
		if c.created = append(c.created, upload); !seen[f.Name] {
			seen[f.Name] = true
			c.ref(f.Name, upload)
		}
	}
	c.end(1)
}
