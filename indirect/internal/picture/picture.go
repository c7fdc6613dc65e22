// Package picture holds what the translators that make thumbnails share.
package picture

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"strconv"

	"golang.org/x/image/draw"

	"github.com/tcdispatch/tcdispatch/indirect"
)

const minSize, maxSize = 16, 1024

// Size gives a thumbnail's longer side in pixels: the argument size, else the setting Size, else 256.
func Size(task *indirect.Task) (int, error) {
	text := cmp.Or(task.Options["size"], task.Settings["Size"], "256")
	size, err := strconv.Atoi(text)
	if err != nil || size < minSize || size > maxSize {
		return 0, fmt.Errorf("size %q must be a number of pixels from %d to %d", text, minSize, maxSize)
	}
	return size, nil
}

// Shrink fits an image into a square, keeping its proportions. It never enlarges.
func Shrink(source image.Image, size int) *image.RGBA {
	width, height := source.Bounds().Dx(), source.Bounds().Dy()
	if longer := max(width, height); longer > size {
		width, height = max(1, (width*size+longer/2)/longer), max(1, (height*size+longer/2)/longer)
	}
	small := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.CatmullRom.Scale(small, small.Bounds(), source, source.Bounds(), draw.Src, nil)
	return small
}

// Save writes a PNG file.
func Save(path string, picture image.Image) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(png.Encode(file, picture), file.Close())
}
