package meshpreview

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
)

// A binary STL has 80 free bytes and a count, then for each facet a normal, three corners and two spare bytes.
const (
	stlHeaderSize = 84
	stlFacetSize  = 50
)

// stlReader joins the corners that STL repeats for each facet.
type stlReader struct {
	mesh
	solid   *part
	indexes map[triple]uint32
}

func readSTL(file *os.File) (*mesh, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	r := &stlReader{indexes: map[triple]uint32{}}
	r.solid = r.addPart("")
	content := bufio.NewReader(file)
	start, _ := content.Peek(stlHeaderSize)
	// Many binary files start with "solid" too. Their count ends in a zero byte, which text has only in UTF-16.
	utf16 := bytes.HasPrefix(start, []byte{0xff, 0xfe}) || bytes.HasPrefix(start, []byte{0xfe, 0xff})
	if len(start) < stlHeaderSize || utf16 {
		return &r.mesh, r.readText(content)
	}
	facets := int64(binary.LittleEndian.Uint32(start[80:]))
	room := (info.Size() - stlHeaderSize) / stlFacetSize
	switch {
	case facets != room && bytes.IndexByte(start, 0) < 0:
		return &r.mesh, r.readText(content)
	case facets > room:
		return nil, fmt.Errorf("the file is cut short, or is not STL: its header promises %d facets, and it holds %d", facets, room)
	case facets < room:
		return nil, fmt.Errorf("the file is damaged, or is not STL: its header counts %d facets, and it holds %d", facets, room)
	case facets > maxElements:
		return nil, errTooLarge
	}
	if _, err := content.Discard(stlHeaderSize); err != nil {
		return nil, err
	}
	return &r.mesh, r.readBinary(content, facets)
}

func (r *stlReader) readBinary(content io.Reader, facets int64) error {
	facet := make([]byte, stlFacetSize)
	for number := range facets {
		if _, err := io.ReadFull(content, facet); err != nil {
			return err
		}
		for offset := 12; offset < 48; offset += 12 {
			var corner triple
			for axis := range corner {
				corner[axis] = math.Float32frombits(binary.LittleEndian.Uint32(facet[offset+4*axis:]))
			}
			if err := r.addCorner(corner); err != nil {
				return fmt.Errorf("facet %d: %w", number+1, err)
			}
		}
	}
	return nil
}

func (r *stlReader) readText(content io.Reader) error {
	var corners int // of the facet being read
	var open bool
	err := eachStatement(content, func(keyword string, values []string) error {
		switch keyword {
		case "solid", "facet":
			open = true
		case "endsolid", "end":
			open = false
		case "vertex":
			corner, err := parseTriple(values)
			if corners++; err != nil {
				return err
			} else if corners > 3 {
				return errors.New("a facet has more than 3 vertices")
			}
			return r.addCorner(corner)
		case "endloop":
			if corners != 3 {
				return fmt.Errorf("a facet has %d vertices, not 3", corners)
			}
			corners = 0
			return r.count(1)
		case "outer", "endfacet", "color", "\x1a":
		default:
			return fmt.Errorf("%.40q is not a keyword of STL", keyword)
		}
		return nil
	})
	if err == nil && (open || corners > 0) {
		return errors.New("the file is cut short: endsolid is missing")
	}
	return err
}

func (r *stlReader) addCorner(corner triple) error {
	index, known := r.indexes[corner]
	if !known {
		index = uint32(len(r.positions))
		r.indexes[corner] = index
		// CAD programs write STL with Z up.
		if err := r.addVertex(triple{corner[0], corner[2], -corner[1]}); err != nil {
			return err
		}
	}
	r.solid.triangles = append(r.solid.triangles, index)
	return nil
}
