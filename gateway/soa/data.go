package soa

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// DataService is Core DataManagement.
type DataService struct{ service }

// Load calls loadObjects. Take each object, or its error, from [ServiceData.Get].
func (s DataService) Load(ctx context.Context, policy Policy, uids ...string) (*ServiceData, error) {
	return bare(callList(ctx, s.service, opLoad, policy, uids, nil))
}

// GetProperties reads the named properties, on top of the policy's.
func (s DataService) GetProperties(ctx context.Context, policy Policy, objects []Ref, names ...string) (*ServiceData, error) {
	return bare(callList(ctx, s.service, opGetProperties, policy, wireRefs(objects), params{"attributes": list(names)}))
}

// PropertyChange gives an object new property values.
type PropertyChange struct {
	Object Ref
	Values map[string][]string
}

// SetProperties calls setProperties. Check [ServiceData.Err].
func (s DataService) SetProperties(ctx context.Context, changes ...PropertyChange) (*ServiceData, error) {
	inputs := make([]params, len(changes))
	for i, c := range changes {
		inputs[i] = params{"object": c.Object.wire(), "vecNameVal": nameValues(c.Values), "timestamp": ""}
	}
	return bare(callList(ctx, s.service, opSetProperties, NoProperties, inputs, params{"options": []string{}}))
}

func nameValues(values map[string][]string) []params {
	pairs := []params{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, params{"name": name, "values": list(values[name])})
	}
	return pairs
}

// Delete calls deleteObjects. Check [ServiceData.Err].
func (s DataService) Delete(ctx context.Context, objects ...Ref) (*ServiceData, error) {
	return bare(callList(ctx, s.service, opDelete, NoProperties, wireRefs(objects), nil))
}

// ChangeOwner calls changeOwnership. Check [ServiceData.Err].
func (s DataService) ChangeOwner(ctx context.Context, owner, group Ref, objects ...Ref) (*ServiceData, error) {
	inputs := make([]params, len(objects))
	for i, o := range objects {
		inputs[i] = params{"object": o.wire(), "owner": owner.wire(), "group": group.wire()}
	}
	return bare(callList(ctx, s.service, opChangeOwner, NoProperties, inputs, nil))
}

// NewItem describes an item to create. A blank ID or Revision is generated, and a blank Type is Item.
type NewItem struct{ ID, Revision, Name, Type, Description string }

// CreatedItem is the result for one NewItem.
type CreatedItem struct {
	Item, Revision Object
	Err            error
}

// CreateItems calls createItems.
func (s DataService) CreateItems(ctx context.Context, policy Policy, items ...NewItem) ([]CreatedItem, error) {
	ids, inputs := clientIDs(len(items)), make([]params, len(items))
	for i, item := range items {
		inputs[i] = params{"clientId": ids[i], "itemId": item.ID, "revId": item.Revision, "name": item.Name, "type": cmp.Or(item.Type, "Item"),
			"description": item.Description, "uom": "", "extendedAttributes": []params{}}
	}
	output, data, err := callList(ctx, s.service, opCreateItems, policy, inputs, params{"container": Ref{}.wire(), "relationType": ""})
	if err != nil {
		return nil, err
	}
	outputs, results := byKey(opCreateItems, output), make([]CreatedItem, len(items))
	for i, id := range ids {
		item := data.created(opCreateItems, i, id, outputs[id].Get("item"))
		results[i] = CreatedItem{item.Object, data.object(parseRef(outputs[id].Get("itemRev"))), item.Err}
	}
	return results, nil
}

// FoundItem is an item and one of its revisions. Data holds what the policy followed from them.
type FoundItem struct {
	Item, Revision Object
	Data           *ServiceData
}

// FindItem calls getItemFromId for one item, since nothing in an output names its input. A blank revision means
// the newest. It returns ErrNotFound if there is no such item or revision.
func (s DataService) FindItem(ctx context.Context, policy Policy, id, revision string) (FoundItem, error) {
	revisions, newest := []string{revision}, 0
	if revision == "" {
		revisions, newest = []string{}, 1
	}
	output, data, err := s.call(ctx, opGetItem, policy, params{
		"infos": []params{{"itemId": id, "revIds": revisions}}, "nRev": newest, "pref": params{"prefs": []params{}}})
	if err != nil {
		return FoundItem{}, err
	}
	found := FoundItem{data.object(parseRef(output.Get("0.item"))), data.object(parseRef(output.Get("0.itemRevOutput.0.itemRevision"))), data}
	if !found.Revision.IsNull() {
		return found, nil
	}
	name := strings.TrimSuffix(id+"/"+revision, "/")
	if err := data.Err(); err != nil {
		return found, fmt.Errorf("item %q: %w", name, err)
	}
	return found, errorf(ErrNotFound, "Teamcenter has no item revision %q", name)
}
