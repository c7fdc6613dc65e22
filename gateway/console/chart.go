package console

import (
	"fmt"
	"math"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/console/record"
)

// chart is stacked columns on a grid that is steps wide and 100 high.
type chart struct {
	Title, Unit string
	Bands       []band
	Columns     []column
	// Top and Middle label the grid, and From is when it begins.
	Top, Middle, From string
}

// band is one layer of the columns. Its class has a colour in the style sheet.
type band struct{ Name, Class string }

type column struct {
	// Text is the column in words.
	Text   string
	Blocks []block
	// Unknown means that the client was not running.
	Unknown bool
}

type block struct {
	Class     string
	Y, Height string
}

// chart draws the trend. values gives a step's value for each band, or nil if they are not known.
func (o overview) chart(title, unit string, format func(float64) string, bands []band, values func(record.Point) []float64) chart {
	highest := 0.0
	for _, p := range o.Trend {
		sum := 0.0
		for _, value := range values(p) {
			sum += value
		}
		highest = max(highest, sum)
	}
	top := roundUp(highest)
	c := chart{Title: title, Unit: unit, Bands: bands, Top: format(top), Middle: format(top / 2), From: o.Trend[0].Start.Format("15:04")}
	for _, p := range o.Trend {
		var words []string
		col, y := column{Unknown: values(p) == nil}, 100.0
		for i, value := range values(p) {
			if value > 0 {
				height := max(100*value/top, 1) // one failure among thousands must show
				y -= height
				col.Blocks = append(col.Blocks, block{bands[i].Class, fmt.Sprintf("%.1f", y), fmt.Sprintf("%.1f", height)})
				words = append(words, bands[i].Name+" "+format(value))
			}
		}
		col.Text = p.Start.Format("15:04:05") + "  " + strings.Join(words, ", ")
		if col.Unknown {
			col.Text += "not measured: this client was not running"
		}
		c.Columns = append(c.Columns, col)
	}
	return c
}

// roundUp gives a top whose half is a round number too.
func roundUp(value float64) float64 {
	value = max(value, 2)
	unit := math.Pow(10, math.Floor(math.Log10(value)))
	for _, times := range []float64{1, 2, 4, 6, 8} {
		if value <= times*unit {
			return times * unit
		}
	}
	return 10 * unit
}
