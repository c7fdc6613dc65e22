package meshpreview

import (
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/integration/inspect"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
)

const (
	textSTL = "solid a b\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 3 4\nendloop\nendfacet\nendsolid a b\n"
	square  = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
	cube    = square + "v 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\nf 4 3 2 1\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n"
)

func binarySTL(count uint32, facets ...[9]float32) string {
	content := binary.LittleEndian.AppendUint32(fmt.Appendf(nil, "%-80s", "solid, as many programs begin"), count)
	for _, corners := range facets {
		content, _ = binary.Append(append(content, make([]byte, 12)...), binary.LittleEndian, corners)
		content = append(content, 0, 0)
	}
	return string(content)
}

func preview(t *testing.T, run inspect.Run) (inspect.Model, image.Image) {
	t.Helper()
	run.Options = map[string]string{"size": "48"}
	files, err := run.Translate(t, Translate)
	require.NoError(t, err)
	require.Len(t, files, 2)
	stem := strings.TrimSuffix(run.Name, filepath.Ext(run.Name))
	thumbnail, err := png.Decode(strings.NewReader(files[stem+".png"]))
	require.NoError(t, err)
	require.Equal(t, image.Rect(0, 0, 48, 48), thumbnail.Bounds())
	return inspect.GLB(t, files[stem+".glb"]), thumbnail
}

func TestSTLInEveryFormStandsUpright(t *testing.T) {
	for name, content := range map[string]string{
		"text": textSTL, "binary": binarySTL(1, [9]float32{0, 0, 0, 2, 0, 0, 0, 3, 4}),
		"Windows": "\ufeff" + strings.ToUpper(strings.ReplaceAll(textSTL, "\n", "\r\n")), "old Mac": strings.ReplaceAll(textSTL, "\n", "\r"),
		"UTF-16": "\xff\xfe" + strings.Join(strings.Split(textSTL, ""), "\x00") + "\x00",
	} {
		model, _ := preview(t, inspect.Run{Name: "A.STL", Content: content})
		model.Colours = nil
		assert.Equal(t, inspect.Model{Triangles: 1, Area: 5, Low: [3]float64{0, 0, -3}, High: [3]float64{2, 4, 0}}, model, name)
	}
}

func TestFacesKeepTheirArea(t *testing.T) {
	for content, area := range map[string]float64{
		cube: 6,
		square + "f -4/1/1 -3//1 \\\n -2/1 -1 # a comment": 1,
		// A U, which no fan can cover, and a frame with a bridge to its hole.
		"v 0 0 0\nv 3 0 0\nv 3 3 0\nv 2 3 0\nv 2 1 0\nv 1 1 0\nv 1 3 0\nv 0 3 0\nf 1 2 3 4 5 6 7 8": 7,
		square + "v -1 -1 0\nv 2 -1 0\nv 2 2 0\nv -1 2 0\nf 5 6 7 8 5 1 4 3 2 1":                    8,
	} {
		model, _ := preview(t, inspect.Run{Name: "a.obj", Content: content})
		assert.InDelta(t, area, model.Area, 1e-9, content)
	}
}

func TestThumbnailIsShadedInTheMaterialsColour(t *testing.T) {
	model, thumbnail := preview(t, inspect.Run{
		Name: "cube.mtl", Content: "newmtl signal red\nKd 1 0 0\n",
		Others: map[string]string{"cube.obj": "mtllib C:\\models\\cube.mtl\nusemtl signal red\n" + cube},
	})
	assert.Equal(t, [][4]float64{{1, 0, 0, 1}}, model.Colours)
	at := func(x, y int) color.RGBA { return color.RGBAModel.Convert(thumbnail.At(x, y)).(color.RGBA) }
	top, front, right := at(24, 10), at(15, 28), at(35, 28)
	assert.Equal(t, color.RGBA{R: top.R, A: 255}, top)
	assert.Greater(t, int(top.R), int(front.R)+15)
	assert.Greater(t, int(front.R), int(right.R)+15)
	assert.Zero(t, at(0, 0))
}

