// Package pdfstamp is the translator TCDISPATCH/pdfstamp: it prints a revision's item id, revision id and
// release status at the top of every page of a source's PDF files.
package pdfstamp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"codeberg.org/go-pdf/fpdf"
	"github.com/pdfcpu/pdfcpu/pkg/api"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
	"golang.org/x/text/unicode/norm"

	"github.com/tcdispatch/tcdispatch/indirect"
	"github.com/tcdispatch/tcdispatch/indirect/internal/typeset"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// pdfcpu holds a whole document in memory.
const maxMiB = 512

// Translate takes the three properties from the options that basic Prepare sets for RevisionProperties,
// and reads the setting Font.
func Translate(ctx context.Context, task *indirect.Task) error {
	return plugins.EachFile(stampFile)(ctx, task)
}

func stampFile(ctx context.Context, task *indirect.Task) error {
	item, revision := task.Options["item_id"], task.Options["item_revision_id"]
	status, known := task.Options["release_status_list"]
	if item == "" || revision == "" || !known {
		return fmt.Errorf("the item, revision or status is not known: Service.properties needs "+
			"Translator.%s.%s.RevisionProperties=item_id,item_revision_id,release_status_list", task.Request.Provider, task.Request.Service)
	}
	strip, err := drawStrip(fmt.Sprintf("%s/%s | %s", item, revision, cmp.Or(status, "Not released")), task.Settings["Font"])
	if err != nil {
		return fmt.Errorf("the stamp: %w", err)
	}
	api.DisableConfigDir() //nolint:staticcheck // the next call takes no configuration, and would write one under the user's home
	// pdfcpu's own text stamps would expand %p, and lose every letter outside Windows-1252.
	stamp, err := api.PDFWatermarkForReadSeeker(ctx, bytes.NewReader(strip), 1, "position:tc, scalefactor:1 rel, rotation:0", true, false, types.POINTS)
	if err != nil {
		return err
	}
	name := filepath.Base(task.Input)
	if info, err := os.Stat(task.Input); err != nil {
		return err
	} else if info.Size() > maxMiB<<20 {
		return fmt.Errorf("%s is larger than the limit of %d MiB", name, maxMiB)
	}
	err = api.AddWatermarksFile(ctx, task.Input, indirect.Output(task, ".pdf"), nil, stamp, model.NewStatelessConfiguration())
	if errors.Is(err, pdfcpu.ErrWrongPassword) {
		return fmt.Errorf("%s is protected by a password: store a copy without one", name)
	} else if err != nil {
		return fmt.Errorf("%s is not a PDF that can be stamped: %w", name, err)
	}
	return nil
}

// drawStrip makes a PDF of a strip with the boxed text at its right. The strip is scaled to each page's width,
// so the stamp is as easy to see on an A0 drawing as on A4, and never runs off the page.
func drawStrip(text, font string) ([]byte, error) {
	const fontSize, a4Width, inset, padding = 9, 595, 14, 4
	document, err := typeset.New(fontSize, font)
	if err != nil {
		return nil, err
	}
	var glyphs []typeset.Glyph
	for _, char := range norm.NFC.String(strings.Join(strings.Fields(text), " ")) {
		if typeset.Invisible(char) {
			continue
		}
		glyph, err := document.Glyph(char)
		if err != nil {
			return nil, err
		}
		glyphs = append(glyphs, glyph)
	}
	boxWidth, boxHeight := typeset.Width(glyphs)+2*padding, float64(fontSize+2*padding)
	size := fpdf.SizeType{Wd: max(a4Width, boxWidth+2*inset), Ht: inset + boxHeight + 1}
	left := size.Wd - inset - boxWidth
	document.AddPageFormat("P", size)
	document.SetDrawColor(176, 0, 0)
	document.SetTextColor(176, 0, 0)
	document.Rect(left, inset, boxWidth, boxHeight, "D")
	document.Print(left+padding, inset+padding+0.85*fontSize, glyphs)
	var strip bytes.Buffer
	err = document.Output(&strip)
	return strip.Bytes(), err
}
