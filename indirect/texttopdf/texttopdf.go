// Package texttopdf is the translator TCDISPATCH/texttopdf: it prints each plain text file of a source as a PDF.
package texttopdf

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/tcdispatch/tcdispatch/indirect"
	"github.com/tcdispatch/tcdispatch/indirect/internal/typeset"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// The PDF is built in memory, so its size has limits.
const (
	maxMiB   = 16
	maxPages = 10_000
)

// Translate reads the arguments paper and encoding, and the settings Paper, Encoding and Font.
func Translate(ctx context.Context, task *indirect.Task) error {
	return plugins.EachFile(convert)(ctx, task)
}

func convert(ctx context.Context, task *indirect.Task) error {
	paper, err := paperSize(cmp.Or(task.Options["paper"], task.Settings["Paper"], "A4"))
	if err != nil {
		return err
	}
	label := cmp.Or(task.Options["encoding"], task.Settings["Encoding"], "UTF-8")
	charset, err := htmlindex.Get(label)
	if err != nil {
		return fmt.Errorf("unknown encoding %q: use a name such as utf-8, windows-1252, shift_jis or gbk", label)
	}
	file, err := os.Open(task.Input)
	if err != nil {
		return err
	}
	defer file.Close()
	name := filepath.Base(task.Input)
	if info, err := file.Stat(); err != nil {
		return err
	} else if info.Size() > maxMiB<<20 {
		return fmt.Errorf("%s is larger than the limit of %d MiB: split it", name, maxMiB)
	}
	document, err := typeset.New(fontSize, task.Settings["Font"])
	if err != nil {
		return err
	}
	document.SetTitle(name, true)
	pages, err := newLayout(document, paper)
	if err != nil {
		return err
	}
	if err := printText(ctx, pages, file, charset, label); err != nil {
		return fmt.Errorf("%s, line %d: %w", name, pages.sourceLine, err)
	}
	return document.OutputFileAndClose(indirect.Output(task, ".pdf"))
}

func paperSize(name string) (fpdf.SizeType, error) {
	switch strings.ToLower(name) {
	case "a4":
		return fpdf.SizeType{Wd: 595.28, Ht: 841.89}, nil
	case "a4-landscape":
		return fpdf.SizeType{Wd: 841.89, Ht: 595.28}, nil
	case "letter":
		return fpdf.SizeType{Wd: 612, Ht: 792}, nil
	case "letter-landscape":
		return fpdf.SizeType{Wd: 792, Ht: 612}, nil
	}
	return fpdf.SizeType{}, fmt.Errorf("unknown paper %q: use A4, Letter, A4-landscape or Letter-landscape", name)
}

// printText decodes the file by its byte order mark, or else as charset. Nothing is guessed.
func printText(ctx context.Context, pages *layout, file io.Reader, charset encoding.Encoding, label string) error {
	// A decoder turns bad bytes into U+FFFD. UTF-8 passes untouched, so that a real U+FFFD can be told from those.
	decoded := charset != unicode.UTF8
	if !decoded {
		charset = encoding.Nop
	}
	text := bufio.NewReader(transform.NewReader(file, transform.Chain(unicode.BOMOverride(charset.NewDecoder()), norm.NFC)))
	for {
		char, size, err := text.ReadRune()
		switch {
		case errors.Is(err, io.EOF):
			return pages.finish()
		case err != nil:
			return err
		case char == utf8.RuneError && (size == 1 || decoded):
			return fmt.Errorf("the text is not valid %s: save it as UTF-8, or name its encoding with an argument such as encoding=windows-1252", label)
		case char == 0:
			return errors.New("a NUL byte: this is not a text file, or it is UTF-16 with no byte order mark and needs the argument encoding=utf-16le")
		case char < ' ' && ctx.Err() != nil:
			return ctx.Err()
		}
		if err := pages.add(char); err != nil {
			return err
		}
	}
}
