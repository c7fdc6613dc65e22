package pdfsplit_test

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pdfcpu/pdfcpu/pkg/api"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/direct"
	"github.com/tcdispatch/tcdispatch/direct/pdfsplit"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/plugintest"
)

func TestMain(m *testing.M) {
	plugintest.Main(m, func() { direct.Serve(pdfsplit.Translate) })
}

// document makes a PDF whose pages say "word 1", "word 2" and so on. They inherit their size and font.
func document(word string, pages int) string {
	var kids strings.Builder
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", ""}
	for i := range pages {
		content := fmt.Sprintf("BT /F 12 Tf 20 50 Td (%s %d) Tj ET", word, i+1)
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects, fmt.Sprintf("<</Type/Page/Parent 2 0 R/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]/MediaBox[0 0 200 100]"+
		"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>", pages, &kids)
	var body, xref strings.Builder
	body.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&xref, "%010d 00000 n \n", body.Len())
		fmt.Fprintf(&body, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[2]d/Root 1 0 R>>\nstartxref\n%[4]d\n%%%%EOF\n", &body, len(objects)+1, &xref, body.Len())
}

func requirePages(t *testing.T, end plugintest.Ending, word string, pages int) {
	t.Helper()
	require.Equal(t, request.Complete, end.State, end)
	require.Len(t, end.Results, 1)
	assert.Equal(t, "manual.pdf pages", end.Results[0].Name)
	require.Len(t, end.Results[0].Files, pages)
	for i := 1; i <= pages; i++ {
		page, err := api.ReadAndValidate(t.Context(), strings.NewReader(end.Files()[fmt.Sprintf("manual-%03d.pdf", i)]), model.NewStatelessConfiguration())
		require.NoError(t, err)
		require.Equal(t, 1, page.PageCount)
		content, err := pdfcpu.ExtractPageContent(t.Context(), page, 1)
		require.NoError(t, err)
		text, _ := io.ReadAll(content)
		assert.Contains(t, string(text), fmt.Sprintf("(%s %d)", word, i))
	}
}

func TestTenPagesBecomingEightLeavesEight(t *testing.T) {
	t.Parallel()
	end := plugintest.Run(t, plugintest.Case{Direct: true, Sources: []plugintest.Dataset{
		plugintest.Source("PDF", "manual.pdf", document("old", 10)), plugintest.Source("Text", "notes.txt", "no PDF")}})
	requirePages(t, end, "old", 10)
	end.Teamcenter.PutFile(end.Request.Primary[0], plugintest.File{Name: "manual.pdf", Content: document("new", 8)})
	requirePages(t, plugintest.Run(t, plugintest.Case{Direct: true, Teamcenter: end.Teamcenter, Request: end.Request}), "new", 8)
}

func TestEveryFileOfASourceIsSplitOrNamed(t *testing.T) {
	t.Parallel()
	end := plugintest.Run(t, plugintest.Case{Direct: true, Sources: []plugintest.Dataset{
		{Type: "PDF", Name: "set", Files: []plugintest.File{
			{Name: "a.pdf", Content: document("a", 2)}, {Name: "a.ai", Content: document("art", 1)}, {Name: "b", Content: document("b", 1)}}},
		{Type: "MISC", Name: "mixed", Files: []plugintest.File{{Name: "notes.txt"}, {Name: "c.PDF", Content: document("c", 1)}}},
	}})
	require.Equal(t, request.Complete, end.State, end)
	assert.ElementsMatch(t, []string{"a-001.pdf", "a-002.pdf", "a_2-001.pdf", "b-001.pdf", "c-001.pdf"}, slices.Collect(maps.Keys(end.Files())))
	assert.Contains(t, end.Log, "file=notes.txt")
}

func TestWhatCannotBeSplit(t *testing.T) {
	t.Parallel()
	var locked strings.Builder
	conf := model.NewStatelessConfiguration()
	conf.UserPW, conf.OwnerPW = "open", "own"
	require.NoError(t, api.Encrypt(t.Context(), strings.NewReader(document("secret", 1)), &locked, conf))
	for reason, c := range map[string]struct {
		source plugintest.Dataset
		state  request.State
	}{
		`split "a.pdf": it is not a PDF`:     {plugintest.Source("PDF", "a.pdf", "plain text"), request.Terminal},
		`split "a.pdf": it needs a password`: {plugintest.Source("PDF", "a.pdf", locked.String()), request.Terminal},
		"has no file":                        {plugintest.Dataset{Type: "PDF", Name: "hollow"}, request.Terminal},
		"nothing that this translator":       {plugintest.Source("Text", "a.txt", "text"), request.NoTrans},
	} {
		end := plugintest.Run(t, plugintest.Case{Direct: true, Sources: []plugintest.Dataset{c.source}})
		assert.Equal(t, c.state, end.State, end)
		assert.Contains(t, end.Reason, reason)
		assert.Empty(t, end.Results)
	}
}
