package meshpreview

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// objReader reads Wavefront OBJ: faces, lines, points and colours. Normals and textures are left out.
type objReader struct {
	mesh
	materials map[string]*part
	current   *part
	libraries map[string]bool
	corners   []uint32 // of the element being read
}

func readOBJ(file *os.File, log *slog.Logger) (*mesh, error) {
	r := &objReader{materials: map[string]*part{}, libraries: map[string]bool{}}
	r.useMaterial("")
	if err := eachStatement(file, r.statement); err != nil {
		return nil, err
	}
	if r.elements == 0 { // a point cloud
		for index := range r.positions {
			r.current.points = append(r.current.points, uint32(index))
		}
	}
	for name := range r.libraries {
		if err := r.readLibrary(filepath.Dir(file.Name()), name); err != nil {
			log.Warn("a material library cannot be read, so its colours are left out", "name", name, "error", err)
		}
	}
	if r.colours != nil { // glTF multiplies the two
		for _, part := range r.parts {
			part.colour = white
		}
	}
	return &r.mesh, nil
}

func (r *objReader) statement(keyword string, values []string) error {
	switch keyword {
	case "v":
		return r.vertex(values)
	case "f", "l", "p":
		return r.element(keyword, values)
	case "usemtl":
		r.useMaterial(strings.Join(values, " "))
	case "mtllib":
		// The file may lie in any folder on its author's machine; here it can only be beside the mesh.
		r.libraries[path.Base(strings.ReplaceAll(strings.Join(values, " "), `\`, "/"))] = true
	case "curv", "surf":
		return errors.New("free-form curves and surfaces are not supported: export the model as polygons")
	}
	return nil
}

func (r *objReader) useMaterial(name string) {
	if r.materials[name] == nil {
		r.materials[name] = r.addPart(name)
	}
	r.current = r.materials[name]
}

func (r *objReader) vertex(values []string) error {
	position, err := parseTriple(values)
	if err != nil {
		return err
	}
	if len(values) >= 6 {
		colour, err := parseColour(values[3:])
		if err != nil {
			return err
		}
		if r.colours == nil {
			r.colours = slices.Repeat([]triple{steel}, len(r.positions))
		}
		r.colours = append(r.colours, colour)
	} else if r.colours != nil {
		r.colours = append(r.colours, steel)
	}
	return r.addVertex(position)
}

func (r *objReader) element(keyword string, values []string) (err error) {
	r.corners = r.corners[:0]
	for _, value := range values {
		text, _, _ := strings.Cut(value, "/")
		number, err := strconv.Atoi(text)
		if number < 0 { // counted back from the latest
			number += len(r.positions) + 1
		}
		if err != nil || number < 1 || number > len(r.positions) {
			return fmt.Errorf("there is no vertex %.40q: %d are defined so far, counted from 1", text, len(r.positions))
		}
		r.corners = append(r.corners, uint32(number-1))
	}
	part, corners := r.current, len(r.corners)
	switch keyword {
	case "f":
		if corners < 3 {
			return fmt.Errorf("a face has %d vertices, and needs at least 3", corners)
		}
		if part.triangles, err = appendPolygon(part.triangles, r.positions, r.corners); err != nil {
			return err
		}
		return r.count(corners - 2)
	case "l":
		if corners < 2 {
			return fmt.Errorf("a line has %d vertices, and needs at least 2", corners)
		}
		for i := range corners - 1 {
			part.lines = append(part.lines, r.corners[i:i+2]...)
		}
		return r.count(corners - 1)
	}
	part.points = append(part.points, r.corners...)
	return r.count(corners)
}

// readLibrary takes each material's diffuse colour from an MTL file.
func (r *objReader) readLibrary(dir, name string) error {
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return err
	}
	defer file.Close()
	var material *part
	return eachStatement(file, func(keyword string, values []string) error {
		switch {
		case keyword == "newmtl":
			material = r.materials[strings.Join(values, " ")]
		case keyword == "kd" && material != nil:
			colour, err := parseColour(values)
			if err != nil {
				return err
			}
			material.colour = colour
		}
		return nil
	})
}
