package meshpreview

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLine = 1 << 20

var errLongLine = errors.New("the line is longer than 1 MiB")

// eachStatement calls do for each line of a text format, less its comment, and adds the line's number to an error.
// A line that ends in a backslash standing alone goes on in the next.
func eachStatement(file io.Reader, do func(keyword string, values []string) error) error {
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(scanLines)
	var words []string
	number := 1
	for ; lines.Scan(); number++ {
		for word := range strings.FieldsSeq(lines.Text()) {
			if word[0] == '#' {
				break
			}
			words = append(words, word)
		}
		last := len(words) - 1
		switch {
		case last < 0:
		case last > maxLine:
			return fmt.Errorf("line %d: %w", number, errLongLine)
		case words[last] == `\`:
			words = words[:last]
		default:
			if err := do(strings.ToLower(words[0]), words[1:]); err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
			words = words[:0]
		}
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return fmt.Errorf("line %d: %w", number, errLongLine)
	case lines.Err() == nil && len(words) > 0:
		return errors.New("the file is cut short: its last line ends in a backslash")
	}
	return lines.Err()
}

// scanLines is bufio.ScanLines, but a carriage return alone ends a line too.
func scanLines(data []byte, atEOF bool) (int, []byte, error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func parseTriple(values []string) (result triple, err error) {
	if len(values) < len(result) {
		return result, fmt.Errorf("%d numbers where 3 are needed", len(values))
	}
	for i := range result {
		number, err := strconv.ParseFloat(values[i], 32)
		if err != nil {
			return result, fmt.Errorf("%.40q is not a number, or is too large", values[i])
		}
		result[i] = float32(number)
	}
	return result, nil
}

func parseColour(values []string) (triple, error) {
	colour, err := parseTriple(values)
	// Some programs write 0 to 255.
	bytewise := max(colour[0], colour[1], colour[2]) >= 2
	for i, channel := range colour {
		if bytewise {
			channel /= 255
		}
		if colour[i] = 0; channel > 0 { // false for NaN
			colour[i] = min(channel, 1)
		}
	}
	return colour, err
}
