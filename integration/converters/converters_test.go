// Package converters takes real files through the whole product, with the settings of examples/converters and of init.
package converters

import (
	"archive/zip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/integration/inspect"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

const samples = "/usr/share/opencascade/data/"

type fixture struct {
	*harness.Site
	t *testing.T
}

type job struct{ request, revision string }

// start installs the examples as docs/translators.md says.
func start(t *testing.T, needs ...string) fixture {
	inspect.Need(t, needs...)
	t.Parallel()
	site := harness.New(t, harness.Options{})
	root := site.Found("main")
	require.NoError(t, os.CopyFS(root.Dir, os.DirFS(filepath.Join(harness.Repository(), "examples/converters"))))
	root.Set(config.ClientFile, "import=converters", "Service.PollingInterval=0.1")
	root.Start()
	return fixture{site, t}
}

func (f fixture) submit(service, datasetType, name, content string) job {
	item, source := f.TC.AddSource(datasetType, name, content)
	return f.ask(service, item, source, nil)
}

func (f fixture) ask(service string, item tcmock.Item, source tcmock.Dataset, args map[string]string) job {
	provider, service, _ := strings.Cut(service, "/")
	r := f.TC.CreateRequest(tcmock.Request{Provider: provider, Service: service, Primary: []string{source.UID}, Args: args})
	return job{r.UID, item.Revision.UID}
}

// ends gives the cause of a failure.
func (f fixture) ends(j job, state string) string {
	f.t.Helper()
	r := f.AwaitState(j.request, "COMPLETE", "TERMINAL", "NO_TRANS")
	require.Equal(f.t, state, r.State, r.Args["tcdispatch.error"])
	return r.Args["tcdispatch.error"]
}

// result gives the one file of a job's result of that type.
func (f fixture) result(j job, datasetType, relation string) string {
	f.t.Helper()
	f.ends(j, "COMPLETE")
	var files []tcmock.File
	for _, dataset := range f.TC.Related(j.revision, relation) {
		if dataset.Type == datasetType {
			files = append(files, dataset.Files...)
		}
	}
	require.Len(f.t, files, 1)
	return files[0].Content
}

func TestCADToGLTF(t *testing.T) {
	f := start(t, "occt-draw", samples)
	step := inspect.File(t, samples+"step/screw.step")
	screw := f.submit("EXAMPLE/cadtogltf", "MISC", "Schraube [M8] $ü.step", step)
	bearing := f.submit("EXAMPLE/cadtogltf", "MISC", "bearing.IGS", inspect.File(t, samples+"iges/bearing.iges"))
	item := f.TC.AddItem("4711")
	several := f.ask("EXAMPLE/cadtogltf", item, f.TC.AddDataset(item.Revision.UID, tcmock.Dataset{Type: "MISC", Files: []tcmock.File{
		{Name: "a-readme.txt", Content: "Two screws"}, {Name: "left.step", Content: step}, {Name: "right.stp", Content: step},
	}}), nil)
	brokenStep := f.submit("EXAMPLE/cadtogltf", "MISC", "broken.step", step[:len(step)/4])
	brokenIges := f.submit("EXAMPLE/cadtogltf", "MISC", "broken.igs", "not IGES\n")

	model := inspect.GLB(t, f.result(screw, "MISC", "IMAN_Rendering"))
	assert.Greater(t, model.Triangles, 200)
	assert.InDelta(t, 0.042, model.High[1]-model.Low[1], 0.001, "the screw stands upright, 42 mm long")
	assert.Greater(t, inspect.GLB(t, f.result(bearing, "MISC", "IMAN_Rendering")).Triangles, 200)

	f.ends(several, "COMPLETE")
	var names []string
	for _, file := range f.TC.Related(several.revision, "IMAN_Rendering")[0].Files {
		names = append(names, file.Name)
	}
	assert.ElementsMatch(t, []string{"left.glb", "right.glb"}, names)

	assert.Regexp(t, `ERR StepFile : .*Line \d+`, f.ends(brokenStep, "TERMINAL"))
	assert.Empty(t, f.TC.Related(brokenStep.revision, "IMAN_Rendering"))
	assert.Contains(t, f.ends(brokenIges, "TERMINAL"), "Conversion failed: ")
}

func wordFile(t *testing.T, text string) string {
	const schemas = "http://schemas.openxmlformats.org/"
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"[Content_Types].xml": `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`,
		"_rels/.rels": `<Relationships xmlns="` + schemas + `package/2006/relationships">` +
			`<Relationship Id="r" Type="` + schemas + `officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>`,
		"word/document.xml": `<w:document xmlns:w="` + schemas + `wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>` + text + `</w:t></w:r></w:p></w:body></w:document>`,
	} {
		entry, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(entry, content)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.String()
}

func TestOfficeToPDFSeveralAtOnce(t *testing.T) {
	f := start(t, "soffice")
	var jobs []job
	for i := range 2 {
		jobs = append(jobs, f.submit("EXAMPLE/officetopdf", "MSWordX", ".Prüfplan 100%.docx", wordFile(t, fmt.Sprint("Report", i))))
	}
	broken := f.submit("EXAMPLE/officetopdf", "MSWordX", "broken.docx", "\x00\x00noise")
	var ran [2]map[string]int64
	for i, j := range jobs {
		assert.Equal(t, fmt.Sprint("Report", i), strings.Join(strings.Fields(inspect.Pages(t, f.result(j, "PDF", "IMAN_Rendering"))[0]), ""))
		r := f.TC.Request(j.request)
		ran[i] = map[string]int64{}
		for k, state := range r.History {
			ran[i][state] = r.Dates[k].UnixNano()
		}
	}
	assert.Less(t, max(ran[0]["TRANSLATING"], ran[1]["TRANSLATING"]), min(ran[0]["LOADING"], ran[1]["LOADING"]), "the runs overlapped")
	assert.Contains(t, f.ends(broken, "TERMINAL"), "not an Office document")
}

func TestTextToStampedPDFA(t *testing.T) {
	f := start(t, "gs")
	pdf := f.result(f.submit("TCDISPATCH/texttopdf", "Text", "plan.txt", "Torque\fInspection"), "PDF", "IMAN_Rendering")

	item := f.TC.AddItem("4711")
	f.TC.Release(item.Revision.UID, "TCM Released")
	source := f.TC.AddDataset(item.Revision.UID, tcmock.Dataset{Type: "PDF", Files: []tcmock.File{{Name: "plan.pdf", Content: pdf}}})
	forged := map[string]string{"release_status_list": "Forged"}
	stamped := f.result(f.ask("TCDISPATCH/pdfstamp", item, source, forged), "PDF", "IMAN_manifestation")

	plain := f.submit("EXAMPLE/pdftopdfa", "PDF", "plan.pdf", pdf)
	broken := f.submit("EXAMPLE/pdftopdfa", "PDF", "broken.pdf", stamped[:len(stamped)/2])
	font := strings.Index(pdf, "/Length1") + 200
	brokenFont := f.submit("EXAMPLE/pdftopdfa", "PDF", "font.pdf", pdf[:font]+strings.Repeat("X", 100)+pdf[font+100:])
	archived := f.result(f.submit("EXAMPLE/pdftopdfa", "PDF", "100%d.pdf", stamped), "PDF", "IMAN_manifestation")
	assert.Regexp(t, `pdfaid:part='2' pdfaid:conformance='B'`, archived)
	assert.Regexp(t, `/OutputIntents[^\]]*/GTS_PDFA1`, archived)
	assert.Equal(t, "4711/A | TCM Released Torque 4711/A | TCM Released Inspection",
		strings.Join(strings.Fields(strings.Join(inspect.Pages(t, archived), " ")), " "))
	assert.Contains(t, inspect.Pages(t, f.result(plain, "PDF", "IMAN_manifestation"))[0], "Torque")
	f.ends(broken, "TERMINAL")
	assert.Contains(t, f.ends(brokenFont, "TERMINAL"), "font")
}

func TestMeshToPreviewToThumbnail(t *testing.T) {
	f := start(t)
	mesh := f.submit("TCDISPATCH/meshpreview", "MISC", "flat.obj", "v 0 0 0\nv 2 0 0\nv 0 2 0\nf 1 2 3\n")
	assert.InDelta(t, 2, inspect.GLB(t, f.result(mesh, "MISC", "IMAN_Rendering")).Area, 0)
	item, source := f.TC.AddSource("Image", "flat.png", f.result(mesh, "Image", "IMAN_Rendering"))
	small := f.result(f.ask("TCDISPATCH/thumbnail", item, source, map[string]string{"size": "32"}), "Image", "IMAN_Rendering")
	assert.Equal(t, "IHDR\x00\x00\x00\x20\x00\x00\x00\x20", small[12:24])
}

func TestStampLeavesAPreviewBesideThePDF(t *testing.T) {
	f := start(t)
	pdf := f.result(f.submit("TCDISPATCH/texttopdf", "Text", "plan.txt", "Torque"), "PDF", "IMAN_Rendering")
	item := f.TC.AddItem("4712")
	source := f.TC.AddDataset(item.Revision.UID, tcmock.Dataset{Type: "PDF", Files: []tcmock.File{
		{Name: "preview.png", Reference: "PDF_Reference", Content: "no PDF"}, {Name: "plan.pdf", Content: pdf},
	}})
	stamped := f.result(f.ask("TCDISPATCH/pdfstamp", item, source, nil), "PDF", "IMAN_manifestation")
	assert.Contains(t, inspect.Pages(t, stamped)[0], "4712/A")
}
