package meshpreview

import (
	"fmt"
	"slices"
)

// Cutting a concave face into triangles takes time as the square of its corners.
const maxConcaveCorners = 5000

// polygon is a face, seen from the side that its normal points to.
type polygon struct {
	positions []triple
	corners   []uint32
	normal    vector
}

// appendPolygon cuts a face into triangles by clipping ears, and reorders corners as it goes.
func appendPolygon(triangles []uint32, positions []triple, corners []uint32) ([]uint32, error) {
	p := polygon{positions: positions, corners: corners}
	for i := 2; i < len(corners); i++ {
		p.normal = p.normal.plus(p.at(i - 1).minus(p.at(0)).cross(p.at(i).minus(p.at(0))))
	}
	if !p.convex() {
		if len(corners) > maxConcaveCorners {
			return nil, fmt.Errorf("a concave face has more than %d corners: export the model as triangles", maxConcaveCorners)
		}
		// A face that crosses itself may run out of ears. The fan below takes what is left.
		for i, missed := 0, 0; len(p.corners) > 3 && missed < len(p.corners); i = (i + 1) % len(p.corners) {
			if missed++; p.ear(i) {
				triangles = append(triangles, p.index(i-1), p.index(i), p.index(i+1))
				p.corners, missed = slices.Delete(p.corners, i, i+1), 0
			}
		}
	}
	for i := 2; i < len(p.corners); i++ {
		triangles = append(triangles, p.corners[0], p.corners[i-1], p.corners[i])
	}
	return triangles, nil
}

func (p *polygon) index(i int) uint32 { return p.corners[(i+len(p.corners))%len(p.corners)] }
func (p *polygon) at(i int) vector    { return p.positions[p.index(i)].vector() }

// turn is positive if the path from a through b to c bends to the left.
func (p *polygon) turn(a, b, c vector) float64 { return b.minus(a).cross(c.minus(b)).dot(p.normal) }

func (p *polygon) convex() bool {
	for i := range p.corners {
		if p.turn(p.at(i-1), p.at(i), p.at(i+1)) < 0 {
			return false
		}
	}
	return true
}

// ear reports whether corner i can be cut off. The corners of a bridge to a hole stand twice, and are not in their own way.
func (p *polygon) ear(i int) bool {
	a, b, c := p.at(i-1), p.at(i), p.at(i+1)
	if turn := p.turn(a, b, c); turn <= 0 {
		return turn == 0
	}
	return !slices.ContainsFunc(p.corners, func(index uint32) bool {
		point := p.positions[index].vector()
		return p.turn(c, a, point) >= 0 && p.turn(a, b, point) >= 0 && p.turn(b, c, point) >= 0 &&
			point != a && point != b && point != c
	})
}
