package thumbnail

import (
	"image"
	"io"

	"github.com/bep/imagemeta"
)

// readOrientation gives the EXIF tag Orientation, or 0 if the file has none.
func readOrientation(file io.ReadSeeker, format string) (orientation uint16, err error) {
	container, ok := map[string]imagemeta.ImageFormat{
		"jpeg": imagemeta.JPEG, "tiff": imagemeta.TIFF, "png": imagemeta.PNG, "webp": imagemeta.WebP,
	}[format]
	if !ok {
		return 0, nil
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return 0, err
	}
	_, err = imagemeta.Decode(imagemeta.Options{
		R: file, ImageFormat: container, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Namespace == "IFD0" && tag.Tag == "Orientation" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			orientation, _ = tag.Value.(uint16)
			return imagemeta.ErrStopWalking
		},
	})
	return orientation, err
}

// upright undoes an EXIF orientation: 2 to 4 are mirrorings, and 5 to 8 are 1 to 4 followed by a swap of the axes.
func upright(stored *image.RGBA, orientation uint16) *image.RGBA {
	if orientation < 2 || orientation > 8 {
		return stored
	}
	swap := orientation >= 5
	width, height := stored.Rect.Dx(), stored.Rect.Dy()
	if swap {
		width, height = height, width
	}
	mirror := (orientation - 1) % 4
	shown := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			fromX, fromY := x, y
			if mirror == 1 || mirror == 2 {
				fromX = width - 1 - x
			}
			if mirror >= 2 {
				fromY = height - 1 - y
			}
			if swap {
				fromX, fromY = fromY, fromX
			}
			shown.SetRGBA(x, y, stored.RGBAAt(fromX, fromY))
		}
	}
	return shown
}
