// Package thumbnail is the translator TCDISPATCH/thumbnail: it makes a small, upright PNG of each image of a source.
package thumbnail

import (
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"
	"io"
	"os"
	"path/filepath"

	// This fork of x/image/tiff adds CMYK and JPEG. pdfcpu registers it too, so the binary has one TIFF decoder.
	_ "github.com/hhrutter/tiff"
	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/webp"

	"github.com/tcdispatch/tcdispatch/indirect"
	"github.com/tcdispatch/tcdispatch/indirect/internal/picture"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// An image is decoded whole, and a tiny file can claim any size.
const (
	maxMegapixels = 100
	maxSide       = 30_000
)

// Translate reads the argument size, or the setting Size.
func Translate(ctx context.Context, task *indirect.Task) error {
	return plugins.EachFile(shrink)(ctx, task)
}

func shrink(_ context.Context, task *indirect.Task) error {
	size, err := picture.Size(task)
	if err != nil {
		return err
	}
	file, err := os.Open(task.Input)
	if err != nil {
		return err
	}
	defer file.Close()
	source, format, err := decode(file)
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(task.Input), err)
	}
	orientation, err := readOrientation(file, format)
	if err != nil {
		task.Log.Warn("the EXIF data cannot be read, so the picture is not turned", "error", err)
	}
	return picture.Save(indirect.Output(task, ".png"), upright(picture.Shrink(source, size), orientation))
}

func decode(file io.ReadSeeker) (image.Image, string, error) {
	header, format, err := image.DecodeConfig(file)
	switch width, height := header.Width, header.Height; {
	case errors.Is(err, image.ErrFormat):
		return nil, "", errors.New("not a PNG, JPEG, GIF, BMP, TIFF or WebP image")
	case err != nil:
		return nil, "", unreadable(format, err)
	case min(width, height) < 1:
		return nil, "", errors.New("the image has no pixels")
	case max(width, height) > maxSide || width*height > maxMegapixels*1e6:
		return nil, "", fmt.Errorf("%d x %d pixels is past the limit of %d megapixels and %d a side", width, height, maxMegapixels, maxSide)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, "", err
	}
	source, _, err := image.Decode(file)
	if err != nil {
		return nil, "", unreadable(format, err)
	}
	return source, format, nil
}

func unreadable(format string, err error) error {
	return fmt.Errorf("this %s image is damaged, or of a kind that is not supported: %w", format, err)
}
