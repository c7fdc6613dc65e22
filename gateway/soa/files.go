package soa

import (
	"context"
	"slices"

	"github.com/tidwall/gjson"
)

// FileService is Core FileManagement. It deals in tickets; package fms moves the bytes. A ticket is a secret.
type FileService struct{ service }

// Ticket is the result for one file.
type Ticket struct {
	Ticket string
	Err    error
}

// ReadTickets calls getFileReadTickets.
func (s FileService) ReadTickets(ctx context.Context, files ...Ref) ([]Ticket, error) {
	output, data, err := callList(ctx, s.service, opReadTickets, NoProperties, wireRefs(files), nil)
	if err != nil {
		return nil, err
	}
	values, tickets := texts(output.Get("1")), map[string]string{}
	for i, file := range elements(output.Get("0")) {
		if i < len(values) {
			tickets[file.Get("uid").Str] = values[i]
		}
	}
	results := make([]Ticket, len(files))
	for i, file := range files {
		if results[i].Ticket = tickets[file.UID]; results[i].Ticket == "" {
			results[i].Err = data.whyMissing(opReadTickets, i, file.UID)
		}
	}
	return results, nil
}

// DatasetFile is a file on its way into a dataset.
type DatasetFile struct {
	Name      string
	Reference string // the named reference, such as PDF_Reference
	Text      bool   // lets FMS convert line endings; leave it off where bytes must survive
	Replace   bool   // may replace the dataset's file of that name
	Ticket    string // filled in by WriteTickets or CreateDatasets
}

// Upload is the files on their way into one dataset.
type Upload struct {
	Dataset    Ref
	NewVersion bool
	Files      []DatasetFile
}

// Ticketed is the result for one Upload: a copy with its tickets filled in.
type Ticketed struct {
	Upload
	Err error
}

// WriteTickets calls getDatasetWriteTickets.
func (s FileService) WriteTickets(ctx context.Context, uploads ...Upload) ([]Ticketed, error) {
	ids, inputs := make([][]string, len(uploads)), make([]params, len(uploads))
	for i, u := range uploads {
		ids[i] = clientIDs(len(u.Files))
		inputs[i] = params{"dataset": u.Dataset.wire(), "createNewVersion": u.NewVersion, "datasetFileInfos": fileInfos(u.Files, ids[i], "namedReferencedName")}
	}
	output, data, err := callList(ctx, s.service, opWriteTickets, NoProperties, inputs, nil)
	if err != nil {
		return nil, err
	}
	tickets, results := map[string]string{}, make([]Ticketed, len(uploads))
	for _, info := range elements(output) {
		collectTickets(tickets, info)
	}
	for i, u := range uploads {
		var complete bool
		if results[i].Upload, complete = u.ticketed(ids[i], tickets); !complete {
			results[i].Err = data.whyTicketless(opWriteTickets, i, u.Dataset.UID, ids[i])
		}
	}
	return results, nil
}

// Commit calls commitDatasetFiles, once the files are uploaded. Check [ServiceData.Err].
func (s FileService) Commit(ctx context.Context, policy Policy, uploads ...Upload) (*ServiceData, error) {
	inputs := make([]params, len(uploads))
	for i, u := range uploads {
		infos := fileInfos(u.Files, clientIDs(len(u.Files)), "namedReferencedName")
		for j, info := range infos {
			infos[j] = params{"datasetFileInfo": info, "ticket": u.Files[j].Ticket}
		}
		inputs[i] = params{"dataset": u.Dataset.wire(), "createNewVersion": u.NewVersion, "datasetFileTicketInfos": infos}
	}
	return bare(callList(ctx, s.service, opCommit, policy, inputs, nil))
}

// fileInfos takes the name of the reference member, which DataManagement and FileManagement spell differently.
func fileInfos(files []DatasetFile, ids []string, reference string) []params {
	infos := make([]params, len(files))
	for i, f := range files {
		infos[i] = params{"clientId": ids[i], "fileName": f.Name, reference: f.Reference, "isText": f.Text, "allowReplace": f.Replace}
	}
	return infos
}

func collectTickets(byClientID map[string]string, commitInfo gjson.Result) {
	for _, v := range elements(commitInfo.Get("datasetFileTicketInfos")) {
		byClientID[v.Get("datasetFileInfo.clientId").Str] = v.Get("ticket").Str
	}
}

func (u Upload) ticketed(ids []string, tickets map[string]string) (_ Upload, complete bool) {
	u.Files, complete = slices.Clone(u.Files), true
	for i, id := range ids {
		u.Files[i].Ticket = tickets[id]
		complete = complete && tickets[id] != ""
	}
	return u, complete
}

func (d *ServiceData) whyTicketless(op *operation, i int, dataset string, fileIDs []string) error {
	if err := d.errWhere(func(p PartialError) bool { return slices.Contains(fileIDs, p.ClientID) }); err != nil {
		return err
	}
	return d.whyMissing(op, i, dataset)
}

// RegularFile is a file that belongs to no dataset, such as a request's log. Names must differ within a call.
type RegularFile struct {
	Name   string
	Text   bool
	Ticket string // from RegularTickets, for CommitRegular
}

// RegularTickets calls getRegularFileTicketsForUpload.
func (s FileService) RegularTickets(ctx context.Context, files ...RegularFile) ([]Ticket, error) {
	if len(files) == 0 {
		return nil, nil
	}
	ids, inputs := clientIDs(len(files)), make([]params, len(files))
	for i, f := range files {
		inputs[i] = params{"clientId": ids[i], "regularFileInfos": []params{{"fileName": f.Name, "isText": f.Text}}}
	}
	output, data, err := s.call(ctx, opRegularTickets, NoProperties, params{"inputs": inputs})
	if err != nil {
		return nil, err
	}
	tickets, results := output.Map(), make([]Ticket, len(files))
	for i, f := range files {
		if results[i].Ticket = tickets[f.Name].Str; results[i].Ticket == "" {
			results[i].Err = data.whyMissing(opRegularTickets, i, ids[i])
		}
	}
	return results, nil
}

// CommitRegular calls commitRegularFiles, once the files are uploaded.
func (s FileService) CommitRegular(ctx context.Context, files ...RegularFile) ([]Created, error) {
	if len(files) == 0 {
		return nil, nil
	}
	ids, inputs := clientIDs(len(files)), make([]params, len(files))
	for i, f := range files {
		inputs[i] = params{"clientId": ids[i], "fileName": f.Name, "fileTicket": f.Ticket}
	}
	output, data, err := s.call(ctx, opCommitRegular, NoProperties, params{"inputs": inputs})
	if err != nil {
		return nil, err
	}
	committed, results := output.Map(), make([]Created, len(files))
	for i, f := range files {
		results[i] = data.created(opCommitRegular, i, ids[i], committed[f.Name])
	}
	return results, nil
}
