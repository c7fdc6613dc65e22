package meshpreview

import (
	"fmt"
	"math"
)

// A mesh is held in memory, so it may have this many vertices, and this many triangles, lines and points.
const maxElements = 5_000_000

var errTooLarge = fmt.Errorf("the mesh is past the limit of %d million vertices or triangles: export it more coarsely", maxElements/1_000_000)

// triple is a position, or a colour's red, green and blue from 0 to 1 in sRGB.
type triple [3]float32

var (
	steel = triple{0.62, 0.70, 0.80}
	white = triple{1, 1, 1}
)

// mesh has glTF's axes: Y is up.
type mesh struct {
	positions []triple
	colours   []triple // none, or one for each position
	parts     []*part
	elements  int
}

// part is the elements of one material, as indexes into the positions.
type part struct {
	name                     string
	colour                   triple
	triangles, lines, points []uint32
}

func (m *mesh) addPart(name string) *part {
	p := &part{name: name, colour: steel}
	m.parts = append(m.parts, p)
	return p
}

func (m *mesh) addVertex(position triple) error {
	if len(m.positions) == maxElements {
		return errTooLarge
	}
	for _, coordinate := range position {
		if math.IsNaN(float64(coordinate)) || math.IsInf(float64(coordinate), 0) {
			return fmt.Errorf("a vertex has the coordinate %v", coordinate)
		}
	}
	m.positions = append(m.positions, position)
	return nil
}

// count makes room for more elements.
func (m *mesh) count(elements int) error {
	if m.elements += elements; m.elements > maxElements {
		return errTooLarge
	}
	return nil
}

// vector is for arithmetic, which the extremes of a triple would overflow.
type vector [3]float64

func (t triple) vector() vector { return vector{float64(t[0]), float64(t[1]), float64(t[2])} }

func (a vector) plus(b vector) vector   { return vector{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }
func (a vector) minus(b vector) vector  { return vector{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }
func (a vector) times(k float64) vector { return vector{a[0] * k, a[1] * k, a[2] * k} }
func (a vector) dot(b vector) float64   { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }
func (a vector) unit() vector           { return a.times(1 / math.Sqrt(a.dot(a))) }

func (a vector) cross(b vector) vector {
	return vector{a[1]*b[2] - a[2]*b[1], a[2]*b[0] - a[0]*b[2], a[0]*b[1] - a[1]*b[0]}
}

// box is the bounds of the points that it was extended to.
type box struct{ low, high vector }

func emptyBox() box {
	far := vector{math.Inf(1), math.Inf(1), math.Inf(1)}
	return box{far, far.times(-1)}
}

func (b *box) extend(point vector) {
	for axis, value := range point {
		b.low[axis], b.high[axis] = min(b.low[axis], value), max(b.high[axis], value)
	}
}
