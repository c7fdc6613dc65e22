package config

import (
	"archive/zip"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
)

const importKey = "import"

// importer adds the files that an import key names, and those that they name in turn.
type importer struct {
	*properties
	seen map[string]bool
	jars []jar // opened at the first import that is not in conf
}

type jar struct {
	path string
	*zip.ReadCloser
}

// addWithImports adds a file, then its imports, and says whether it exists.
func (p *properties) addWithImports(path string) bool {
	entries, exists := p.parseFile(path)
	im := importer{properties: p, seen: map[string]bool{filepath.Base(path): true}}
	im.take(entries)
	for _, j := range im.jars {
		_ = j.Close() // it was only read
	}
	return exists
}

func (im *importer) take(entries []property) {
	im.known[importKey] = true
	im.add(entries)
	var imports property
	for _, entry := range entries {
		if entry.key == importKey {
			imports = entry
		}
	}
	for name := range strings.FieldsFuncSeq(plain(imports.value), func(r rune) bool { return r == ',' || r == ';' }) {
		name = strings.TrimSuffix(strings.Trim(name, "="+blanks), ".properties") + ".properties"
		if name == ".properties" || im.seen[name] {
			continue
		}
		if len(im.seen) > maxImports {
			im.refuse(imports.Errorf("there are more imports than the limit of %d", maxImports))
			return
		}
		im.seen[name] = true
		imported, found := im.parseFile(filepath.Join(filepath.Dir(im.file), name))
		if !found {
			imported, found = im.parseFromJar(name)
		}
		if !found {
			im.report(imports.Errorf("the import %s is neither in DispatcherClient/conf nor in a jar in DispatcherClient/lib: "+
				"copy it there, or take it off the list", clip(name)))
		}
		im.take(imported)
	}
}

func (im *importer) parseFromJar(name string) ([]property, bool) {
	if im.jars == nil {
		im.openJars()
	}
	for _, j := range im.jars {
		data, err := readBounded(j.Open(name))
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
			continue
		}
		at := Place{File: j.path + "!/" + name}
		if err != nil {
			im.refuse(at.Errorf("the file cannot be read: %v", cause(err)))
		}
		return parseProperties(at.File, data), true
	}
	return nil, false
}

func (im *importer) openJars() {
	im.jars = []jar{}
	for _, path := range im.loader.list(im.inRoot("DispatcherClient/lib"), ".jar") {
		im.stamps.add(path)
		archive, err := zip.OpenReader(path)
		if err != nil {
			im.report(Place{File: path}.Warnf("the jar cannot be searched for imports: %v", cause(err)))
			continue
		}
		im.jars = append(im.jars, jar{path, archive})
	}
}
