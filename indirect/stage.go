package indirect

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// sourceValue is the key, among a run's Values, of its source's uid and primary index.
const sourceValue = "tcdispatch.source"

// Stage downloads the files of these sources and the request's data files, and plans one run for each source.
// To stage only some of a source's files, or under other names, change its Files first.
//
// A run's inputs are its source's files. Its options are the request's arguments, and each data file's path
// under its key. With no sources there is one run, whose inputs are the data files, in the order of their keys.
//
// A request's lone file lies in the task's folder, as in Dispatcher. Otherwise each source has a folder of its own.
func Stage(ctx context.Context, step *plugins.Step, sources []datasets.Source) (plugins.Plan, error) {
	keys, data, err := dataFiles(ctx, step)
	if err != nil {
		return plugins.Plan{}, err
	}
	total := len(data)
	for _, s := range sources {
		if total += len(s.Files); len(s.Files) == 0 {
			return plugins.Plan{}, request.MissingReference.Mark(fmt.Errorf("the source %q, a dataset of type %s, has no file to translate", s.Name, s.Type))
		}
	}
	r := step.Request
	badChars := step.Settings["TaskPrep.BadChars"] + step.Settings[r.Provider+"."+r.Service+".BadChars"]
	var downloads []datasets.Download
	// place gives the files' paths in the task's folder.
	place := func(folder string, files []datasets.File) (first string, others []string) {
		if total == 1 && !reserved(datasets.SafeName(files[0].Name, badChars), r.TaskID) {
			folder = ""
		}
		var names []string
		for _, placed := range datasets.Into(filepath.Join(step.Dir, folder), files, badChars) {
			downloads, names = append(downloads, placed), append(names, path.Join(folder, filepath.Base(placed.Path)))
		}
		return names[0], names[1:]
	}

	base := plugins.Run{Options: map[string]string{}}
	maps.Copy(base.Options, r.Args)
	if len(data) > 0 {
		base.Input, base.Others = place("data", data)
		for i, key := range keys {
			base.Options[key] = downloads[i].Path
		}
	}
	var plan plugins.Plan
	for i, s := range sources {
		run := plugins.Run{Options: maps.Clone(base.Options), Values: map[string]string{sourceValue: sourceKey(s)}}
		run.Input, run.Others = place("source-"+strconv.Itoa(i+1), s.Files)
		plan.Runs = append(plan.Runs, run)
	}
	if len(sources) == 0 {
		plan.Runs = []plugins.Run{base}
	}
	return plan, datasets.Fetch(ctx, step.TC, step.Files, step.Basis, downloads)
}

func sourceKey(s datasets.Source) string { return strconv.Itoa(s.Index) + " " + s.UID }

var resultFolder = regexp.MustCompile(`(?i)^result(-\d+)?$`)

// reserved reports whether the gateway has a use for that name in a task's folder.
func reserved(name, taskID string) bool {
	return name[0] == '.' || resultFolder.MatchString(name) || strings.EqualFold(name, taskID+".xml")
}

func dataFiles(ctx context.Context, step *plugins.Step) (keys []string, files []datasets.File, err error) {
	var refs []soa.Ref
	for _, key := range slices.Sorted(maps.Keys(step.Request.DataFiles)) {
		if ref := step.Request.DataFiles[key]; !ref.IsNull() {
			keys, refs = append(keys, key), append(refs, ref)
		}
	}
	if files, err = datasets.Files(ctx, step.TC, refs...); err != nil {
		return nil, nil, fmt.Errorf("read the request's data files: %w", err)
	}
	return keys, files, nil
}

// RunSources gives the source of each of a plan's runs. Where [Stage] did not plan a run, that is the
// request's only source, or the one of the same index. It is zero if the request has none.
func RunSources(step *plugins.Step, plan plugins.Plan) ([]datasets.Source, error) {
	runs := plan.Runs
	if len(runs) == 0 {
		runs = make([]plugins.Run, 1)
	}
	byKey := map[string]datasets.Source{}
	for _, s := range step.Sources {
		byKey[sourceKey(s)] = s
	}
	sources := make([]datasets.Source, len(runs))
	for i, run := range runs {
		key, staged := run.Values[sourceValue]
		source, found := byKey[key]
		switch {
		case found:
			sources[i] = source
		case staged && datasets.Fingerprint(step.Sources) != step.Basis.Fingerprint:
			return nil, datasets.ErrSourceChanged
		case staged:
			return nil, fmt.Errorf("run %d was staged from a dataset that is not among the request's sources: see the service's SourceTypes", i+1)
		case len(step.Sources) == 1:
			sources[i] = step.Sources[0]
		case len(step.Sources) == len(runs):
			sources[i] = step.Sources[i]
		case len(step.Sources) > 0:
			return nil, fmt.Errorf("cannot tell which of %d sources run %d translated: set Prepare to basic, or plan the runs with indirect.Stage", len(step.Sources), i+1)
		}
	}
	return sources, nil
}
