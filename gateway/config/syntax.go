package config

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// property is one key of a file in Java's properties syntax.
//
// The parser is our own because its faults need the line and the text as typed, which no library keeps.
type property struct {
	Place
	key, value string
	typed      string // the value before its escapes were applied
	continued  bool
	fault      error // why the value cannot be used
}

const blanks = " \t\f"

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// parseProperties follows java.util.Properties, except that the text is UTF-8 and blanks at the end of a line are dropped.
func parseProperties(file string, data []byte) []property {
	lines := strings.Split(lineEnds.Replace(string(decode(data))), "\n")
	var all []property
	for i := 0; i < len(lines); i++ {
		if line := strings.TrimLeft(lines[i], blanks); line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		p := property{Place: Place{file, i + 1}}
		var whole strings.Builder
		for ; i < len(lines); i++ {
			part, more := trimLine(lines[i])
			whole.WriteString(part)
			if !more {
				break
			}
			p.continued = true
		}
		if whole.Len() > 0 {
			p.split(whole.String())
			all = append(all, p)
		}
	}
	return all
}

// trimLine strips a line's blanks, and the backslash that continues it.
func trimLine(line string) (text string, continues bool) {
	line = strings.TrimLeft(line, blanks)
	text = strings.TrimRight(line, blanks)
	if (len(text)-len(strings.TrimRight(text, `\`)))%2 == 0 {
		return text, false
	}
	before := text[:len(text)-1]
	// To Java a backslash before a last blank always escapes it. After a separator, the blank is a slip.
	if len(text) < len(line) && before == strings.TrimRight(before, ",;="+blanks) {
		return line[:len(text)+1], false
	}
	return before, true
}

func (p *property) split(line string) {
	end := 0
	for end < len(line) && !strings.ContainsRune("=:"+blanks, rune(line[end])) {
		if line[end] == '\\' {
			end++
		}
		end++
	}
	end = min(end, len(line))
	p.typed = strings.TrimLeft(line[end:], blanks)
	if p.typed != "" && (p.typed[0] == '=' || p.typed[0] == ':') {
		p.typed = strings.TrimLeft(p.typed[1:], blanks)
	}
	var keyErr, valueErr error
	p.key, keyErr = unescape(line[:end])
	p.value, valueErr = unescape(p.typed)
	switch {
	case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
		p.fault = errors.New(`the line is not UTF-8 text: save the file as UTF-8, or write such characters as \u00e9`)
	case keyErr != nil:
		p.fault = keyErr
	default:
		p.fault = valueErr
	}
}

func unescape(text string) (string, error) {
	if !strings.Contains(text, `\`) {
		return text, nil
	}
	var units []uint16 // Java's escapes are UTF-16, so two may make one character
	for runes := []rune(text); len(runes) > 0; runes = runes[1:] {
		r := runes[0]
		if r == '\\' && len(runes) > 1 {
			runes = runes[1:]
			r = runes[0]
			if i := strings.IndexRune("tnrf", r); i >= 0 {
				r = rune("\t\n\r\f"[i])
			} else if r == 'u' {
				unit, err := strconv.ParseUint(string(runes[1:min(5, len(runes))]), 16, 16)
				if err != nil || len(runes) < 5 {
					return text, errors.New(`a backslash before u must start an escape such as \u00e9: ` + slashRemedy)
				}
				units, runes = append(units, uint16(unit)), runes[4:]
				continue
			}
		}
		units = utf16.AppendRune(units, r)
	}
	return string(utf16.Decode(units)), nil
}

const slashRemedy = `in a Windows path, write each backslash as / or \\`

// meantEscape matches the escapes that a path can hold on purpose.
var meantEscape = regexp.MustCompile(`\\(u[0-9A-Fa-f]{4}|[\\:= #!])`)

// asPath gives an error if Java's escapes have changed what was typed as a path.
func (p property) asPath() error {
	switch {
	case strings.Contains(meantEscape.ReplaceAllString(p.typed, ""), `\`):
		return fmt.Errorf("Java's rules for backslashes mangle the path %s: %s", clip(p.typed), slashRemedy) //nolint:staticcheck // a proper name
	case p.continued && strings.Contains(p.typed, "="):
		return errors.New("the path ends in a backslash, which by Java's rules joins the next line to it: " + slashRemedy)
	}
	return p.fault
}

// check gives what is wrong with a value whose meaning only a plugin knows.
func (p property) check() error {
	if windowsPath.MatchString(p.typed) || strings.HasSuffix(p.key, "File") || strings.HasSuffix(p.key, "Dir") {
		return p.asPath()
	}
	return p.fault
}
