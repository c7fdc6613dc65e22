// Package pdfsplit is a direct translator that splits a PDF into one file a page.
package pdfsplit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/api"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"

	"github.com/tcdispatch/tcdispatch/direct"
	"github.com/tcdispatch/tcdispatch/gateway/datasets"
)

// maxStem leaves room for a suffix in the 128 bytes that Teamcenter allows a name.
const maxStem = 112

const reference = "PDF_Reference"

// Translate stores the pages of each source's PDFs in one PDF dataset named "SOURCE pages", as a rendering. A file is
// a PDF if its name ends in .pdf or its named reference is PDF_Reference. The log names the files that are not.
func Translate(ctx context.Context, job *direct.Job) error {
	var results []direct.Result
	for _, source := range job.Sources {
		source.Files = slices.DeleteFunc(slices.Clone(source.Files), func(f datasets.File) bool {
			other := f.Reference != reference && !strings.EqualFold(filepath.Ext(f.Name), ".pdf")
			if other {
				job.Log.Info("not split, since it is no PDF", "source", source.Name, "file", f.Name)
			}
			return other
		})
		if len(source.Files) == 0 && source.Type != "PDF" {
			continue
		}
		paths, err := job.Download(ctx, source)
		if err != nil {
			return err
		}
		result := direct.Result{Source: source, Name: clip(source.Name) + " pages", Type: "PDF", Relation: "IMAN_Rendering"}
		for i, stem := range stems(paths) {
			pages, err := split(ctx, job, paths[i], stem)
			if err != nil {
				return fmt.Errorf("split %q: %w", source.Files[i].Name, err)
			}
			result.Files = append(result.Files, pages...)
		}
		results = append(results, result)
	}
	return job.Store(ctx, results...)
}

// stems gives what the names of each file's pages start with. No two are the same.
func stems(paths []string) []string {
	files := make([]datasets.File, len(paths))
	for i, path := range paths {
		files[i].Name = clip(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))) + ".pdf"
	}
	stems := make([]string, len(paths))
	for i, d := range datasets.Into("", files, "") {
		stems[i] = strings.TrimSuffix(d.Path, ".pdf")
	}
	return stems
}

func clip(name string) string { return strings.ToValidUTF8(name[:min(len(name), maxStem)], "") }

// split writes the pages one at a time, numbered so that their names sort.
func split(ctx context.Context, job *direct.Job, path, stem string) ([]direct.Upload, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	conf := model.NewStatelessConfiguration()
	conf.Cmd = model.SPLIT
	document, err := api.ReadValidateAndOptimize(ctx, in, conf, nil)
	if errors.Is(err, pdfcpu.ErrWrongPassword) {
		return nil, errors.New("it needs a password")
	} else if err != nil {
		return nil, fmt.Errorf("it is not a PDF that can be read: %w", err)
	}
	if document.PageCount == 0 {
		return nil, errors.New("it has no pages")
	}
	dir, err := os.MkdirTemp(job.WorkDir, "pages-")
	if err != nil {
		return nil, err
	}
	digits := max(3, len(strconv.Itoa(document.PageCount)))
	pages := make([]direct.Upload, document.PageCount)
	for i := range pages {
		job.Progress(float64(i)/float64(len(pages)), fmt.Sprintf("page %d of %d", i+1, len(pages)))
		pages[i] = direct.Upload{Path: filepath.Join(dir, fmt.Sprintf("%s-%0*d.pdf", stem, digits, i+1)), Reference: reference}
		if err := writePage(ctx, document, i+1, pages[i].Path); err != nil {
			return nil, err
		}
	}
	return pages, nil
}

func writePage(ctx context.Context, document *model.Context, number int, path string) error {
	page, err := api.ExtractPage(ctx, document, number)
	if err != nil {
		return err
	}
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, page)
	return errors.Join(err, out.Close())
}
