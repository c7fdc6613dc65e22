package datasets

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

var (
	datasetType = soa.Type{Name: "Dataset", Properties: []string{"object_desc", "checked_out", "ref_names"}, Follow: []string{"ref_list"}}
	fileType    = soa.Type{Name: "ImanFile", Properties: []string{"original_file_name", "byte_size"}}

	policies sync.Map // by their relations
)

// policyFor reaches, from one input, all that this package reads: a request's claim and primary
// objects, the datasets under a revision by these relations, and every dataset's files.
func policyFor(relations []string) soa.Policy {
	key := strings.Join(relations, ",")
	policy, ok := policies.Load(key)
	if !ok {
		policy = soa.NewPolicy(
			soa.Type{Name: request.ObjectType, Properties: request.ClaimProperties, Follow: []string{"primaryObjects"}},
			soa.Type{Name: "WorkspaceObject", Properties: []string{"object_name"}},
			soa.Type{Name: "ItemRevision", Properties: []string{"item_revision_id"}, Follow: relations},
			datasetType, fileType)
		policies.Store(key, policy)
	}
	return policy.(soa.Policy)
}

// Sites derive their own types from these, so the kind of an object shows only in its properties.
func isDataset(o soa.Object) bool  { return o.Has("ref_list") }
func isFile(o soa.Object) bool     { return o.Has("original_file_name") }
func isRevision(o soa.Object) bool { return o.Has("item_revision_id") }

func readDataset(data *soa.ServiceData, o soa.Object) Dataset {
	d := Dataset{Ref: o.Ref, Name: o.String("object_name"), Description: o.String("object_desc"), CheckedOut: o.String("checked_out") == "Y"}
	references := o.Strings("ref_names")
	for i, target := range data.Follow(o, "ref_list") {
		// A named reference may also hold a form.
		if isFile(target) && i < len(references) {
			d.Files = append(d.Files, readFile(target, references[i]))
		}
	}
	return d
}

func readDatasets(data *soa.ServiceData, objects []soa.Object) []Dataset {
	var found []Dataset
	for _, o := range objects {
		if isDataset(o) {
			found = append(found, readDataset(data, o))
		}
	}
	return found
}

func readFile(o soa.Object, reference string) File {
	return File{Ref: o.Ref, Name: o.String("original_file_name"), Reference: reference, Size: o.Int64("byte_size")}
}

// Files reads files that belong to no dataset, such as a request's data files.
func Files(ctx context.Context, tc *soa.Client, refs ...soa.Ref) ([]File, error) {
	data, err := tc.Data.Load(ctx, policyFor(nil), uids(refs)...)
	if err != nil {
		return nil, err
	}
	files := make([]File, len(refs))
	for i, ref := range refs {
		o, err := data.Get(ref.UID)
		if err != nil {
			return nil, err
		}
		files[i] = readFile(o, "")
	}
	return files, nil
}

// Related reads the datasets under an object by these relations or, given none, by any.
func Related(ctx context.Context, tc *soa.Client, container soa.Ref, relations ...string) ([]Dataset, error) {
	filters := make([]soa.RelationFilter, len(relations))
	for i, relation := range relations {
		filters[i].Relation = relation
	}
	found, err := tc.Data.Secondaries(ctx, policyFor(nil), []soa.Ref{container}, filters...)
	if err != nil {
		return nil, err
	}
	return expanded(found[0]), found[0].Err
}

func expanded(e soa.Expansion) []Dataset {
	objects := make([]soa.Object, len(e.Related))
	for i, r := range e.Related {
		objects[i] = r.Object
	}
	return readDatasets(e.Data, objects)
}

// Container gives the object that a source's results are related to: the secondary object of the same index
// or, without one, the revision that the request named. It is null if the source's own revision must be found.
func (s Source) Container(secondary []soa.Ref) soa.Ref {
	if s.Index < len(secondary) && !secondary[s.Index].IsNull() {
		return secondary[s.Index]
	}
	return s.Revision
}

// Revisions finds the one item revision that holds each source. The policy must ask for item_revision_id.
// It returns the revisions in the sources' order, and the reply that they came in.
func Revisions(ctx context.Context, tc *soa.Client, policy soa.Policy, sources []Source) ([]soa.Object, *soa.ServiceData, error) {
	refs := make([]soa.Ref, len(sources))
	for i, s := range sources {
		refs[i] = s.Ref
	}
	found, err := tc.Data.Primaries(ctx, policy, refs)
	if err != nil || len(found) == 0 {
		return nil, &soa.ServiceData{}, err
	}
	revisions := make([]soa.Object, len(sources))
	for i, e := range found {
		if e.Err != nil {
			return nil, nil, fmt.Errorf("find the item revision of %q: %w", sources[i].Name, e.Err)
		}
		for _, r := range e.Related {
			if !isRevision(r.Object) || r.UID == revisions[i].UID {
				continue
			}
			if !revisions[i].IsNull() {
				return nil, nil, fmt.Errorf("the source %q belongs to several item revisions: name one as the request's secondary object", sources[i].Name)
			}
			revisions[i] = r.Object
		}
		if revisions[i].IsNull() {
			return nil, nil, fmt.Errorf("the source %q belongs to no item revision: give the request a secondary object to hold the result", sources[i].Name)
		}
	}
	return revisions, found[0].Data, nil
}

// distinct gives each object once, and leaves out nulls.
func distinct(refs []soa.Ref) []soa.Ref {
	refs = slices.DeleteFunc(slices.Clone(refs), soa.Ref.IsNull)
	slices.SortFunc(refs, func(a, b soa.Ref) int { return strings.Compare(a.UID, b.UID) })
	return slices.CompactFunc(refs, func(a, b soa.Ref) bool { return a.UID == b.UID })
}

func uids(refs []soa.Ref) []string {
	var all []string
	for _, ref := range distinct(refs) {
		all = append(all, ref.UID)
	}
	return all
}
