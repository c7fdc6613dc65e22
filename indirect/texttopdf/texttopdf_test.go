package texttopdf

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/integration/inspect"
)

type pairs = map[string]string

// printed gives each page's text, less the margin.
func printed(t *testing.T, run inspect.Run) []string {
	t.Helper()
	run.Name = "notes.txt"
	files, err := run.Translate(t, Translate)
	require.NoError(t, err)
	pages := inspect.Pages(t, files["notes.pdf"])
	for i, page := range pages {
		pages[i] = strings.TrimSpace(strings.ReplaceAll(page, "\n        ", "\n"))
	}
	return pages
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, run := range map[string]inspect.Run{
		"clean":           {Content: "Maß é\nb\n"},
		"Notepad":         {Content: "\ufeffMaß é\r\nb"},
		"old Mac":         {Content: "Maß e\u0301\rb\r"},
		"DOS":             {Content: "Maß é\r\nb\r\n\x1a"},
		"UTF-16LE":        {Content: "\xff\xfeM\x00a\x00\xdf\x00 \x00\xe9\x00\r\x00\n\x00b\x00"},
		"UTF-16BE":        {Content: "\xfe\xff\x00M\x00a\x00\xdf\x00 \x00\xe9\x00\n\x00b"},
		"site's encoding": {Content: "Ma\xdf \xe9\nb", Settings: pairs{"Encoding": "windows-1252"}},
		"a mark wins":     {Content: "\ufeffMaß é\nb", Settings: pairs{"Encoding": "windows-1252"}},
		"pasted":          {Content: "Ma\u200bß é\n\ufeffb"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, []string{"Maß é\nb"}, printed(t, run))
		})
	}
}

func TestLayout(t *testing.T) {
	for content, want := range map[string][]string{
		"":                          {""},
		"a\tb\n12345678\tc":         {"a       b\n12345678        c"},
		"\fone\n\f\ntwo\fthree\n\f": {"one", "two", "three"},
		`Привет Ωμέγα (a\b) ±Ø`:     {`Привет Ωμέγα (a\b) ±Ø`},
		"\x1b[0m \ufffd":            {"<1B>[0m \ufffd"},
	} {
		assert.Equal(t, want, printed(t, inspect.Run{Content: content}))
	}
}

func TestLongLinesLoseNothing(t *testing.T) {
	t.Parallel()
	var words []string
	for i := range 3000 {
		words = append(words, fmt.Sprint(strings.Repeat("w", i*i%11), i))
	}
	pages := printed(t, inspect.Run{Content: strings.Join(words, " ")})
	assert.Greater(t, len(pages), 3)
	assert.Equal(t, words, strings.Fields(strings.ReplaceAll(strings.Join(pages, "\n"), "↩", " ")))

	row := strings.Repeat("x", 93)
	assert.Equal(t, []string{row + " ↩\nxx"}, printed(t, inspect.Run{Content: row + "xx"}))
}

func TestLetterHoldsAPrintersPage(t *testing.T) {
	page := strings.Repeat("x\n", 66)
	assert.Len(t, printed(t, inspect.Run{Content: page + "\f" + page, Options: pairs{"paper": "letter"}}), 2)
	assert.Len(t, printed(t, inspect.Run{Content: page + "x", Options: pairs{"paper": "letter"}}), 2)
}

func TestSiteFontAddsCharacters(t *testing.T) {
	font := filepath.Join(t.TempDir(), "font.ttf")
	require.NoError(t, os.WriteFile(font, dejavusans.TTF, 0o644))
	run := inspect.Run{Name: "a.txt", Content: "aᐁᐃb"}
	_, err := run.Translate(t, Translate)
	require.ErrorContains(t, err, "no font has U+1401")
	run.Settings = pairs{"Font": font}
	assert.Equal(t, []string{"aᐁᐃb"}, printed(t, run))
}

func TestRefusals(t *testing.T) {
	for want, run := range map[string]inspect.Run{
		"a.txt, line 2: the text is not valid UTF-8": {Content: "ok\r\nMa\xdf"},
		"not valid shift_jis":                        {Content: "\x81", Options: pairs{"encoding": "shift_jis"}},
		"a NUL byte":                                 {Content: "a\x00b\x00"},
		"line 3: no font has U+56FE '图'":             {Content: "\n\n图"},
		"right to left":                              {Content: "سلام"},
		"emoji":                                      {Content: "😀"},
		"limit of 16 MiB":                            {Content: strings.Repeat("x", maxMiB<<20+1)},
		"limit of 10000 pages":                       {Content: strings.Repeat("x\f", maxPages+1)},
		`unknown paper "A9"`:                         {Options: pairs{"paper": "A9"}},
		`unknown encoding "ansi"`:                    {Options: pairs{"encoding": "ansi"}},
		"must name a TrueType":                       {Settings: pairs{"Font": "layout.go"}},
	} {
		run.Name = "a.txt"
		_, err := run.Translate(t, Translate)
		assert.ErrorContains(t, err, want)
	}
}

func BenchmarkHundredPages(b *testing.B) {
	run := inspect.Run{Name: "a.txt", Content: strings.Repeat(strings.Repeat("lorem ", 12)+"\n", 7000)}
	for b.Loop() {
		_, err := run.Translate(b, Translate)
		require.NoError(b, err)
	}
}

func TestEveryFileOfASourceIsPrinted(t *testing.T) {
	run := inspect.Run{Name: "a.txt", Content: "one", Others: pairs{"A.log": "two", "b.txt": "three"}}
	files, err := run.Translate(t, Translate)
	require.NoError(t, err)
	for name, pdf := range files {
		files[name] = strings.TrimSpace(inspect.Pages(t, pdf)[0])
	}
	assert.Equal(t, pairs{"a.pdf": "one", "A_2.pdf": "two", "b.pdf": "three"}, files)

	run.Others["b.txt"] = "\x00"
	_, err = run.Translate(t, Translate)
	assert.ErrorContains(t, err, "b.txt, file 3 of 3")
}
