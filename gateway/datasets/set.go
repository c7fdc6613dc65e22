package datasets

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// Upload is a local file on its way into a dataset.
type Upload struct {
	Path string
	// Reference is the named reference, such as PDF_Reference.
	Reference string
	// Name is the file's name in Teamcenter. It defaults to the last element of Path.
	Name string
}

// Result is a dataset to store.
type Result struct {
	// Source is what it was made from. It is zero if the request had none.
	Source Source
	// Container is the object to relate it to. It defaults to the source's secondary object or item revision.
	Container soa.Ref
	// Name defaults to the source's.
	Name           string
	Type, Relation string
	// Files are all that the dataset will hold.
	Files []Upload
}

// Set is all the results of one request.
type Set struct {
	// Basis may be zero.
	Basis Basis
	// Sources are all of the request's. None of them is ever replaced.
	Sources   []Source
	Secondary []soa.Ref
	// Results of one source that agree in container, name, type and relation make one dataset.
	Results []Result
	// Prune deletes the datasets that this service made earlier from the same sources, under the
	// same containers and relations, and that are not among the Results.
	Prune   bool
	Inherit Inheritance
	// Log, if set, hears of each dataset stored.
	Log *slog.Logger
}

// place is where datasets are related.
type place struct {
	container soa.Ref // its uid alone
	relation  string
}

// slot is what makes one dataset the replacement of another.
type slot struct {
	place
	name, datasetType string
}

// target is one dataset of a Set, as it is being stored.
type target struct {
	slot
	source Source
	origin Origin
	files  []localFile

	// before is the dataset as it was found or created, and after as our commit left it.
	before, after Dataset
	upload        soa.Upload
	volume        string
	// created says that this store has asked for the dataset, or a bid for one, to be created.
	created, cannotBid bool
}

type localFile struct {
	Upload
	size int64
}

func (t *target) String() string {
	return fmt.Sprintf("the %s dataset %q (relation %s)", t.datasetType, t.name, t.relation)
}

// policy follows the relations that the set needs and no others, since a revision may hold hundreds of datasets.
func (s Set) policy() soa.Policy {
	relations := make([]string, len(s.Results))
	for i, r := range s.Results {
		relations[i] = r.Relation
	}
	if slices.ContainsFunc(s.Sources, func(s Source) bool { return !s.Revision.IsNull() }) {
		relations = append(relations, sourceRelations...)
	}
	slices.Sort(relations)
	return policyFor(slices.Compact(relations))
}

// locate gives the results with their containers filled in, and a reply that holds those.
func (s Set) locate(ctx context.Context, tc *soa.Client, policy soa.Policy) ([]Result, *soa.ServiceData, error) {
	results := slices.Clone(s.Results)
	var named []soa.Ref
	var homeless []Source
	index := map[string]int{}
	for i := range results {
		r := &results[i]
		if r.Container.IsNull() {
			r.Container = r.Source.Container(s.Secondary)
		}
		switch _, listed := index[r.Source.UID]; {
		case !r.Container.IsNull():
			named = append(named, r.Container)
		case r.Source.IsNull():
			return nil, nil, fmt.Errorf("the result %q has nowhere to go: the request has neither a source nor a secondary object", r.Name)
		case !listed:
			index[r.Source.UID] = len(homeless)
			homeless = append(homeless, r.Source)
		}
	}
	revisions, data, err := Revisions(ctx, tc, policy, homeless)
	if err != nil {
		return nil, nil, err
	}
	for i, r := range results {
		if r.Container.IsNull() {
			results[i].Container = revisions[index[r.Source.UID]].Ref
		}
	}
	return results, data, complete(ctx, tc, policy, data, named)
}

func (r Result) place() place { return place{soa.Ref{UID: r.Container.UID}, r.Relation} }

// targets groups located results into datasets, and finds what is wrong with them before anything is written.
func (s Set) targets(results []Result) ([]*target, error) {
	type key struct {
		slot
		source string
	}
	var targets []*target
	byKey := map[key]*target{}
	for _, r := range results {
		k := key{slot{r.place(), cmp.Or(r.Name, r.Source.Name), r.Type}, r.Source.UID}
		t := byKey[k]
		if t == nil {
			t = &target{slot: k.slot, source: r.Source}
			byKey[k], targets = t, append(targets, t)
		} else if t.source.Index != r.Source.Index {
			continue // the request named one source twice
		}
		for _, f := range r.Files {
			info, err := os.Stat(f.Path)
			if err != nil {
				return nil, fmt.Errorf("%v: %w", t, err)
			}
			f.Name = cmp.Or(f.Name, filepath.Base(f.Path))
			t.files = append(t.files, localFile{f, info.Size()})
		}
	}
	for _, t := range targets {
		if t.name == "" || t.datasetType == "" || t.relation == "" || len(t.files) == 0 {
			return nil, fmt.Errorf("%v: a result needs a name, a type, a relation and at least one file", t)
		}
		names := map[string]bool{}
		for _, f := range t.files {
			if names[f.Name] {
				return nil, fmt.Errorf("%v would hold two files named %q: give them different names", t, f.Name)
			}
			names[f.Name] = true
		}
		t.origin = Origin{Service: s.Basis.Query.Service, Source: t.source.UID, Fingerprint: t.source.Fingerprint, Files: len(t.files)}
	}
	return targets, nil
}
