package doctor

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/staging"
)

// foreignTasks gives the task folders in a staging folder that are not ours.
func foreignTasks(stagingDir string) (names []string) {
	dir := filepath.Join(stagingDir, "DC")
	ours := func(name string) bool {
		return exists(filepath.Join(dir, name, staging.MarkerName)) || !exists(filepath.Join(dir, name))
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() && !ours(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	if names != nil {
		time.Sleep(100 * time.Millisecond) // one of ours has no marker for an instant, as it is made or removed
	}
	return slices.DeleteFunc(names, ours)
}
