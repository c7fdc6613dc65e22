package texttopdf

import (
	"fmt"
	"math"
	"slices"
	"unicode"

	"codeberg.org/go-pdf/fpdf"

	"github.com/tcdispatch/tcdispatch/indirect/internal/typeset"
)

// In points. A4 then takes 93 columns and 71 lines, and Letter 96 and 66, the page of a line printer.
const (
	fontSize = 9
	leading  = 10.45 // box-drawing characters just join
	margin   = 45
	tabCells = 8
)

// layout breaks characters into lines and pages.
type layout struct {
	document      *typeset.Document
	paper         fpdf.SizeType
	space, goesOn typeset.Glyph
	rows          int

	sourceLine int // for errors
	previous   rune
	line       []typeset.Glyph
	width      float64 // of line
	row        int     // the next to print; at 0, no page is open
}

func newLayout(document *typeset.Document, paper fpdf.SizeType) (l *layout, err error) {
	l = &layout{document: document, paper: paper, rows: int((paper.Ht-2*margin)/leading) - 1, sourceLine: 1}
	if l.space, err = document.Glyph(' '); err != nil {
		return nil, err
	}
	l.goesOn, err = document.Glyph('↩')
	return l, err
}

func (l *layout) add(char rune) error {
	previous := l.previous
	l.previous = char
	switch {
	case char == '\n' && previous == '\r':
		return nil
	case char == '\n', char == '\r', char == '\u0085', char == '\u2028', char == '\u2029':
		l.sourceLine++
		if previous == '\f' { // a form feed on a line of its own
			return nil
		}
		return l.printLine(len(l.line))
	case char == '\f':
		return l.endPage()
	case char == '\t':
		cells := int(math.Round(l.width / l.space.Width))
		for range tabCells - cells%tabCells {
			if err := l.put(' '); err != nil {
				return err
			}
		}
		return nil
	case char == '\x1a', typeset.Invisible(char): // the first is the end mark of DOS
		return nil
	case unicode.IsControl(char):
		for _, shown := range fmt.Sprintf("<%02X>", char) {
			if err := l.put(shown); err != nil {
				return err
			}
		}
		return nil
	}
	return l.put(char)
}

// put adds a glyph. A full line is first broken, after its last space if that is in its second half, and marked as going on.
func (l *layout) put(char rune) error {
	glyph, err := l.document.Glyph(char)
	if err != nil {
		return err
	}
	room := l.paper.Wd - 2*margin
	if char == ' ' && l.width > room {
		return nil // one space hangs in the margin, and stands for those that follow
	}
	if char != ' ' && l.width+glyph.Width > room {
		cut := len(l.line)
		for i := cut; i > len(l.line)/2; i-- {
			if l.line[i-1].Char == ' ' {
				cut = i
				break
			}
		}
		if err := l.printLine(cut); err != nil {
			return err
		}
		l.document.Print(l.paper.Wd-margin+l.space.Width, l.baseline(), []typeset.Glyph{l.goesOn})
	}
	l.line = append(l.line, glyph)
	l.width += glyph.Width
	return nil
}

// printLine prints the first count glyphs, and keeps the rest for the next line.
func (l *layout) printLine(count int) error {
	if l.row == 0 || l.row == l.rows {
		if l.document.PageCount() == maxPages {
			return fmt.Errorf("the text runs past the limit of %d pages: split it", maxPages)
		}
		l.document.AddPageFormat("P", l.paper)
		l.row = 0
	}
	l.row++
	l.document.Print(margin, l.baseline(), l.line[:count])
	l.line = slices.Delete(l.line, 0, count)
	l.width = typeset.Width(l.line)
	return nil
}

func (l *layout) baseline() float64 { return margin + float64(l.row)*leading }

// endPage makes no empty page: reports often start or end with a form feed.
func (l *layout) endPage() (err error) {
	if len(l.line) > 0 {
		err = l.printLine(len(l.line))
	}
	l.row = 0
	return err
}

// finish gives an empty file one empty page.
func (l *layout) finish() error {
	if l.document.PageCount() == 0 {
		return l.printLine(len(l.line))
	}
	return l.endPage()
}
