package direct

import (
	"context"
	"fmt"
	"os"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// Job is one request, as a direct translator sees it.
type Job struct {
	*plugins.Task
	// Sources are the request's datasets, narrowed by the service's SourceTypes if it has any.
	Sources []Source
	// WorkDir is an empty folder, which is removed when the job ends.
	WorkDir string
	// TC and Files reach Teamcenter as the translator's own user. Under "tcdispatch plugin run" they are
	// nil: the local files are the one source, and Store puts the results in the result folder.
	TC    *soa.Client
	Files fms.Mover
}

// Download fetches a source's files into a new folder, under safe names, and gives their paths. There is at least one.
func (j *Job) Download(ctx context.Context, source Source) ([]string, error) {
	if len(source.Files) == 0 {
		return nil, request.MissingReference.Mark(fmt.Errorf("the source %q, a dataset of type %s, has no file to translate", source.Name, source.Type))
	}
	dir, err := os.MkdirTemp(j.WorkDir, "source-")
	if err != nil {
		return nil, err
	}
	downloads := datasets.Into(dir, source.Files, "")
	paths := make([]string, len(downloads))
	for i, d := range downloads {
		paths[i] = d.Path
	}
	if j.TC == nil {
		return paths, fetchLocally(downloads)
	}
	return paths, datasets.Fetch(ctx, j.TC, j.Files, j.Basis, downloads)
}

// Store makes these the results of their sources, by [datasets.Store]: it uploads them all, checks claim and
// source, commits, reads back, and removes the files and datasets that an earlier run made and this one did not.
// So give it all of a source's results in one call, and return its error. With no results it gives [plugins.Nothing].
func (j *Job) Store(ctx context.Context, results ...Result) error {
	if len(results) == 0 {
		return plugins.Nothing("the request has nothing that this translator can use")
	}
	if j.TC == nil {
		return storeLocally(j.ResultDir, results)
	}
	_, err := datasets.Store(ctx, j.TC, j.Files, datasets.Set{
		Basis: j.Basis, Sources: j.Sources, Secondary: j.Request.Secondary, Results: results, Prune: true, Log: j.Log})
	return err
}
