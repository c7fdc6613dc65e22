package meshpreview

import (
	"context"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/tcdispatch/tcdispatch/indirect/internal/picture"
)

// The picture is drawn this many times too large and then shrunk, which smooths its edges.
const oversampling = 3

// canvas draws a mesh in parallel projection, with a depth buffer. X runs right, Y down and Z towards the viewer, in pixels.
type canvas struct {
	*image.RGBA
	size     int
	depths   []float32
	model    *mesh
	vertices []triple // the model's positions, projected
}

// render shows the mesh from the front, right and above, on a transparent square.
func render(ctx context.Context, model *mesh, size int) (image.Image, error) {
	c := canvas{size: size * oversampling, model: model}
	c.RGBA = image.NewRGBA(image.Rect(0, 0, c.size, c.size))
	c.depths = slices.Repeat([]float32{float32(math.Inf(-1))}, c.size*c.size)
	c.project()
	for _, part := range model.parts {
		for corners := range slices.Chunk(part.triangles, 3) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			c.triangle(part, corners)
		}
		for ends := range slices.Chunk(part.lines, 2) {
			c.line(part, ends)
		}
		for _, index := range part.points {
			c.dot(c.vertices[index].vector(), oversampling, c.colour(part, index))
		}
	}
	return picture.Shrink(c.RGBA, size), nil
}

// project turns the mesh towards the viewer, and fits what is drawn of it to the canvas.
func (c *canvas) project() {
	towards := vector{0.8, 0.65, 1}.unit()
	right := vector{0, 1, 0}.cross(towards).unit()
	down := right.cross(towards)
	view := func(position triple) vector {
		v := position.vector()
		return vector{v.dot(right), v.dot(down), v.dot(towards)}
	}
	bounds := emptyBox()
	for _, part := range c.model.parts {
		for _, indexes := range [][]uint32{part.triangles, part.lines, part.points} {
			for _, index := range indexes {
				bounds.extend(view(c.model.positions[index]))
			}
		}
	}
	centre, extent := bounds.low.plus(bounds.high).times(0.5), bounds.high.minus(bounds.low)
	scale := 0.9 * float64(c.size) / max(extent[0], extent[1], math.SmallestNonzeroFloat32)
	middle := float64(c.size) / 2
	c.vertices = make([]triple, len(c.model.positions))
	for i, position := range c.model.positions {
		v := view(position).minus(centre).times(scale)
		c.vertices[i] = triple{float32(v[0] + middle), float32(v[1] + middle), float32(v[2])}
	}
}

func (c *canvas) colour(part *part, index uint32) vector {
	if c.model.colours != nil {
		return c.model.colours[index].vector()
	}
	return part.colour.vector()
}

func (c *canvas) triangle(part *part, corners []uint32) {
	p, q, r := c.vertices[corners[0]].vector(), c.vertices[corners[1]].vector(), c.vertices[corners[2]].vector()
	normal := q.minus(p).cross(r.minus(p))
	area := normal[2] // doubled, and negative for a face that is seen from its other side
	if area == 0 {
		return
	}
	lamp := vector{-0.2, -0.6, 0.775}
	light := 0.3 + 0.65*max(0, normal.times(area).unit().dot(lamp))
	cp, cq, cr := c.colour(part, corners[0]), c.colour(part, corners[1]), c.colour(part, corners[2])
	for y := math.Ceil(min(p[1], q[1], r[1])); y <= max(p[1], q[1], r[1]); y++ {
		left, right := span(y, p, q, r)
		for x := math.Floor(left); x <= right+1; x++ {
			wp := ((q[0]-x)*(r[1]-y) - (q[1]-y)*(r[0]-x)) / area
			wq := ((r[0]-x)*(p[1]-y) - (r[1]-y)*(p[0]-x)) / area
			if wr := 1 - wp - wq; min(wp, wq, wr) > -1e-9 {
				c.plot(int(x), int(y), wp*p[2]+wq*q[2]+wr*r[2], cp.times(wp).plus(cq.times(wq)).plus(cr.times(wr)).times(light))
			}
		}
	}
}

// span gives where a triangle crosses the row y. CAD meshes are full of long slivers, whose bounding boxes are nearly empty.
func span(y float64, p, q, r vector) (left, right float64) {
	left, right = math.Inf(1), math.Inf(-1)
	for _, edge := range [...][2]vector{{p, q}, {q, r}, {r, p}} {
		from, to := edge[0], edge[1]
		if share := (y - from[1]) / (to[1] - from[1]); share >= 0 && share <= 1 {
			x := from[0] + share*(to[0]-from[0])
			left, right = min(left, x), max(right, x)
		}
	}
	return left, right
}

func (c *canvas) line(part *part, ends []uint32) {
	from := c.vertices[ends[0]].vector()
	way := c.vertices[ends[1]].vector().minus(from)
	steps := math.Ceil(max(math.Abs(way[0]), math.Abs(way[1]), 1))
	for step := 0.0; step <= steps; step++ {
		c.dot(from.plus(way.times(step/steps)), oversampling/2, c.colour(part, ends[0]))
	}
}

// dot draws a dark square, a little in front so that a face does not hide its own edge.
func (c *canvas) dot(at vector, radius int, colour vector) {
	for y := -radius; y <= radius; y++ {
		for x := -radius; x <= radius; x++ {
			c.plot(int(at[0])+x, int(at[1])+y, at[2]+2*oversampling, colour.times(0.5))
		}
	}
}

func (c *canvas) plot(x, y int, depth float64, colour vector) {
	if image.Pt(x, y).In(c.Rect) && float32(depth) > c.depths[y*c.size+x] {
		c.depths[y*c.size+x] = float32(depth)
		c.SetRGBA(x, y, color.RGBA{uint8(255 * colour[0]), uint8(255 * colour[1]), uint8(255 * colour[2]), 255})
	}
}
