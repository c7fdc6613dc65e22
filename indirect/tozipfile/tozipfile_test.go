package tozipfile

import (
	"archive/zip"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/indirect"
	"github.com/tcdispatch/tcdispatch/integration/inspect"
)

func TestArchiveHoldsEveryFileOfTheSource(t *testing.T) {
	want := map[string]string{"Gehäuse 图.prt": strings.Repeat("\x00\xffsolid\r\n", 10_000), "empty": ""}
	files, err := inspect.Run{Name: "Gehäuse 图.prt", Others: want}.Translate(t, Translate)
	require.NoError(t, err)
	require.Len(t, files, 1)
	packed := files["Gehäuse 图.zip"]
	require.Less(t, len(packed), 2000, "it is compressed")
	archive, err := zip.NewReader(strings.NewReader(packed), int64(len(packed)))
	require.NoError(t, err)
	got := map[string]string{}
	for _, entry := range archive.File {
		require.False(t, entry.NonUTF8)
		content, err := fs.ReadFile(archive, entry.Name)
		require.NoError(t, err)
		got[entry.Name] = string(content)
	}
	require.Equal(t, want, got)
}

func TestNoFileIsNotAnEmptyArchive(t *testing.T) {
	require.ErrorContains(t, Translate(t.Context(), &indirect.Task{ResultDir: t.TempDir()}), "no file to pack")
}
