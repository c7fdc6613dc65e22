// Package history writes and reads the history log: a line for every state change, in the form that sites parse by position.
package history

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// Entry is one line: a request, just after it changed state.
type Entry struct {
	Time      time.Time       `json:"time"`
	TaskID    string          `json:"taskId"`
	State     request.State   `json:"state"`
	Service   request.Service `json:"service"`
	Priority  int             `json:"priority"`
	Owner     string          `json:"owner"`
	Group     string          `json:"group"`
	ProxyUser string          `json:"proxyUser"`
	// Primary and Secondary name the request's objects. If a line's cannot be told apart, Primary has all their columns as one.
	Primary   []string `json:"primary"`
	Secondary []string `json:"secondary"`
	// Changes is every state so far, ending with State.
	Changes []request.Change `json:"changes"`
}

const (
	olderStamp = "2006-01-02 15:04:05,000"
	newerStamp = "2006/01/02-15:04:05.000"
	// maxField cuts a name. Teamcenter's own are shorter.
	maxField = 512
)

// String gives the line, in local time, without its newline.
func (e Entry) String() string { return string(e.appendTo(nil)) }

func (e Entry) appendTo(line []byte) []byte {
	line = e.Time.Local().AppendFormat(line, olderStamp)
	line = appendTime(append(line, " INFO - "...), e.Time)
	line = append(line, " - "...)
	for _, text := range [...]string{
		e.TaskID, string(e.State), e.Service.Provider, e.Service.Name, strconv.Itoa(e.Priority), e.Owner, e.Group, e.ProxyUser,
	} {
		line = append(appendField(line, text), ',')
	}
	line = appendTime(line, e.Time) // inferred: the time of the change
	for _, names := range [...][]string{e.Primary, e.Secondary} {
		line = strconv.AppendInt(append(line, ','), int64(len(names)), 10)
		for _, name := range names {
			line = appendField(append(line, ','), name)
		}
	}
	line = strconv.AppendInt(append(line, ','), int64(len(e.Changes)), 10)
	for _, change := range e.Changes {
		line = appendField(append(line, ','), string(change.State))
		line = appendTime(append(line, ','), change.Time)
	}
	return line
}

func appendTime(line []byte, t time.Time) []byte { return t.Local().AppendFormat(line, time.DateTime) }

// appendField writes _ for whatever a site's parser could take as the end of a line or a column: the form has no quoting.
func appendField(line []byte, text string) []byte {
	end := len(line) + maxField
	for i, r := range text {
		if len(line) >= end {
			break
		}
		separator := r == '-' && line[len(line)-1] == ' ' && strings.HasPrefix(text[i+1:], " ")
		if separator || r == ',' || r == '"' || !unicode.IsGraphic(r) {
			r = '_'
		}
		line = utf8.AppendRune(line, r)
	}
	return line
}

var (
	olderStart = regexp.MustCompile(`^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}) +INFO +- `)
	newerStart = regexp.MustCompile(`^(\d{4}/\d\d/\d\d-\d\d:\d\d:\d\d\.\d{3}) UTC - INFO +- - \S* ?- - - `)

	errNotHistory = errors.New("the line is not in the form of the history log")
)

// Parse reads a line in our form, which is that of Dispatcher's older releases, or in that of its newer ones.
func Parse(line string) (Entry, error) {
	start, layout, zone := olderStart, olderStamp, time.Local
	if strings.IndexByte(line, '/') == len("2006") {
		start, layout, zone = newerStart, newerStamp, time.UTC
	}
	m := start.FindStringSubmatch(line)
	if m == nil {
		return Entry{}, errNotHistory
	}
	stamp, err := time.ParseInLocation(layout, m[1], zone)
	c := columns{rest: strings.Split(strings.TrimRight(line[len(m[0]):], " \r\n"), ","), bad: err != nil}
	e := Entry{
		Time:      stamp,
		TaskID:    c.text(),
		State:     request.StateOf(c.text()),
		Service:   request.Service{Provider: c.text(), Name: c.text()},
		Priority:  c.number(),
		Owner:     c.text(),
		Group:     c.text(),
		ProxyUser: c.text(),
	}
	if _, id, afterTime := strings.Cut(e.TaskID, " - "); afterTime {
		e.TaskID = id
	}
	c.time()
	// The states are found from the end, since Dispatcher may leave the commas in an object's name.
	n := 0
	for 2*n < len(c.rest) && c.rest[len(c.rest)-2*n-1] != strconv.Itoa(n) {
		n++
	}
	if 2*n >= len(c.rest) {
		return Entry{}, errNotHistory
	}
	between := c.rest[:len(c.rest)-2*n-1]
	for c.rest = c.rest[len(between)+1:]; len(c.rest) > 0; {
		e.Changes = append(e.Changes, request.Change{State: request.StateOf(c.text()), Time: c.time()})
	}
	objects := columns{rest: between}
	if e.Primary, e.Secondary = objects.names(), objects.names(); objects.bad || len(objects.rest) > 0 {
		e.Primary, e.Secondary = []string{strings.Join(between, ",")}, nil
		c.bad = c.bad || n == 0 // it was cut short after a count of 0
	}
	if c.bad {
		return Entry{}, errNotHistory
	}
	return e, nil
}

// columns hands out a line's columns, and remembers whether one was missing or malformed.
type columns struct {
	rest []string
	bad  bool
}

func (c *columns) text() (text string) {
	if len(c.rest) == 0 {
		c.bad = true
		return ""
	}
	text, c.rest = c.rest[0], c.rest[1:]
	return text
}

func (c *columns) number() int {
	n, err := strconv.Atoi(c.text())
	c.bad = c.bad || err != nil
	return n
}

func (c *columns) count() int {
	n := c.number()
	if n < 0 || n > len(c.rest) {
		c.bad = true
		return 0
	}
	return n
}

func (c *columns) names() (names []string) {
	for range c.count() {
		names = append(names, c.text())
	}
	return names
}

func (c *columns) time() time.Time {
	t, err := time.ParseInLocation(time.DateTime, c.text(), time.Local)
	c.bad = c.bad || err != nil
	return t
}
