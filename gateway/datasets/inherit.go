package datasets

import (
	"context"
	"fmt"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// Inheritance is what results take from their sources.
type Inheritance struct {
	// Owner gives them the source's owning user and group.
	Owner bool
	// Volume puts their files on the volume of the source's first file. That session state does this is inferred.
	Volume bool
	// Statuses are the release statuses that they get if the source has them.
	Statuses []string
}

var inheritPolicy = soa.NewPolicy(
	soa.Type{Name: "Dataset", Properties: []string{"owning_user", "owning_group"}, Follow: []string{"release_status_list"}},
	soa.Type{Name: "ReleaseStatus", Properties: []string{"name"}},
	soa.Type{Name: "ImanFile", Properties: []string{"volume_tag"}})

// byVolume groups the targets by the uid of the volume for their files. An empty one is the session's own.
func (s *store) byVolume(ctx context.Context) (map[string][]*target, error) {
	if !s.Inherit.Volume {
		return map[string][]*target{"": s.targets}, nil
	}
	files := make([]soa.Ref, len(s.targets))
	for i, t := range s.targets {
		if len(t.source.Files) > 0 {
			files[i] = t.source.Files[0].Ref
		}
	}
	data, err := s.tc.Data.Load(ctx, inheritPolicy, uids(files)...)
	if err := wrote(data, err); err != nil {
		return nil, fmt.Errorf("find the source's volume: %w", err)
	}
	groups := map[string][]*target{}
	for i, t := range s.targets {
		volume := data.Objects[files[i].UID].String("volume_tag")
		t.volume, groups[volume] = volume, append(groups[volume], t)
	}
	return groups, nil
}

// checkVolumes warns of a server that ignored the volume. The results, which are in the targets' order, are right all the same.
func (s *store) checkVolumes(ctx context.Context, stored []Dataset) {
	if !s.Inherit.Volume {
		return
	}
	files := make([]soa.Ref, len(stored))
	for i, d := range stored {
		files[i] = d.Files[0].Ref
	}
	data, err := s.tc.Data.Load(ctx, inheritPolicy, uids(files)...)
	for i, t := range s.targets {
		if err == nil && t.volume != "" && data.Objects[files[i].UID].String("volume_tag") != t.volume {
			s.Log.Warn("Teamcenter did not put the result on its source's volume, as Service.StoreJTFilesInSourceVol asks", "dataset", t.name)
		}
	}
}

// inherit comes last, and the status last of all: either may take away our right to write.
func (s *store) inherit(landed []*target) error {
	if !s.Inherit.Owner && len(s.Inherit.Statuses) == 0 {
		return nil
	}
	landed = slices.DeleteFunc(slices.Clone(landed), func(t *target) bool { return t.source.IsNull() })
	var refs []soa.Ref
	for _, t := range landed {
		refs = append(refs, t.source.Ref, t.before.Ref)
	}
	data, err := s.tc.Data.Load(s.lasting, inheritPolicy, uids(refs)...)
	if err := wrote(data, err); err != nil {
		return fmt.Errorf("read the source's owner and release status: %w", err)
	}
	ownerOf := func(o soa.Object) [2]soa.Ref {
		return [2]soa.Ref{{UID: o.String("owning_user"), Type: "User"}, {UID: o.String("owning_group"), Type: "Group"}}
	}
	has := func(o soa.Object, status string) bool {
		return slices.ContainsFunc(data.Follow(o, "release_status_list"), func(s soa.Object) bool { return s.String("name") == status })
	}
	owners, statuses := map[[2]soa.Ref][]soa.Ref{}, map[string][]soa.Ref{}
	for _, t := range landed {
		source, result := data.Objects[t.source.UID], data.Objects[t.before.UID]
		if owner := ownerOf(source); s.Inherit.Owner && owner != ownerOf(result) {
			owners[owner] = append(owners[owner], result.Ref)
		}
		for _, status := range slices.Compact(slices.Sorted(slices.Values(s.Inherit.Statuses))) {
			if has(source, status) && !has(result, status) {
				statuses[status] = append(statuses[status], result.Ref)
			}
		}
	}
	for owner, results := range owners {
		if err := wrote(s.tc.Data.ChangeOwner(s.lasting, owner[0], owner[1], results...)); err != nil {
			return fmt.Errorf("give the result to the source's owner: %w", err)
		}
	}
	for status, results := range statuses {
		if err := wrote(s.tc.Workflow.AddStatus(s.lasting, status, results...)); err != nil {
			return fmt.Errorf("give the result the release status %q: %w", status, err)
		}
	}
	return nil
}
