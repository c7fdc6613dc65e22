package pdfstamp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codeberg.org/go-pdf/fpdf"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/integration/inspect"
)

// drawing has an A4 page and an A0 sheet.
func drawing(t *testing.T, password string) string {
	pdf := fpdf.New("P", "mm", "A4", "")
	if password != "" {
		pdf.SetProtection(0, password, "owner")
	}
	pdf.SetFont("Helvetica", "", 12)
	pdf.AddPage()
	pdf.Text(20, 100, "Cover")
	pdf.AddPageFormat("P", fpdf.SizeType{Wd: 1189, Ht: 841})
	pdf.Text(20, 100, "Sheet")
	var out strings.Builder
	require.NoError(t, pdf.Output(&out))
	return out.String()
}

func properties(item, status string) map[string]string {
	return map[string]string{"item_id": item, "item_revision_id": "B", "release_status_list": status}
}

func TestEveryPageIsStampedAboveItsContent(t *testing.T) {
	home := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", home)
	long := strings.Repeat("Approved, ", 30) + "Frozen"
	for want, options := range map[string]map[string]string{
		"000123/B | TCM Released": properties("000123", "TCM Released"),
		"000123/B | Not released": properties("000123", ""),
		`5%p\n(Ø/B | Утверждено`:  properties(`5%p\n(Ø`, "Утверждено"),
		"1/B | " + long:           properties("1", long),
	} {
		files, err := inspect.Run{Name: "plan.pdf", Content: drawing(t, ""), Options: options}.Translate(t, Translate)
		require.NoError(t, err)
		pages := inspect.Pages(t, files["plan.pdf"])
		require.Len(t, pages, 2)
		for i, own := range []string{" Cover", " Sheet"} {
			assert.Equal(t, want+own, strings.Join(strings.Fields(pages[i]), " "))
		}
	}
	_, err := os.Stat(filepath.Join(home, "pdfcpu"))
	assert.ErrorIs(t, err, os.ErrNotExist, "pdfcpu keeps no settings folder")
}

func TestRefusals(t *testing.T) {
	good := properties("1", "")
	for want, run := range map[string]inspect.Run{
		"RevisionProperties=item_id": {Content: drawing(t, ""), Options: map[string]string{"item_id": "1", "item_revision_id": "A"}},
		"no font has U+53D1":         {Content: drawing(t, ""), Options: properties("1", "发布")},
		"protected by a password":    {Content: drawing(t, "secret"), Options: good},
		"a.pdf is not a PDF":         {Content: "<html>", Options: good},
	} {
		run.Name = "a.pdf"
		_, err := run.Translate(t, Translate)
		assert.ErrorContains(t, err, want)
	}
}

func TestEveryFileOfASourceIsStamped(t *testing.T) {
	run := inspect.Run{Name: "a.pdf", Content: drawing(t, ""), Others: map[string]string{"b.pdf": drawing(t, "")}, Options: properties("7", "")}
	files, err := run.Translate(t, Translate)
	require.NoError(t, err)
	for _, name := range []string{"a.pdf", "b.pdf"} {
		assert.Contains(t, strings.Join(strings.Fields(inspect.Pages(t, files[name])[0]), " "), "7/B | Not released")
	}
}
