package plugins

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

// EachFile makes a translator of one file into one of whole sources: it calls translate with each of a
// task's Inputs as the Input, up to the first that fails. It gives [Nothing] only if every call did.
//
// No result replaces another: a second a.pdf becomes a_2.pdf.
func EachFile(translate TranslateFunc) TranslateFunc {
	return func(ctx context.Context, task *Task) error {
		if task.Input == "" {
			return errors.New("the request has no file to translate: give it a dataset, an item revision or a data file")
		}
		if len(task.Inputs) < 2 {
			return translate(ctx, task)
		}
		scratch, err := os.MkdirTemp(task.ResultDir, "each-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		var made []datasets.File // named by their paths
		var skipped []error
		var barren string
		for i, input := range task.Inputs {
			paths, err := translateOne(ctx, translate, task, i, scratch)
			if outcome.Of(err).Kind == outcome.Nothing {
				task.Log.Info("left out", "file", filepath.Base(input), "cause", err)
				skipped = append(skipped, err)
			} else if err != nil {
				return err
			} else if len(paths) == 0 {
				barren = filepath.Base(input)
			}
			for _, path := range paths {
				made = append(made, datasets.File{Name: path})
			}
		}
		if len(skipped) == len(task.Inputs) {
			return skipped[0]
		}
		// The output checks see only the whole, where another file's result would hide this.
		if barren != "" && len(made) > 0 {
			return request.NoResult.Mark(fmt.Errorf("the translator made no file from %q", barren))
		}
		for _, placed := range datasets.Into(task.ResultDir, made, "") {
			if err := os.Rename(placed.File.Name, placed.Path); err != nil {
				return err
			}
		}
		return nil
	}
}

// translateOne gives the paths of what translate made of a task's input i, in a new folder in scratch.
func translateOne(ctx context.Context, translate TranslateFunc, task *Task, i int, scratch string) (paths []string, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	one := *task
	one.Input, one.Inputs = task.Inputs[i], task.Inputs[i:i+1:i+1]
	one.progress = func(fraction float64, note string) {
		task.Progress((float64(i)+fraction)/float64(len(task.Inputs)), note)
	}
	if one.ResultDir, err = os.MkdirTemp(scratch, ""); err != nil {
		return nil, err
	}
	name := filepath.Base(one.Input)
	one.Progress(0, name)
	if err := translate(ctx, &one); err != nil {
		return nil, fmt.Errorf("%s, file %d of %d: %w", name, i+1, len(task.Inputs), err)
	}
	entries, err := os.ReadDir(one.ResultDir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(one.ResultDir, entry.Name()))
	}
	return paths, err
}
