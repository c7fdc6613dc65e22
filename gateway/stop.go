package gateway

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

// Stop asks the root's parts of these kinds, and of this name if one is given, to drain, and waits for each in turn.
func Stop(ctx context.Context, root string, kinds []queue.Part, name string, stopped func(queue.Status)) error {
	var asked []localPart
	for _, kind := range stopOrder {
		for _, p := range localParts(root, kind) {
			if !slices.Contains(kinds, kind) || name != "" && p.Name != name {
				continue
			}
			if err := os.WriteFile(p.base+stopFile, nil, 0o640); err != nil {
				return fmt.Errorf("ask the %s to stop: %w", kind, err)
			}
			asked = append(asked, p)
		}
	}
	for _, p := range asked {
		for p.running() {
			if pace.Sleep(ctx, hurriedEvery) != nil {
				return fmt.Errorf("the %s %s is still draining", p.Part, p.Name)
			}
		}
		stopped(p.Status)
	}
	return nil
}

func askedToStop(base string) bool {
	_, err := os.Stat(base + stopFile)
	return err == nil
}

// needed reports whether a part that stops before this kind is still draining.
func needed(root string, kind queue.Part) bool {
	return slices.ContainsFunc(stopOrder[:slices.Index(stopOrder, kind)], func(earlier queue.Part) bool {
		return slices.ContainsFunc(localParts(root, earlier), func(p localPart) bool { return askedToStop(p.base) })
	})
}
