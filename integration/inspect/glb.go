package inspect

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// Model is what a binary glTF file draws.
type Model struct {
	Triangles, Lines, Points int
	// Area is the triangles', and Low and High bound all the vertices. Neither heeds the nodes' transforms.
	Area      float64
	Low, High [3]float64
	Colours   [][4]float64
}

type glb struct {
	Asset     struct{ Version string }
	Buffers   []struct{ ByteLength int }
	Materials []struct {
		PBRMetallicRoughness struct{ BaseColorFactor [4]float64 }
	}
	BufferViews []struct{ ByteOffset, ByteLength int }
	Accessors   []struct {
		BufferView, ByteOffset, ComponentType, Count int
		Min, Max                                     [3]float64
	}
	Meshes []struct {
		Primitives []struct {
			Attributes    map[string]int
			Indices, Mode int
		}
	}
	data []byte
}

// GLB reads a binary glTF 2.0 file of packed, indexed primitives. It fails the test unless the chunks, views, indexes
// and stated bounds agree with the data.
func GLB(t testing.TB, content string) Model {
	t.Helper()
	g := readGLB(t, []byte(content))
	far := math.Inf(1)
	model := Model{Low: [3]float64{far, far, far}, High: [3]float64{-far, -far, -far}}
	for _, material := range g.Materials {
		model.Colours = append(model.Colours, material.PBRMetallicRoughness.BaseColorFactor)
	}
	require.NotEmpty(t, g.Meshes)
	for _, mesh := range g.Meshes {
		require.NotEmpty(t, mesh.Primitives)
		for _, p := range mesh.Primitives {
			stated := g.Accessors[p.Attributes["POSITION"]]
			for _, attribute := range p.Attributes {
				require.Equal(t, stated.Count, g.Accessors[attribute].Count)
			}
			positions, indexes := g.numbers(t, p.Attributes["POSITION"], 3), g.numbers(t, p.Indices, 1)
			for axis := range 3 {
				low, high := far, -far
				for i := axis; i < len(positions); i += 3 {
					low, high = min(low, positions[i]), max(high, positions[i])
				}
				require.InDeltaSlice(t, []float64{low, high}, []float64{stated.Min[axis], stated.Max[axis]}, 1e-6*max(-low, high))
				model.Low[axis], model.High[axis] = min(model.Low[axis], low), max(model.High[axis], high)
			}
			corners := make([][3]float64, len(indexes))
			for i, index := range indexes {
				corners[i] = [3]float64(positions[3*int(index):]) // panics at an index out of range
			}
			model.add(t, p.Mode, corners)
		}
	}
	return model
}

func readGLB(t testing.TB, file []byte) (g glb) {
	word := func(offset int) int { return int(binary.LittleEndian.Uint32(file[offset:])) }
	require.Greater(t, len(file), 28)
	require.Equal(t, "glTF\x02\x00\x00\x00", string(file[:8]))
	require.Equal(t, len(file), word(8))
	require.Equal(t, "JSON", string(file[16:20]))
	second := 20 + word(12)
	require.Zero(t, second%4+len(file)%4, "chunks are aligned")
	require.NoError(t, json.Unmarshal(file[20:second], &g))
	require.Equal(t, "2.0", g.Asset.Version)
	require.Equal(t, "BIN\x00", string(file[second+4:second+8]))
	g.data = file[second+8:]
	require.Len(t, g.data, word(second))
	require.InDelta(t, len(g.data), g.Buffers[0].ByteLength, 3)
	return g
}

func (g *glb) numbers(t testing.TB, accessor, width int) []float64 {
	a := g.Accessors[accessor]
	view := g.BufferViews[a.BufferView]
	data := g.data[view.ByteOffset:][a.ByteOffset:view.ByteLength]
	require.Positive(t, a.Count)
	numbers := make([]float64, a.Count*width)
	for i := range numbers {
		switch a.ComponentType {
		case 5123:
			numbers[i] = float64(binary.LittleEndian.Uint16(data[2*i:]))
		case 5125:
			numbers[i] = float64(binary.LittleEndian.Uint32(data[4*i:]))
		case 5126:
			numbers[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
		default:
			t.Fatalf("component type %d", a.ComponentType)
		}
	}
	return numbers
}

func (m *Model) add(t testing.TB, mode int, corners [][3]float64) {
	switch mode {
	case 0:
		m.Points += len(corners)
	case 1:
		require.Zero(t, len(corners)%2)
		m.Lines += len(corners) / 2
	default:
		require.Equal(t, 4, mode)
		require.Zero(t, len(corners)%3)
		m.Triangles += len(corners) / 3
		for i := 0; i < len(corners); i += 3 {
			a, b, c := corners[i], corners[i+1], corners[i+2]
			cross := func(u, v int) float64 { return (b[u]-a[u])*(c[v]-a[v]) - (b[v]-a[v])*(c[u]-a[u]) }
			m.Area += math.Hypot(math.Hypot(cross(0, 1), cross(1, 2)), cross(2, 0)) / 2
		}
	}
}
