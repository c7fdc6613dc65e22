package datasets

import (
	"context"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// Current reports whether the service has stored whole results for each of the sources, from their present files.
func Current(ctx context.Context, tc *soa.Client, q Query, sources []Source, secondary []soa.Ref) (bool, error) {
	results := make([]Result, len(sources))
	for i, s := range sources {
		results[i].Source = s
	}
	results, _, err := Set{Results: results, Secondary: secondary}.locate(ctx, tc, policyFor(nil))
	if err != nil {
		return false, err
	}
	var containers []soa.Ref
	for _, r := range results {
		containers = append(containers, r.Container)
	}
	containers = distinct(containers)
	found, err := tc.Data.Secondaries(ctx, policyFor(nil), containers)
	if err != nil {
		return false, err
	}
	made := map[[2]string][]Dataset{} // by container and source
	for i, e := range found {
		if e.Err != nil {
			return false, e.Err
		}
		for _, d := range expanded(e) {
			if origin, ok := d.Origin(); ok && origin.Service == q.Service {
				key := [2]string{containers[i].UID, origin.Source}
				made[key] = append(made[key], d)
			}
		}
	}
	for _, r := range results {
		own := made[[2]string{r.Container.UID, r.Source.UID}]
		if len(own) == 0 || slices.ContainsFunc(own, func(d Dataset) bool { return !d.wholeFrom(r.Source.Fingerprint) }) {
			return false, nil
		}
	}
	return len(sources) > 0, nil
}
