package soa

import "context"

// Relation joins two objects, such as a revision (primary) and a dataset (secondary).
type Relation struct {
	Type               string
	Primary, Secondary Ref
}

func relationInputs(relations []Relation) (ids []string, inputs []params) {
	ids, inputs = clientIDs(len(relations)), make([]params, len(relations))
	for i, r := range relations {
		inputs[i] = params{"clientId": ids[i], "relationType": r.Type, "primaryObject": r.Primary.wire(), "secondaryObject": r.Secondary.wire(), "userData": Ref{}.wire()}
	}
	return ids, inputs
}

// CreateRelations calls createRelations.
func (s DataService) CreateRelations(ctx context.Context, relations ...Relation) ([]Created, error) {
	ids, inputs := relationInputs(relations)
	output, data, err := callList(ctx, s.service, opCreateRelations, NoProperties, inputs, nil)
	if err != nil {
		return nil, err
	}
	outputs, results := byKey(opCreateRelations, output), make([]Created, len(ids))
	for i, id := range ids {
		results[i] = data.created(opCreateRelations, i, id, outputs[id].Get("relation"))
	}
	return results, nil
}

// DeleteRelations calls deleteRelations. Check [ServiceData.Err].
func (s DataService) DeleteRelations(ctx context.Context, relations ...Relation) (*ServiceData, error) {
	_, inputs := relationInputs(relations)
	return bare(callList(ctx, s.service, opDeleteRelations, NoProperties, inputs, nil))
}

// RelationFilter narrows an expansion. A blank Relation, or no Types, means any.
type RelationFilter struct {
	Relation string
	Types    []string // of the objects on the other side
}

// Related is an object on the other side of a relation.
type Related struct {
	Object
	Relation string
}

// Expansion is the result for one expanded object. Data holds what the policy followed from the related objects.
type Expansion struct {
	Related []Related
	Data    *ServiceData
	Err     error
}

// Secondaries calls expandGRMRelationsForPrimary: from a revision to its datasets.
func (s DataService) Secondaries(ctx context.Context, policy Policy, primaries []Ref, filters ...RelationFilter) ([]Expansion, error) {
	return s.expand(ctx, opExpandPrimary, policy, primaries, filters)
}

// Primaries calls expandGRMRelationsForSecondary: from a dataset to the revisions that hold it.
func (s DataService) Primaries(ctx context.Context, policy Policy, secondaries []Ref, filters ...RelationFilter) ([]Expansion, error) {
	return s.expand(ctx, opExpandSecondary, policy, secondaries, filters)
}

func (s DataService) expand(ctx context.Context, op *operation, policy Policy, objects []Ref, filters []RelationFilter) ([]Expansion, error) {
	info := make([]params, len(filters))
	for i, f := range filters {
		info[i] = params{"relationTypeName": f.Relation, "otherSideObjectTypes": list(f.Types)}
	}
	output, data, err := callList(ctx, s.service, op, policy, wireRefs(objects), params{"pref": params{"expItemRev": false, "returnRelations": false, "info": info}})
	if err != nil {
		return nil, err
	}
	outputs, results := byKey(op, output), make([]Expansion, len(objects))
	for i, o := range objects {
		results[i].Data = data
		v, ok := outputs[o.UID]
		if !ok && data.Err() != nil {
			results[i].Err = data.whyMissing(op, i, o.UID)
		}
		for _, group := range elements(v.Get("relationshipData")) {
			relation := group.Get("relationName").Str
			for _, other := range elements(group.Get("relationshipObjects")) {
				results[i].Related = append(results[i].Related, Related{data.object(parseRef(other.Get("otherSideObject"))), relation})
			}
		}
	}
	return results, nil
}
