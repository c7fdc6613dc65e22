package staging

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

const (
	// MarkerName is the file that shows a task folder to be ours.
	MarkerName   = ".tcdispatch"
	markerFormat = 1
)

// marker is in every task folder that we made, and in no other.
type marker struct {
	Format       int    `json:"format"`
	Installation string `json:"installation"`
	Claim        string `json:"claim"`
	Secret       string `json:"secret"`
}

// marker reads the marker of dir, if this installation made it.
func (a *Area) marker(dir string) (m marker, ours bool) {
	file, err := os.OpenFile(filepath.Join(dir, MarkerName), readFlags, 0)
	if err != nil {
		return m, false
	}
	defer file.Close()
	err = json.NewDecoder(io.LimitReader(file, 1024)).Decode(&m)
	return m, err == nil && m.Format == markerFormat && m.Installation == a.installation
}

// mark makes dir as a task's folder. It fails with fs.ErrExist if there is one of that name.
func (a *Area) mark(dir, claim, secret string) error {
	err := os.Mkdir(dir, 0o777)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(dir), 0o777); err == nil {
			err = os.Mkdir(dir, 0o777)
		}
	}
	if err != nil {
		return err
	}
	data, _ := json.Marshal(marker{markerFormat, a.installation, claim, secret})
	if err := os.WriteFile(filepath.Join(dir, MarkerName), data, 0o666); err != nil {
		_ = os.RemoveAll(dir)
		return err
	}
	return nil
}

// remove deletes a task's folder, and its marker last: if a file is still open, a sweep tries again.
func remove(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() != MarkerName {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(dir, MarkerName)) // which spares RemoveAll its walk
	return os.RemoveAll(dir)
}

// shared gives the client's own folder of the task, if it is in this area.
func (a *Area) shared(b Bundle) (dir string, ok bool) {
	dir = filepath.Join(a.dir, clientFolder, folderName(b.Task))
	m, ours := a.marker(dir)
	return dir, ours && subtle.ConstantTimeCompare([]byte(m.Secret), []byte(b.Secret)) == 1
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// folderName makes a task id, which is a user's text, one harmless element of a path.
func folderName(taskID string) string {
	name := unsafeInName.ReplaceAllString(taskID, "_")
	if !filepath.IsLocal(name) {
		name = "_" + name
	}
	return name[:min(len(name), 100)]
}
