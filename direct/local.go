package direct

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// localSources makes a source, of no type, of the file given to "tcdispatch plugin run".
func localSources(task *plugins.Task) ([]Source, error) {
	if task.Input == "" {
		return nil, nil
	}
	info, err := os.Stat(task.Input)
	if err != nil {
		return nil, err
	}
	return []Source{{Dataset: datasets.Dataset{Name: info.Name(), Files: []datasets.File{{Name: info.Name(), Size: info.Size()}}}}}, nil
}

// storeLocally gives each dataset a folder. Like Teamcenter's store, it refuses two files of one name.
func storeLocally(dir string, results []Result) error {
	for _, r := range results {
		folder := filepath.Join(dir, datasets.SafeName(cmp.Or(r.Name, r.Source.Name), ""))
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		for _, f := range r.Files {
			if err := datasets.CopyFile(f.Path, filepath.Join(folder, datasets.SafeName(cmp.Or(f.Name, f.Path), "")), os.O_EXCL); err != nil {
				return err
			}
		}
	}
	return nil
}
