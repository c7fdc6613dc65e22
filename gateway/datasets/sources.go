package datasets

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

const rendering = "IMAN_Rendering"

// sourceRelations are those under which a revision's sources are looked for.
var sourceRelations = []string{"IMAN_specification", "IMAN_manifestation", "IMAN_reference", rendering}

// Sources reads a request's sources, with their files, in one call.
//
// A primary object that is an item revision stands for its original datasets. Only if it has none of the
// wanted types does it stand for its derived ones: renderings, and other services' results. It never
// stands for this service's own results. Any other kind of primary object gives no source.
func Sources(ctx context.Context, tc *soa.Client, q Query) ([]Source, error) {
	data, err := tc.Data.Load(ctx, policyFor(sourceRelations), uids(q.Primary)...)
	if err != nil {
		return nil, err
	}
	return q.sources(data)
}

func (q Query) sources(data *soa.ServiceData) ([]Source, error) {
	var sources []Source
	for i, ref := range q.Primary {
		if ref.IsNull() {
			continue
		}
		o, err := data.Get(ref.UID)
		switch {
		case err != nil:
			return nil, fmt.Errorf("read primary object %d: %w", i+1, err)
		case isDataset(o) && q.wants(o.Type):
			sources = append(sources, Source{Dataset: readDataset(data, o), Index: i})
		case isRevision(o):
			for _, d := range q.under(data, o) {
				sources = append(sources, Source{Dataset: d, Index: i, Revision: o.Ref})
			}
		case !isDataset(o) && data.ErrFor(o.UID) != nil:
			// With its properties withheld, it must not pass for an object that has nothing to translate.
			return nil, fmt.Errorf("read primary object %d: %w", i+1, data.ErrFor(o.UID))
		}
	}
	for i, s := range sources {
		sources[i].Fingerprint = Fingerprint(sources[i : i+1])
		for _, file := range data.Follow(data.Objects[s.UID], "ref_list") {
			if file.Class == "ImanFile" && !isFile(file) {
				return nil, fmt.Errorf("the source %q has a file that Teamcenter does not let us read: give our user read access", s.Name)
			}
		}
	}
	return sources, nil
}

func (q Query) wants(datasetType string) bool {
	return len(q.Types) == 0 || slices.Contains(q.Types, datasetType)
}

func (q Query) under(data *soa.ServiceData, revision soa.Object) []Dataset {
	var originals, derived []Dataset
	seen := map[string]bool{}
	for _, relation := range sourceRelations {
		for _, d := range readDatasets(data, data.Follow(revision, relation)) {
			if seen[d.UID] || !q.wants(d.Type) {
				continue
			}
			seen[d.UID] = true
			switch origin, made := d.Origin(); {
			case !made && relation != rendering:
				originals = append(originals, d)
			case !made || origin.Service != q.Service && len(d.Files) > 0:
				derived = append(derived, d)
			}
		}
	}
	if len(originals) > 0 {
		return originals
	}
	return derived
}

// Fingerprint stands for the files of these sources, in any order.
func Fingerprint(sources []Source) string {
	var lines []string
	for _, s := range sources {
		lines = append(lines, s.UID)
		for _, f := range s.Files {
			lines = append(lines, s.UID+" "+f.UID+" "+strconv.FormatInt(f.Size, 10))
		}
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:12])
}

// Check gives ErrSourceChanged if the input files have changed, and otherwise request.ErrNotOurs if
// the claim is lost. It costs one input of one call.
func (b Basis) Check(ctx context.Context, tc *soa.Client) error {
	_, err := b.Sources(ctx, tc)
	return err
}

// Sources is Check, and gives the sources too.
func (b Basis) Sources(ctx context.Context, tc *soa.Client) ([]Source, error) {
	v, err := b.look(ctx, tc, policyFor(sourceRelations), nil)
	if err != nil {
		return nil, err
	}
	return v.sources, v.mismatch
}

var errTakenOver = fmt.Errorf("%w: it has been resubmitted or taken over", request.ErrNotOurs)

// view is one look at a Basis.
type view struct {
	data    *soa.ServiceData
	sources []Source
	// claim is why the claim is lost, if it is. mismatch is ErrSourceChanged or, failing that, the same.
	claim, mismatch error
}

// look reads the basis, and other objects in the same call.
func (b Basis) look(ctx context.Context, tc *soa.Client, policy soa.Policy, others []soa.Ref) (view, error) {
	// The policy follows a request to its primary objects, so they need not be named.
	first := []soa.Ref{{UID: b.Claim.UID}}
	if b.Claim.UID == "" {
		first = b.Query.Primary
	}
	data, err := tc.Data.Load(ctx, policy, uids(slices.Concat(first, others))...)
	if err != nil {
		return view{}, err
	}
	v := view{data: data}
	if b.Claim.UID != "" {
		o, err := data.Get(b.Claim.UID)
		if err != nil && !errors.Is(err, soa.ErrNotFound) {
			return view{}, err
		}
		if err != nil || b.Claim.Check(o) != nil {
			if v.claim = request.ErrNotOurs; err == nil && !request.StateOf(o.String("currentState")).Final() {
				v.claim = errTakenOver
			}
		}
		if err := complete(ctx, tc, policy, data, b.Query.Primary); err != nil {
			return view{}, err
		}
	}
	v.sources, err = b.Query.sources(data)
	if err != nil && !errors.Is(err, soa.ErrNotFound) {
		return view{}, err
	}
	if v.mismatch = v.claim; err != nil || b.Fingerprint != "" && Fingerprint(v.sources) != b.Fingerprint {
		v.mismatch = ErrSourceChanged
	}
	return v, nil
}

// complete adds to data those objects that it lacks, or names without their properties.
func complete(ctx context.Context, tc *soa.Client, policy soa.Policy, data *soa.ServiceData, refs []soa.Ref) error {
	missing := slices.DeleteFunc(uids(refs), func(uid string) bool { return data.Objects[uid].Has("object_name") })
	more, err := tc.Data.Load(ctx, policy, missing...)
	if err != nil {
		return err
	}
	if data.Objects == nil {
		data.Objects = map[string]soa.Object{}
	}
	for _, uid := range missing {
		delete(data.Objects, uid)
	}
	maps.DeleteFunc(more.Objects, func(uid string, _ soa.Object) bool { return len(data.Objects[uid].Props) > 0 })
	maps.Copy(data.Objects, more.Objects)
	data.PartialErrors = append(data.PartialErrors, more.PartialErrors...)
	return nil
}
