package requester

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// usualTypes are the dataset types that most sites have, by extension. MISC takes the rest.
var usualTypes = map[string]string{
	".txt": "Text", ".csv": "Text", ".log": "Text", ".md": "Text", ".xml": "Text", ".json": "Text", ".pdf": "PDF", ".zip": "Zip",
	".doc": "MSWord", ".docx": "MSWordX", ".xls": "MSExcel", ".xlsx": "MSExcelX", ".ppt": "MSPowerPoint", ".pptx": "MSPowerPointX",
	".png": "Image", ".jpg": "JPEG", ".gif": "GIF", ".bmp": "Bitmap", ".dxf": "DXF", ".dwg": "DWG", ".jt": "DirectModel",
	".prt": "UGMASTER", ".catpart": "CATPart", ".catproduct": "CATProduct",
}

// newDataset puts a local file in a new dataset, under the first revision of a new item. The dataset's
// type is the first of types that takes the file or, with none given, the usual one for its extension.
func (q Requester) newDataset(ctx context.Context, path string, types []string) (soa.Ref, error) {
	if info, err := os.Stat(path); err != nil {
		return soa.Ref{}, err
	} else if !info.Mode().IsRegular() {
		return soa.Ref{}, fmt.Errorf("%s is not a regular file", path)
	}
	name := filepath.Base(path)
	if !utf8.ValidString(name) {
		return soa.Ref{}, fmt.Errorf("the name %q is not UTF-8, so Teamcenter cannot hold it: rename the file", name)
	}
	datasetType, reference, err := q.typeFor(ctx, name, types)
	if err != nil {
		return soa.Ref{}, err
	}
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	if stem == "" {
		stem = name
	}
	items, err := q.TC.Data.CreateItems(ctx, soa.NoProperties, soa.NewItem{Name: stem})
	if err == nil {
		err = items[0].Err
	}
	if err != nil {
		return soa.Ref{}, fmt.Errorf("create an item: %w", err)
	}
	stored, err := datasets.Store(ctx, q.TC, q.Files, datasets.Set{Results: []datasets.Result{{
		Container: items[0].Revision.Ref, Name: stem, Type: datasetType, Relation: "IMAN_specification",
		Files: []datasets.Upload{{Path: path, Reference: reference}},
	}}})
	if err != nil {
		return soa.Ref{}, err
	}
	return stored[0].Ref, nil
}

func (q Requester) typeFor(ctx context.Context, name string, types []string) (datasetType, reference string, err error) {
	usual, known := usualTypes[strings.ToLower(filepath.Ext(name))]
	candidates := types
	if len(types) == 0 {
		candidates = []string{"MISC"}
	}
	if known && (len(types) == 0 || slices.Contains(types, usual)) {
		candidates = append([]string{usual}, candidates...)
	}
	for _, candidate := range candidates {
		references, err := q.TC.Data.DatasetType(ctx, candidate)
		if err != nil && !errors.Is(err, soa.ErrNotFound) {
			return "", "", err
		}
		for _, r := range references {
			if fits, _ := filepath.Match(strings.ToLower(r.Pattern), strings.ToLower(name)); fits && !r.IsObject {
				return candidate, r.Name, nil
			}
		}
	}
	return "", "", fmt.Errorf("none of the dataset types %s takes a file named %q in this Teamcenter", strings.Join(slices.Compact(candidates), ", "), name)
}
