package meshpreview

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"io"
	"math"
)

// Constants of glTF 2.0.
const (
	modePoints, modeLines, modeTriangles = 0, 1, 4
	typeUnsignedInt, typeFloat           = 5125, 5126
	targetVertices, targetIndexes        = 34962, 34963
)

// gltf is a scene of one node with one mesh. It has no normals, so viewers shade each face flat.
type gltf struct {
	Asset       json.RawMessage `json:"asset"`
	Scene       int             `json:"scene"`
	Scenes      json.RawMessage `json:"scenes"`
	Nodes       json.RawMessage `json:"nodes"`
	Materials   []material      `json:"materials"`
	Accessors   []accessor      `json:"accessors"`
	BufferViews []bufferView    `json:"bufferViews"`
	Meshes      [1]struct {
		Primitives []primitive `json:"primitives"`
	} `json:"meshes"`
	Buffers [1]struct {
		ByteLength int `json:"byteLength"`
	} `json:"buffers"`

	data []byte
}

type primitive struct {
	Attributes map[string]int `json:"attributes"`
	Indices    int            `json:"indices"`
	Material   int            `json:"material"`
	Mode       int            `json:"mode"`
}

type material struct {
	Name        string `json:"name,omitempty"`
	DoubleSided bool   `json:"doubleSided"`
	Surface     struct {
		Colour    [4]float32 `json:"baseColorFactor"`
		Metallic  float32    `json:"metallicFactor"`
		Roughness float32    `json:"roughnessFactor"`
	} `json:"pbrMetallicRoughness"`
}

type accessor struct {
	BufferView    int       `json:"bufferView"`
	ComponentType int       `json:"componentType"`
	Count         int       `json:"count"`
	Type          string    `json:"type"`
	Min           []float64 `json:"min,omitempty"`
	Max           []float64 `json:"max,omitempty"`
}

type bufferView struct {
	Buffer     int `json:"buffer"`
	ByteOffset int `json:"byteOffset"`
	ByteLength int `json:"byteLength"`
	Target     int `json:"target"`
}

func writeGLB(w io.Writer, model *mesh) error {
	g := gltf{
		Asset:  json.RawMessage(`{"version":"2.0","generator":"tcdispatch meshpreview"}`),
		Scenes: json.RawMessage(`[{"nodes":[0]}]`),
		Nodes:  json.RawMessage(`[{"mesh":0}]`),
		data:   make([]byte, 0, 12*(len(model.positions)+len(model.colours)+model.elements)),
	}
	attributes := map[string]int{"POSITION": g.addTriples(model.positions)}
	if model.colours != nil {
		colours := make([]triple, len(model.colours))
		for i, colour := range model.colours {
			colours[i] = linear(colour)
		}
		attributes["COLOR_0"] = g.addTriples(colours)
	}
	for _, part := range model.parts {
		g.addPart(part, attributes)
	}
	g.Buffers[0].ByteLength = len(g.data)
	text, err := json.Marshal(g)
	if err != nil {
		return err
	}
	text = append(text, "   "[:-len(text)&3]...)

	out := bufio.NewWriter(w) // keeps the first error for Flush
	word := func(n int) { _, _ = out.Write(binary.LittleEndian.AppendUint32(nil, uint32(n))) }
	chunk := func(kind string, content []byte) {
		word(len(content))
		_, _ = out.WriteString(kind)
		_, _ = out.Write(content)
	}
	_, _ = out.WriteString("glTF")
	word(2)
	word(12 + 8 + len(text) + 8 + len(g.data))
	chunk("JSON", text)
	chunk("BIN\x00", g.data)
	return out.Flush()
}

func (g *gltf) addPart(part *part, attributes map[string]int) {
	primitives := &g.Meshes[0].Primitives
	before := len(*primitives)
	for mode, indexes := range [][]uint32{modePoints: part.points, modeLines: part.lines, modeTriangles: part.triangles} {
		if len(indexes) > 0 {
			*primitives = append(*primitives, primitive{attributes, g.addIndexes(indexes), len(g.Materials), mode})
		}
	}
	if len(*primitives) > before {
		m, colour := material{Name: part.name, DoubleSided: true}, linear(part.colour)
		m.Surface.Colour, m.Surface.Roughness = [4]float32{colour[0], colour[1], colour[2], 1}, 0.6
		g.Materials = append(g.Materials, m)
	}
}

func (g *gltf) addTriples(triples []triple) int {
	start, bounds := len(g.data), emptyBox()
	for _, t := range triples {
		bounds.extend(t.vector())
		for _, value := range t {
			g.data = binary.LittleEndian.AppendUint32(g.data, math.Float32bits(value))
		}
	}
	return g.addAccessor(start, targetVertices,
		accessor{ComponentType: typeFloat, Count: len(triples), Type: "VEC3", Min: bounds.low[:], Max: bounds.high[:]})
}

func (g *gltf) addIndexes(indexes []uint32) int {
	start := len(g.data)
	for _, index := range indexes {
		g.data = binary.LittleEndian.AppendUint32(g.data, index)
	}
	return g.addAccessor(start, targetIndexes, accessor{ComponentType: typeUnsignedInt, Count: len(indexes), Type: "SCALAR"})
}

// addAccessor describes the data from start on.
func (g *gltf) addAccessor(start, target int, a accessor) int {
	a.BufferView = len(g.BufferViews)
	g.BufferViews = append(g.BufferViews, bufferView{ByteOffset: start, ByteLength: len(g.data) - start, Target: target})
	g.Accessors = append(g.Accessors, a)
	return len(g.Accessors) - 1
}

// linear turns a colour as screens show it into the amounts of light that glTF stores.
func linear(colour triple) triple {
	for i, channel := range colour {
		colour[i] = float32(math.Pow(float64(channel), 2.2))
	}
	return colour
}
