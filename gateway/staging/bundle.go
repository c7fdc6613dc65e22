// Package staging gets a task's files from the client to a module and back.
// Where the parts share a staging folder nothing is copied; otherwise the files
// stream through a scheduler node over HTTPS. A marker file in each task's folder
// tells which is the case, and that the folder is ours to delete.
package staging

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"unicode/utf8"
)

// Bundle lists a task's inputs, or one attempt's results.
type Bundle struct {
	// Task is the name of the task's folder on the client.
	Task  string `json:"task"`
	Claim string `json:"claim"`
	// Secret is what a node asks for, so a module reaches only the files of tasks that it was given.
	Secret string `json:"secret"`
	// Results is the attempt's folder within the task's. It is empty for the inputs.
	Results string `json:"results,omitempty"`
	// Sent means that the files were copied to a node.
	Sent  bool   `json:"sent,omitempty"`
	Files []File `json:"files,omitempty"`
}

// File is a file or a folder of a Bundle. A folder comes before what it holds.
type File struct {
	// Path is relative, with forward slashes.
	Path   string `json:"path"`
	Folder bool   `json:"folder,omitempty"`
	Size   int64  `json:"size,omitempty"`
	// CRC is CRC-32C. It guards against damage, at a tenth of SHA-256's cost; TLS guards against tampering.
	CRC uint32 `json:"crc,omitempty"`
}

func (b Bundle) size() (total int64) {
	for _, file := range b.Files {
		total += file.Size
	}
	return total
}

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	buffers    = sync.Pool{New: func() any { return new([256 << 10]byte) }}
)

// pump copies src to its end, and gives the size and checksum of what it held.
func pump(ctx context.Context, dst io.Writer, src io.Reader) (size int64, crc uint32, err error) {
	buffer := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buffer)
	for ctx.Err() == nil {
		n, readErr := src.Read(buffer[:])
		size, crc = size+int64(n), crc32.Update(crc, castagnoli, buffer[:n])
		if _, err := dst.Write(buffer[:n]); err != nil || readErr == io.EOF {
			return size, crc, err
		} else if readErr != nil {
			return size, crc, readErr
		}
	}
	return size, crc, context.Cause(ctx)
}

func measure(ctx context.Context, path string) (size int64, crc uint32, err error) {
	file, err := os.OpenFile(path, readFlags, 0)
	if err != nil {
		return 0, 0, err
	}
	defer file.Close()
	return pump(ctx, io.Discard, file)
}

// list describes everything under dir but a marker.
func list(ctx context.Context, dir string) ([]File, error) {
	var files []File
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir && entry.IsDir() {
			return err
		}
		name, _ := filepath.Rel(dir, path)
		file := File{Path: filepath.ToSlash(name), Folder: entry.IsDir()}
		switch {
		case name == MarkerName:
			return nil
		case !utf8.ValidString(name):
			return fmt.Errorf("the file name %q is not UTF-8", name)
		case file.Folder:
		case !entry.Type().IsRegular():
			return fmt.Errorf("%q is a link or a device, and a task may hold only plain files", name)
		default:
			file.Size, file.CRC, err = measure(ctx, path)
		}
		files = append(files, file)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w: %w", ErrLost, err)
	}
	return files, err
}

// verify finds out whether dir holds the files, whole.
func verify(ctx context.Context, dir string, files []File) error {
	for _, file := range files {
		name, err := file.local()
		if err != nil {
			return err
		}
		if file.Folder {
			continue
		}
		size, crc, err := measure(ctx, filepath.Join(dir, name))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return fmt.Errorf("%w: %w", ErrLost, err)
		}
		if err := file.check(size, crc); err != nil {
			return err
		}
	}
	return nil
}

func (f File) check(size int64, crc uint32) error {
	if size != f.Size || crc != f.CRC {
		return fmt.Errorf("%w: %q is not as it was written", ErrLost, f.Path)
	}
	return nil
}

// local gives the file's path for this system. A Bundle comes from another machine, and is not trusted.
func (f File) local() (string, error) {
	name, err := filepath.Localize(f.Path)
	if err != nil || name == "." || name == MarkerName {
		return "", fmt.Errorf("%q cannot be the name of a task's file on this system", f.Path)
	}
	return name, nil
}