func TestEveryMeshOfASourceIsConverted(t *testing.T) {
	files, err := inspect.Run{Name: "a.stl", Content: textSTL, Others: map[string]string{"a.obj": cube, "a.jpg": ""}}.Translate(t, Translate)
	require.NoError(t, err)
	assert.Equal(t, []string{"a.glb", "a.png", "a_2.glb", "a_2.png"}, slices.Sorted(maps.Keys(files)))
	assert.Equal(t, 1, inspect.GLB(t, files["a.glb"]).Triangles)
	assert.Equal(t, 12, inspect.GLB(t, files["a_2.glb"]).Triangles)
}

func TestRefusals(t *testing.T) {
	for want, run := range map[string]inspect.Run{
		"promises 4000000000 facets, and it holds 1":  {Name: "a.stl", Content: binarySTL(4e9, [9]float32{})},
		"counts 0 facets, and it holds 1":             {Name: "a.stl", Content: binarySTL(0, [9]float32{})},
		"facet 1: a vertex has the coordinate NaN":    {Name: "a.stl", Content: binarySTL(1, [9]float32{float32(math.NaN())})},
		"endsolid is missing":                         {Name: "a.stl", Content: strings.Split(textSTL, "endsolid")[0]},
		`a.stl: line 1: "<html>" is not a keyword of`: {Name: "a.stl", Content: "<html>"},
		"holds no geometry":                           {Name: "a.stl", Content: binarySTL(0)},
		`line 1: "0,5" is not a number`:               {Name: "a.obj", Content: "v 0,5 0 0"},
		"line 5: free-form":                           {Name: "a.obj", Content: square + "surf 0 1 0 1 1 2 3 4"},
		"longer than 1 MiB":                           {Name: "a.obj", Content: strings.Repeat("v", 2*maxLine)},
	} {
		_, err := run.Translate(t, Translate)
		assert.ErrorContains(t, err, want)
	}
	_, err := inspect.Run{Name: "a.step"}.Translate(t, Translate)
	assert.Equal(t, outcome.Nothing, outcome.Of(err).Kind)
}

func TestAssimpsModels(t *testing.T) {
	const models = "/usr/share/assimp/models"
	inspect.Need(t, models)
	invalid := map[string]string{
		"empty.obj":          "holds no geometry",
		"malformed.obj":      `there is no vertex "12"`,
		"malformed2.obj":     "a face has 0 vertices",
		"number_formats.obj": `"3.1+e2" is not a number`,
	}
	// Triangles, lines and points, counted in the files.
	counts := map[string][3]int{
		"Spider_ascii.stl": {1368}, "Spider_binary.stl": {1368}, "spider.obj": {1368}, "box_UTF16BE.obj": {12},
		"triangle_with_two_solids.stl": {2}, "testmixed.obj": {12, 18, 24}, "point_cloud.obj": {0, 0, 3},
	}
	var seen int
	require.NoError(t, filepath.WalkDir(models, func(path string, _ fs.DirEntry, err error) error {
		if extension(path) != ".stl" && extension(path) != ".obj" {
			return err
		}
		seen++
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := inspect.Run{Name: name, Content: inspect.File(t, path)}
			if reason, ok := invalid[name]; ok {
				_, err := run.Translate(t, Translate)
				require.ErrorContains(t, err, reason)
				return
			}
			model, thumbnail := preview(t, run)
			if want, ok := counts[name]; ok {
				assert.Equal(t, want, [3]int{model.Triangles, model.Lines, model.Points})
			}
			assert.NotEqual(t, make([]uint8, 4*48*48), thumbnail.(*image.NRGBA).Pix, "something is drawn")
		})
		return nil
	}))
	assert.GreaterOrEqual(t, seen, 33)
}

func BenchmarkMillionFacets(b *testing.B) {
	var facets [][9]float32
	for i := range 1_000_000 {
		x, y := float32(i%1000), float32(i/1000)
		facets = append(facets, [9]float32{x, y, 0, x + 1, y, 0, x, y + 1, 0})
	}
	run := inspect.Run{Name: "a.stl", Content: binarySTL(uint32(len(facets)), facets...)}
	for b.Loop() {
		_, err := run.Translate(b, Translate)
		require.NoError(b, err)
	}
}
