package tcmock

import (
	"fmt"
	"strings"
)

// sample is the data of Options.Sample: small files that real programs can open.
func sample() *Seed {
	item := func(id, name, datasetType, file, content string, statuses ...string) SeedItem {
		dataset := Dataset{Name: name, Type: datasetType, Files: []File{{Name: file, Content: content}}}
		return SeedItem{ID: id, Name: name, Revisions: []SeedRevision{{Statuses: statuses, Datasets: []Dataset{dataset}}}}
	}
	return &Seed{Items: []SeedItem{
		item("000100", "Assembly notes", "Text", "notes.txt", "Assembly notes\n\n1. Fit the bracket to the frame.\n2. Tighten the four M6 bolts to 9 Nm.\n"),
		item("000101", "Service manual", "PDF", "manual.pdf", samplePDF("Safety", "Maintenance", "Spare parts"), "TCM Released"),
		item("000102", "Wedge", "MISC", "wedge.stl", sampleSTL()),
	}}
}

// samplePDF has one page for each title.
func samplePDF(titles ...string) string {
	objects := []string{"<< /Type /Catalog /Pages 2 0 R >>", "", "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"}
	var pages []string
	for _, title := range titles {
		text := fmt.Sprintf("BT /F1 24 Tf 72 760 Td (%s) Tj ET", title)
		pages = append(pages, fmt.Sprintf("%d 0 R", len(objects)+1))
		objects = append(objects,
			fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F1 3 0 R >> >> /Contents %d 0 R >>", len(objects)+2),
			fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(text), text))
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Kids [%s] /Count %d >>", strings.Join(pages, " "), len(pages))
	body, table := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(body))
		body += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n", body, table, len(objects)+1, len(body))
}

// sampleSTL is a tetrahedron.
func sampleSTL() string {
	const o, x, y, z = "0 0 0", "10 0 0", "0 10 0", "0 0 10"
	stl := "solid wedge\n"
	for _, f := range [][4]string{{"0 0 -1", o, y, x}, {"0 -1 0", o, x, z}, {"-1 0 0", o, z, y}, {"0.577 0.577 0.577", x, y, z}} {
		stl += fmt.Sprintf("facet normal %s\n outer loop\n  vertex %s\n  vertex %s\n  vertex %s\n endloop\nendfacet\n", f[0], f[1], f[2], f[3])
	}
	return stl + "endsolid wedge\n"
}
