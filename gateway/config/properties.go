package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// properties is the keys of one part, from all its files. Asking for a key is what makes it a known one.
type properties struct {
	*loader
	file  string // the main one, where a missing key belongs
	byKey map[string]property
	order []string
	known map[string]bool
	// fail takes what is wrong with a value. It refuses the part unless the keys being read matter to less than that.
	fail func(Problem)
}

func (l *loader) properties(file string) *properties {
	return &properties{loader: l, file: file, byKey: map[string]property{}, known: map[string]bool{}, fail: l.refuse}
}

// failingTo gives the same keys, with faults in their values going to fail.
func (p *properties) failingTo(fail func(Problem)) *properties {
	scoped := *p
	scoped.fail = fail
	return &scoped
}

// parseFile gives a file's keys, and whether it exists.
func (p *properties) parseFile(path string) ([]property, bool) {
	data, err := p.read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false
	}
	if err != nil {
		p.fail(Place{File: path}.Errorf("the file cannot be read: %v", cause(err)))
	}
	return parseProperties(path, data), true
}

// add takes in one file's keys. Within a file the last one wins, as in Java; between files, the first file.
func (p *properties) add(entries []property) {
	for _, entry := range entries {
		earlier, again := p.byKey[entry.key]
		switch {
		case !again:
			p.order = append(p.order, entry.key)
		case earlier.File != entry.File:
			continue
		case earlier.value != entry.value:
			p.report(entry.Warnf("%s is also set on line %d, which is ignored: remove one", clip(entry.key), earlier.Line))
		}
		p.byKey[entry.key] = entry
	}
}

func (p *properties) addFile(path string) bool {
	entries, exists := p.parseFile(path)
	p.add(entries)
	return exists
}

func (p *properties) place(key string) Place {
	if entry, ok := p.byKey[key]; ok {
		return entry.Place
	}
	return Place{File: p.file}
}

// exact gives a value as Java would.
func (p *properties) exact(key string) string {
	p.known[key] = true
	entry := p.byKey[key]
	if entry.fault != nil {
		p.fail(entry.Errorf("%s: %v", key, entry.fault))
		return ""
	}
	return entry.value
}

// text gives one of our own values. None begins with an equals sign or stands in quotes,
// so key==value and key="value" mean what their writers meant.
func (p *properties) text(key string) string {
	text := plain(p.exact(key))
	if strings.Contains(p.byKey[key].typed, " #") {
		p.report(p.place(key).Warnf("%s: by Java's rules the # and what follows are part of the value: put a comment on a line of its own", key))
	}
	return text
}

func plain(value string) string {
	value = strings.TrimSpace(strings.TrimPrefix(value, "="))
	if n := len(value) - 1; n > 0 && value[0] == value[n] && strings.ContainsAny(value[:1], `"'`) {
		return strings.TrimSpace(value[1:n])
	}
	return value
}

// list gives a comma-separated value. A last comma adds nothing.
func (p *properties) list(key string) []string {
	text := strings.TrimRight(p.text(key), ","+blanks)
	if text == "" {
		return nil
	}
	items := strings.Split(text, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

// value gives a key's parsed value, or the fallback if it is empty, missing or wrong.
func value[T any](p *properties, key string, fallback T, parse func(string) (T, error)) T {
	text := p.text(key)
	if text == "" {
		return fallback
	}
	parsed, err := parse(text)
	if err != nil {
		p.fail(p.place(key).Errorf("%s: %v", key, err))
		return fallback
	}
	return parsed
}

// unmangled says whether a key's value can be taken as a path.
func (p *properties) unmangled(key string) bool {
	p.known[key] = true
	err := p.byKey[key].asPath()
	if err != nil {
		p.fail(p.place(key).Errorf("%s: %v", key, err))
	}
	return err == nil
}

func (p *properties) path(key, fallback string) string {
	if !p.unmangled(key) {
		return fallback
	}
	return value(p, key, fallback, p.resolve)
}

// warnUnknown reports the keys that nothing asked for.
func (p *properties) warnUnknown() {
	known := slices.Sorted(maps.Keys(p.known))
	known = known[:min(len(known), maxCompared)] // the services' own keys, of which there may be any number, sort last
	for _, key := range p.order {
		if p.known[key] || p.full() {
			continue
		}
		best, _ := nearest(key, known)
		p.report(p.place(key).Warnf("unknown key %q is ignored; the nearest known key is %s", clip(key), best))
	}
}

func parseBool(text string) (bool, error) {
	if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		return false, fmt.Errorf("%q must be true or false", clip(text))
	}
	return strings.EqualFold(text, "true"), nil
}

func isFalse(text string) bool { return strings.EqualFold(text, "false") }

func between(low, high int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < low || n > high {
			return 0, fmt.Errorf("%q must be a whole number from %d to %d", clip(text), low, high)
		}
		return n, nil
	}
}

const maxDuration = 100 * 365 * 24 * time.Hour

// countOf parses one of Dispatcher's times: a bare number of some unit.
func countOf(unit time.Duration) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(n) || n < 0 || n*float64(unit) > float64(maxDuration) {
			return 0, fmt.Errorf("%q must be a number such as 2 or 0.5, with no unit", clip(text))
		}
		return time.Duration(n * float64(unit)), nil
	}
}

// positive refuses a time that would make a loop spin or a limit strike at once.
func positive(parse func(string) (time.Duration, error)) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		d, err := parse(text)
		if err == nil && d < time.Millisecond {
			err = fmt.Errorf("%q must be above zero, and at least a millisecond", clip(text))
		}
		return d, err
	}
}

// parseDuration parses one of our times, which carry their unit.
func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < time.Millisecond || d > maxDuration {
		return 0, fmt.Errorf("%q must be a time above zero with its unit, such as 90s, 10m or 2h", clip(text))
	}
	return d, nil
}

// parseURL checks a web address. Its error leaves the text out, which may hold a secret.
func parseURL(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return "", errors.New("the value must be a web address that starts with http:// or https://")
	}
	return text, nil
}
