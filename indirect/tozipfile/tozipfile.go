// Package tozipfile is the translator SIEMENS/tozipfile: it packs a dataset's files into one zip archive.
package tozipfile

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"os"

	"github.com/tcdispatch/tcdispatch/indirect"
)

// Translate names the archive after the first file.
func Translate(ctx context.Context, task *indirect.Task) error {
	if len(task.Inputs) == 0 {
		return errors.New("the request has no file to pack: give it a dataset, an item revision or a data file")
	}
	file, err := os.Create(indirect.Output(task, ".zip"))
	if err != nil {
		return err
	}
	return errors.Join(pack(ctx, file, task.Inputs), file.Close())
}

func pack(ctx context.Context, w io.Writer, inputs []string) error {
	archive := zip.NewWriter(w)
	for _, input := range inputs {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := add(archive, input); err != nil {
			return err
		}
	}
	return archive.Close()
}

func add(archive *zip.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: info.Name(), Method: zip.Deflate, Modified: info.ModTime()}
	header.SetMode(0o644)
	entry, err := archive.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(entry, file)
	}
	return err
}
