package soa

import (
	"context"
	"fmt"
)

// NewDataset describes a dataset to create, already related to Container unless that is null.
type NewDataset struct {
	Name, Type, Description, Tool string
	Container                     Ref
	Relation                      string
	Attributes                    map[string][]string
	Files                         []DatasetFile // to get write tickets for, in the same call
}

// CreatedDataset is the result for one NewDataset. Upload its files by their tickets, then pass Upload to
// [FileService.Commit]. Dataset may be set beside Err, if the dataset was made but a ticket was refused.
type CreatedDataset struct {
	Dataset Object
	Upload  Upload
	Err     error
}

// CreateDatasets calls createDatasets of 2010-04, which creates, relates and issues tickets.
func (s DataService) CreateDatasets(ctx context.Context, policy Policy, datasets ...NewDataset) ([]CreatedDataset, error) {
	ids, inputs := clientIDs(len(datasets)), make([]params, len(datasets))
	fileIDs := make([][]string, len(datasets))
	for i, d := range datasets {
		fileIDs[i] = clientIDs(len(d.Files))
		inputs[i] = params{"clientId": ids[i], "name": d.Name, "type": d.Type, "description": d.Description, "datasetId": "", "datasetRev": "",
			"toolUsed": d.Tool, "container": d.Container.wire(), "relationType": d.Relation, "attrs": nameValues(d.Attributes),
			"datasetFileInfos": fileInfos(d.Files, fileIDs[i], "namedReferenceName"), "nrObjectInfos": []params{}}
	}
	output, data, err := callList(ctx, s.service, opCreateDatasets, policy, inputs, nil)
	if err != nil {
		return nil, err
	}
	outputs, results := byKey(opCreateDatasets, output), make([]CreatedDataset, len(ids))
	for i, id := range ids {
		r := &results[i]
		r.Dataset = data.object(parseRef(outputs[id].Get("dataset")))
		tickets := map[string]string{}
		for _, info := range elements(outputs[id].Get("commitInfo")) {
			collectTickets(tickets, info)
		}
		var complete bool
		r.Upload, complete = Upload{Dataset: r.Dataset.Ref, Files: datasets[i].Files}.ticketed(fileIDs[i], tickets)
		if r.Err = data.inputErr(i, id); r.Err == nil && (r.Dataset.IsNull() || !complete) {
			r.Err = data.whyTicketless(opCreateDatasets, i, r.Dataset.UID, fileIDs[i])
		}
	}
	return results, nil
}

// NamedReference is one entry of a dataset's ref_names and ref_list. A null Target means all of that name.
type NamedReference struct {
	Name   string
	Target Ref
}

// Removal takes named references from a dataset.
type Removal struct {
	Dataset      Ref
	References   []NamedReference
	DeleteTarget bool
}

// RemoveReferences calls removeNamedReferenceFromDataset. Check [ServiceData.Err].
func (s DataService) RemoveReferences(ctx context.Context, removals ...Removal) (*ServiceData, error) {
	ids, inputs := clientIDs(len(removals)), make([]params, len(removals))
	for i, r := range removals {
		infos := make([]params, len(r.References))
		for j, id := range clientIDs(len(infos)) {
			infos[j] = params{"clientId": id, "type": r.References[j].Name, "targetObject": r.References[j].Target.wire(), "deleteTarget": r.DeleteTarget}
		}
		inputs[i] = params{"clientId": ids[i], "dataset": r.Dataset.wire(), "nrInfo": infos}
	}
	return bare(callList(ctx, s.service, opRemoveReference, NoProperties, inputs, nil))
}

// ReferenceInfo describes a named reference that a dataset type allows.
type ReferenceInfo struct {
	Name     string
	Format   string // TEXT, BINARY or OBJECT
	Pattern  string // such as *.pdf
	IsObject bool
}

// DatasetType calls getDatasetTypeInfo for one type, since nothing in an output names its input. It returns
// ErrNotFound if the site has no such type.
func (s DataService) DatasetType(ctx context.Context, name string) ([]ReferenceInfo, error) {
	const typeNotFound, unknownType, invalidType = 9010, 214135, 214152
	output, data, err := s.call(ctx, opDatasetTypes, NoProperties, params{"datasetTypeNames": []string{name}})
	if err == nil && !output.Get("0").Exists() {
		if err = data.Err(); err == nil {
			err = ErrNotFound
		}
	}
	if Transient(err) {
		return nil, err
	}
	if HasCode(err, typeNotFound, unknownType, invalidType) {
		err = ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("dataset type %q: %w", name, err)
	}
	var infos []ReferenceInfo
	for _, v := range elements(output.Get("0.refInfos")) {
		infos = append(infos, ReferenceInfo{v.Get("referenceName").Str, v.Get("fileFormat").Str, v.Get("fileExtension").Str, v.Get("isObject").Bool()})
	}
	return infos, nil
}
