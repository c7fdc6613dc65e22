package main

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"github.com/tcdispatch/tcdispatch/integration/harness"
)

// timeTranslators times each bundled translator through `plugin run`, on generated files.
func timeTranslators(g *growth) {
	one := func(service, unit string, largest int, file string, generate func(n int) string) {
		g.time(unit, largest, func(r *rig, n int, w stopwatch) {
			root := r.Found("main")
			root.Write(file, generate(n))
			r.timeTranslator(root, w, service, file)
		})
	}
	one("SIEMENS/tozipfile", "MiB of text", 50, "input.txt", func(n int) string { return prose(n << 20 / lineLength) })
	one("TCDISPATCH/meshpreview", "thousand triangles", 200, "input.stl", func(n int) string { return terrain(1000 * n) })
	one("TCDISPATCH/thumbnail", "megapixels", 30, "input.jpg", photograph)
	g.time("hundred lines, about 2 pages each", 200, func(r *rig, n int, w stopwatch) {
		root := r.Found("main")
		root.Write("input.txt", prose(100*n))
		pdf := r.timeTranslator(root, w, "TCDISPATCH/texttopdf", "input.txt")
		r.timeTranslator(root, w, "TCDISPATCH/pdfstamp", pdf, "--arg=item_id=1", "--arg=item_revision_id=A", "--arg=release_status_list=Released")
		r.timeTranslator(root, w, "TCDISPATCH/pdfsplit", pdf)
	})
}

// timeTranslator gives the path of a result.
func (r *rig) timeTranslator(root *harness.Root, w stopwatch, service, file string, flags ...string) string {
	out := root.Path(filepath.Base(service))
	w.best(service, func() { root.Must(append([]string{"plugin", "run", service, file, "--out", out}, flags...)...) })
	results, _ := filepath.Glob(filepath.Join(out, "*"))
	if len(results) == 0 {
		r.Fatalf("%s made nothing", service)
	}
	return results[0]
}

const lineLength = 64

// prose gives lines of random words.
func prose(lines int) string {
	vocabulary := strings.Fields("bracket fixture housing bearing spindle release torsion machine casting drawing")
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for range lines {
		for range lineLength/8 - 1 {
			text.WriteString(vocabulary[random.IntN(len(vocabulary))] + " ")
		}
		fmt.Fprintf(&text, "%07d\n", random.IntN(1e7))
	}
	return text.String()
}

// terrain gives a wavy sheet as ASCII STL.
func terrain(triangles int) string {
	side := int(math.Sqrt(float64(triangles / 2)))
	vertex := func(x, y int) string {
		return fmt.Sprintf("vertex %d %d %.3f\n", x, y, 5*math.Sin(float64(x)/9)*math.Cos(float64(y)/7))
	}
	var text strings.Builder
	for i := range triangles {
		x, y, upper := i/2%side, i/2/side, i%2
		text.WriteString("facet normal 0 0 1\nouter loop\n" + vertex(x, y) + vertex(x+1, y+upper) + vertex(x+1-upper, y+1) + "endloop\nendfacet\n")
	}
	return "solid terrain\n" + text.String() + "endsolid terrain\n"
}

// photograph gives a square JPEG.
func photograph(megapixels int) string {
	side := int(1000 * math.Sqrt(float64(megapixels)))
	picture := image.NewYCbCr(image.Rect(0, 0, side, side), image.YCbCrSubsampleRatio420)
	for i := range picture.Y {
		picture.Y[i] = byte(i%side ^ i/side)
	}
	var file bytes.Buffer
	_ = jpeg.Encode(&file, picture, nil) // a buffer takes every write
	return file.String()
}
