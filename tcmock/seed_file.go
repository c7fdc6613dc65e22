package tcmock

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadSeed reads a seed file, in UTF-8 or with a byte order mark. Relative paths in it start at its folder.
func ReadSeed(path string) (*Seed, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	seed := &Seed{}
	if err := json.UnmarshalRead(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), seed, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	seed.eachFile(func(file *File) {
		if file.Path != "" && !filepath.IsAbs(file.Path) {
			file.Path = filepath.Join(filepath.Dir(path), file.Path)
		}
	})
	return seed, nil
}

func (seed *Seed) eachFile(visit func(*File)) {
	for _, item := range seed.Items {
		for _, revision := range item.Revisions {
			for _, dataset := range revision.Datasets {
				for i := range dataset.Files {
					visit(&dataset.Files[i])
				}
			}
		}
	}
	for _, request := range seed.Requests {
		for key, file := range request.DataFiles {
			if visit(&file); file != request.DataFiles[key] { // parallel tests may share a seed
				request.DataFiles[key] = file
			}
		}
	}
}
