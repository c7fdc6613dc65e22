package thumbnail

import (
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hhrutter/tiff"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/bmp"

	"github.com/tcdispatch/tcdispatch/integration/inspect"
)

// flag is 96 x 48, in quarters: red and green above blue and white.
func flag(t *testing.T, encode func(io.Writer, image.Image) error) string {
	quarters := []color.RGBA{{255, 0, 0, 255}, {0, 255, 0, 255}, {0, 0, 255, 255}, {255, 255, 255, 255}}
	m := image.NewRGBA(image.Rect(0, 0, 96, 48))
	for y := range 48 {
		for x := range 96 {
			m.SetRGBA(x, y, quarters[x/48+y/24*2])
		}
	}
	var out strings.Builder
	require.NoError(t, encode(&out, m))
	return out.String()
}

func asJPEG(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) }

// shown gives the thumbnail's size and the initials of its quarters' colours.
func shown(t *testing.T, content, size string) (image.Point, string) {
	files, err := inspect.Run{Name: "a.img", Content: content, Options: map[string]string{"size": size}}.Translate(t, Translate)
	require.NoError(t, err)
	m, err := png.Decode(strings.NewReader(files["a.png"]))
	require.NoError(t, err)
	extent, initials := m.Bounds().Size(), ""
	for quarter := range 4 {
		r, g, b, _ := m.At(extent.X*(1+quarter%2*2)/4, extent.Y*(1+quarter/2*2)/4).RGBA()
		initials += string("-RG-B--W"[r>>15|g>>15<<1|b>>15<<2])
	}
	return extent, initials
}

func TestFormats(t *testing.T) {
	for name, encode := range map[string]func(io.Writer, image.Image) error{
		"png": png.Encode, "bmp": bmp.Encode, "jpeg": asJPEG,
		"gif":  func(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) },
		"tiff": func(w io.Writer, m image.Image) error { return tiff.Encode(w, m, nil) },
	} {
		size, colours := shown(t, flag(t, encode), "32")
		assert.Equal(t, image.Pt(32, 16), size, name)
		assert.Equal(t, "RGBW", colours, name)
	}
	size, colours := shown(t, inspect.File(t, "testdata/flag.webp"), "")
	assert.Equal(t, image.Pt(96, 48), size, "a small image is not enlarged")
	assert.Equal(t, "RGBW", colours)
}

func TestOrientation(t *testing.T) {
	plain := flag(t, asJPEG)
	// The Exif standard says for each value where the stored first row and first column belong.
	for value, want := range map[byte]string{1: "RGBW", 2: "GRWB", 3: "WBGR", 4: "BWRG", 5: "RBGW", 6: "BRWG", 7: "WGBR", 8: "GWRB", 9: "RGBW"} {
		exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(value) + "\x00\x00\x00\x00\x00\x00"
		size, colours := shown(t, plain[:2]+exif+plain[2:], "32")
		assert.Equal(t, want, colours, "orientation %d", value)
		assert.Equal(t, value >= 5 && value <= 8, size.Y > size.X, "orientation %d", value)
	}
	_, colours := shown(t, plain[:2]+"\xff\xe1\x00\x0cExif\x00\x00MM\x00*"+plain[2:], "32")
	assert.Equal(t, "RGBW", colours, "damaged EXIF data spoils no picture")
}

func TestRefusals(t *testing.T) {
	for want, run := range map[string]inspect.Run{
		"a.img: not a PNG, JPEG":           {Content: "%PDF-1.7"},
		"png image is damaged":             {Content: flag(t, png.Encode)[:60]},
		"20000 x 20000 pixels is past the": {Content: "GIF89a\x20\x4e\x20\x4e\x00\x00\x00"},
		"65535 x 1 pixels is past the":     {Content: "GIF89a\xff\xff\x01\x00\x00\x00\x00"},
		"from 16 to 1024":                  {Options: map[string]string{"size": "100000"}},
	} {
		run.Name = "a.img"
		_, err := run.Translate(t, Translate)
		assert.ErrorContains(t, err, want)
	}
}

func TestEveryImageOfASourceGetsOne(t *testing.T) {
	files, err := inspect.Run{Name: "a.jpg", Content: flag(t, asJPEG), Others: map[string]string{"b.bmp": flag(t, bmp.Encode)}}.Translate(t, Translate)
	require.NoError(t, err)
	assert.Equal(t, []string{"a.png", "b.png"}, slices.Sorted(maps.Keys(files)))
}
