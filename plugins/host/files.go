package host

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// inputs gives the paths of those of a run's files that have one of the InputExtensions or, if none has, of all.
func (t *translation) inputs(run plugins.Run) ([]string, error) {
	var wanted, others []string
	for i, name := range append([]string{run.Input}, run.Others...) {
		if i > 0 && name == run.Input { // a Prepare has chosen one of the others
			continue
		}
		if !filepath.IsLocal(filepath.FromSlash(name)) {
			return nil, fmt.Errorf("the input %q is outside the task's folder: Prepare must give a path relative to it", name)
		}
		if path := filepath.Join(t.Dir, filepath.FromSlash(name)); hasExtension(name, t.Spec.InputExtensions) {
			wanted = append(wanted, path)
		} else {
			t.log.printf("The file %s has none of the InputExtensions %v.", name, t.Spec.InputExtensions)
			others = append(others, path)
		}
	}
	if len(wanted) == 0 {
		return others, nil
	}
	return wanted, nil
}

// checkOutput lists the result files in dir. It refuses a link, which could have any file of the module uploaded.
func checkOutput(spec *Spec, dir string) ([]string, error) {
	var files []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if path == dir && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || entry.IsDir() {
			return err
		}
		name := filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))
		switch {
		case path == dir:
			return errors.New("the translator replaced its result folder by a link or a file")
		case !entry.Type().IsRegular():
			return fmt.Errorf("the result %q is a link or a special file: results must be regular files", name)
		case !utf8.ValidString(name):
			return fmt.Errorf("the name of the result %q is not UTF-8, so Teamcenter cannot hold it", name)
		}
		files = append(files, name)
		return nil
	})
	switch {
	case err != nil || !spec.OutputNeeded:
		return files, err
	case len(files) == 0:
		return nil, request.NoResult.Mark(errors.New(`the translator left no file in its result folder: if it should make none, set OutputNeeded="false"`))
	case !slices.ContainsFunc(files, func(file string) bool { return hasExtension(file, spec.OutputExtensions) }):
		return nil, request.NoResult.Mark(fmt.Errorf("the translator left no result ending in %s (its OutputExtensions), only %q",
			strings.Join(spec.OutputExtensions, " or "), files[:min(len(files), 5)]))
	}
	return files, nil
}

// hasExtension is true of any file if no extension is listed.
func hasExtension(file string, extensions []string) bool {
	return len(extensions) == 0 || slices.ContainsFunc(extensions, func(ext string) bool {
		return strings.HasSuffix(strings.ToLower(file), strings.ToLower(ext))
	})
}

// relocate makes the client's paths in options right here: its result folder becomes resultDir, and the rest Dir.
func (j *Job) relocate(options map[string]string, resultDir string) map[string]string {
	if j.OriginDir == "" {
		return options
	}
	// The client may run on another system.
	separator := "/"
	if !strings.HasPrefix(j.OriginDir, "/") {
		separator = `\`
	}
	moved := maps.Clone(options)
	for key, value := range options {
		before, after, found := strings.Cut(value, j.OriginDir)
		if !found || after != "" && !strings.ContainsAny(after[:1], "/"+separator) {
			continue
		}
		dir, after := j.Dir, strings.ReplaceAll(after, separator, "/")
		if rest, ok := strings.CutPrefix(after, "/result"); ok && (rest == "" || rest[0] == '/') {
			dir, after = resultDir, rest
		}
		// A list of paths has more of them.
		after = strings.ReplaceAll(filepath.FromSlash(after), filepath.FromSlash(strings.ReplaceAll(j.OriginDir, separator, "/")), j.Dir)
		moved[key] = before + dir + after
	}
	return moved
}
