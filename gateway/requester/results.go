package requester

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// snapshot is the files that stand around some objects: under them, and under whatever holds them.
// A translator may store results anywhere there, so they are known by being new.
type snapshot struct {
	objects []soa.Ref
	files   []datasets.File
	has     map[string]bool // by uid
}

func (q Requester) snapshot(ctx context.Context, objects []soa.Ref) (snapshot, error) {
	s := snapshot{objects: objects, has: map[string]bool{}}
	above, err := q.TC.Data.Primaries(ctx, soa.NoProperties, objects)
	if err != nil {
		return s, err
	}
	holders := slices.Clone(objects)
	for _, e := range above {
		for _, related := range e.Related {
			holders = append(holders, related.Ref)
		}
	}
	for _, holder := range holders {
		related, err := datasets.Related(ctx, q.TC, holder)
		if err != nil {
			return s, err
		}
		for _, dataset := range related {
			for _, file := range dataset.Files {
				if !s.has[file.UID] {
					s.has[file.UID], s.files = true, append(s.files, file)
				}
			}
		}
	}
	return s, nil
}

// Download writes into the order's Out the files that are new since it was placed, and gives their paths.
// It does not write over the order's own File.
func (q Requester) Download(ctx context.Context, p Placed) ([]string, error) {
	before, dir, keep := p.before, p.order.Out, p.order.File
	after, err := q.snapshot(ctx, before.objects)
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(after.files, func(file datasets.File) bool { return before.has[file.UID] })
	reserved := 0
	kept, _ := os.Stat(keep)
	if there, _ := os.Stat(filepath.Join(dir, filepath.Base(keep))); os.SameFile(kept, there) {
		files, reserved = slices.Insert(files, 0, datasets.File{Name: filepath.Base(keep)}), 1
	}
	downloads := datasets.Into(dir, files, "")[reserved:]
	paths := make([]string, len(downloads))
	for i, download := range downloads {
		paths[i] = download.Path
	}
	return paths, datasets.Fetch(ctx, q.TC, q.Files, datasets.Basis{}, downloads)
}
