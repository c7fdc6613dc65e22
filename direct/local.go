package direct

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// localSources makes one source, of no type, of the files given to "tcdispatch plugin run". A file's uid is its path.
func localSources(task *plugins.Task) ([]Source, error) {
	if len(task.Inputs) == 0 {
		return nil, nil
	}
	source := Source{Dataset: datasets.Dataset{Name: filepath.Base(task.Inputs[0])}}
	for _, path := range task.Inputs {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		source.Files = append(source.Files, datasets.File{Ref: soa.Ref{UID: path}, Name: info.Name(), Size: info.Size()})
	}
	return []Source{source}, nil
}

func fetchLocally(downloads []datasets.Download) error {
	for _, d := range downloads {
		if err := datasets.CopyFile(d.File.UID, d.Path, os.O_EXCL); err != nil {
			return err
		}
	}
	return nil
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
