package gateway

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/pace"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

// Stop asks the root's parts of these kinds, and of this name if one is given, to drain, and waits for each in turn.
func Stop(ctx context.Context, root string, kinds []queue.Part, name string, stopped func(queue.Status)) error {
	for _, kind := range stopOrder {
		if !slices.Contains(kinds, kind) {
			continue
		}
		parts := slices.DeleteFunc(localParts(root, kind), func(p localPart) bool { return name != "" && p.Name != name })
		for _, p := range parts {
			if err := os.WriteFile(p.base+stopFile, nil, 0o640); err != nil {
				return fmt.Errorf("ask the %s to stop: %w", kind, err)
			}
		}
		for _, p := range parts {
			for p.running() {
				if pace.Sleep(ctx, 20*time.Millisecond) != nil {
					return fmt.Errorf("the %s %s is still draining", kind, p.Name)
				}
			}
			stopped(p.Status)
		}
	}
	return nil
}
