package datasets

import (
	"context"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// Current reports whether the service has stored whole results for each of the sources, from their present files.
func Current(ctx context.Context, tc *soa.Client, q Query, sources []Source, secondary []soa.Ref) (bool, error) {
	made, err := madeFrom(ctx, tc, q, sources, secondary)
	if err != nil {
		return false, err
	}
	for i := range sources {
		fingerprint := Fingerprint(sources[i : i+1])
		if len(made[i]) == 0 || slices.ContainsFunc(made[i], func(d Dataset) bool { return !d.wholeFrom(fingerprint) }) {
			return false, nil
		}
	}
	return len(sources) > 0, nil
}

// madeFrom gives the service's results for each source.
func madeFrom(ctx context.Context, tc *soa.Client, q Query, sources []Source, secondary []soa.Ref) ([][]Dataset, error) {
	results := make([]Result, len(sources))
	for i, s := range sources {
		results[i].Source = s
	}
	results, _, err := Set{Results: results, Secondary: secondary}.locate(ctx, tc, policyFor(nil))
	if err != nil {
		return nil, err
	}
	var containers []soa.Ref
	for _, r := range results {
		containers = append(containers, r.Container)
	}
	containers = distinct(containers)
	found, err := tc.Data.Secondaries(ctx, policyFor(nil), containers)
	if err != nil {
		return nil, err
	}
	byContainerAndSource := map[[2]string][]Dataset{}
	for i, e := range found {
		if e.Err != nil {
			return nil, e.Err
		}
		for _, d := range expanded(e) {
			if origin, ok := d.Origin(); ok && origin.Service == q.Service {
				key := [2]string{containers[i].UID, origin.Source}
				byContainerAndSource[key] = append(byContainerAndSource[key], d)
			}
		}
	}
	made := make([][]Dataset, len(results))
	for i, r := range results {
		made[i] = byContainerAndSource[[2]string{r.Container.UID, r.Source.UID}]
	}
	return made, nil
}
