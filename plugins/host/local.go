package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// LocalJob is a job on local files.
type LocalJob struct {
	Job
	originals []string
}

// NewLocalJob makes a job of local files, with no Teamcenter. It copies them into dir, an absolute path, so that a
// translator cannot harm the originals. They stand for one source, and args for a request's arguments.
func NewLocalJob(spec *Spec, dir string, files []string, args map[string]string) (LocalJob, error) {
	job := LocalJob{originals: files, Job: Job{
		Spec:      spec,
		Request:   plugins.Request{TaskID: "local", Provider: spec.Service.Provider, Service: spec.Service.Name, Args: args},
		Dir:       filepath.Join(dir, "input"),
		ResultDir: filepath.Join(dir, "result"),
	}}
	if err := os.MkdirAll(job.Dir, 0o750); err != nil {
		return job, err
	}
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = filepath.Base(file)
		if err := datasets.CopyFile(file, filepath.Join(job.Dir, names[i]), os.O_EXCL); err != nil {
			return job, err
		}
	}
	if len(files) > 0 {
		job.Plan.Runs = []plugins.Run{{Input: names[0], Others: names[1:], Options: args}}
	}
	return job, nil
}

// CopyResults copies a job's results into dir, and gives their new paths. With an empty dir it gives where they are.
// It overwrites any file but an original.
func (j LocalJob) CopyResults(report Report, dir string) ([]string, error) {
	paths := []string{}
	for _, result := range report.Results {
		for _, file := range result.Files {
			path := filepath.Join(j.ResultDir, result.Dir, file)
			if dir != "" {
				from := path
				path = filepath.Join(dir, result.Dir, file)
				if j.isOriginal(path) {
					return nil, fmt.Errorf("%s would overwrite the input: choose another folder", path)
				}
				if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), datasets.CopyFile(from, path, os.O_TRUNC)); err != nil {
					return nil, err
				}
			}
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func (j LocalJob) isOriginal(path string) bool {
	target, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(j.originals, func(file string) bool {
		original, err := os.Stat(file)
		return err == nil && os.SameFile(original, target)
	})
}
