// Package typeset puts text into a PDF with embedded fonts, and refuses whatever it would print wrongly.
package typeset

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"unicode"

	"codeberg.org/go-fonts/dejavu/dejavusansmono"
	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/bidi"
)

// Document is a PDF measured in points, from the top left corner of a page.
type Document struct {
	*fpdf.Fpdf
	size    float64
	faces   []*face
	current *face
	glyphs  map[rune]Glyph
}

type face struct {
	name string
	ttf  []byte
	font *sfnt.Font
}

// Glyph is a character that a Document can print.
type Glyph struct {
	// Width is how far the pen moves. It is zero for an accent, which stands over the glyph before it.
	Width float64
	Char  rune
	face  *face
}

// New starts a document in DejaVu Sans Mono. What that lacks comes from the TrueType file extraFont, if one is named.
func New(fontSize float64, extraFont string) (*Document, error) {
	d := &Document{Fpdf: fpdf.New("P", "pt", "A4", ""), size: fontSize, glyphs: map[rune]Glyph{}}
	d.SetProducer("tcdispatch", false)
	// fpdf pads tables inside the slice that it is given.
	if err := d.addFace("mono", bytes.Clone(dejavusansmono.TTF)); err != nil {
		return nil, err
	}
	if extraFont == "" {
		return d, nil
	}
	ttf, err := os.ReadFile(extraFont)
	if err == nil {
		err = d.addFace("extra", ttf)
	}
	if err != nil {
		return nil, fmt.Errorf("the setting Font must name a TrueType (.ttf) file: %w", err)
	}
	return d, nil
}

func (d *Document) addFace(name string, ttf []byte) error {
	// Given any other kind of font, fpdf prints a line and carries on without it.
	if !bytes.HasPrefix(ttf, []byte{0, 1, 0, 0}) {
		return fmt.Errorf("its content starts with %.4q", ttf)
	}
	parsed, err := sfnt.Parse(ttf)
	d.faces = append(d.faces, &face{name, ttf, parsed})
	return err
}

// Invisible reports whether a character only guides layout, as a zero-width space does, and may be left out.
func Invisible(char rune) bool {
	return char > unicode.MaxASCII && unicode.In(char, unicode.Cf, unicode.Variation_Selector)
}

// Glyph finds a character in the document's fonts.
func (d *Document) Glyph(char rune) (Glyph, error) {
	if glyph, ok := d.glyphs[char]; ok {
		return glyph, nil
	}
	accent := char >= 0x300 && char <= 0x36f
	direction, _ := bidi.LookupRune(char)
	switch class := direction.Class(); {
	case class == bidi.R, class == bidi.AL, unicode.IsMark(char) && !accent:
		return Glyph{}, fmt.Errorf("%#U belongs to a script that is written right to left or needs shaping, which this translator cannot lay out", char)
	case char > 0xffff:
		return Glyph{}, fmt.Errorf("%#U cannot be printed: this translator prints nothing above U+FFFF, such as emoji", char)
	}
	for _, face := range d.faces {
		index, err := face.font.GlyphIndex(nil, char)
		if err != nil || index == 0 {
			continue
		}
		const em = 1000 // PDF keeps widths in whole thousandths
		advance, err := face.font.GlyphAdvance(nil, index, fixed.I(em), font.HintingNone)
		if err != nil {
			return Glyph{}, fmt.Errorf("%#U: %w", char, err)
		}
		glyph := Glyph{Char: char, face: face}
		if !accent {
			glyph.Width = float64(advance.Round()) / em * d.size
		}
		d.glyphs[char] = glyph
		return glyph, nil
	}
	return Glyph{}, fmt.Errorf("no font has %#U: in this translator's settings file, set Font to a TrueType file that has it", char)
}

// Print puts glyphs on the current page, along the baseline y.
func (d *Document) Print(x, y float64, glyphs []Glyph) {
	var last float64 // where the glyph before stands
	for len(glyphs) > 0 {
		first := glyphs[0]
		d.use(first.face)
		if first.Width == 0 {
			// A monospaced font draws an accent in a cell of its own.
			d.Text(last, y, string(first.Char))
			glyphs = glyphs[1:]
			continue
		}
		var text strings.Builder
		start := x
		for ; len(glyphs) > 0 && glyphs[0].face == first.face && glyphs[0].Width > 0; glyphs = glyphs[1:] {
			text.WriteRune(glyphs[0].Char)
			last, x = x, x+glyphs[0].Width
		}
		d.Text(start, y, text.String())
	}
}

// use embeds a font when it is first needed.
func (d *Document) use(face *face) {
	if d.current != face {
		d.current = face
		d.AddUTF8FontFromBytes(face.name, "", face.ttf)
		d.SetFont(face.name, "", d.size)
	}
}

// Width gives the length of a line of glyphs.
func Width(glyphs []Glyph) (width float64) {
	for _, glyph := range glyphs {
		width += glyph.Width
	}
	return width
}
