package console

import (
	"bytes"
	"fmt"
	"html/template"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/plugins/mask"
)

// templates is parsed at the first page, so that no command and no translator's start pays for it.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"number": number, "ago": ago, "stamp": stamp, "class": classOf, "prose": prose, "timeline": timeline,
		"link":    func(taskID string) string { return "/requests/" + url.PathEscape(taskID) },
		"states":  request.States,
		"applies": func(action request.Action, state request.State) bool { return action.Refusal(state) == nil },
	}).ParseFS(files, "templates/*.html"))
})

// page is what a template is given.
type page struct {
	Name string
	// Key goes into each form that changes something. Without one, the visitor is not logged in and sees nothing of the installation.
	Key             string
	Client, Problem string
	// Data is of the type that the named template expects.
	Data any
}

// render writes nothing if it fails.
func (c *Console) render(w http.ResponseWriter, r *http.Request, status int, name string, data any) error {
	p := page{Name: name, Data: data}
	if s, err := readSecret(c.root); err == nil {
		p.Key = s.formKey(r)
	}
	if p.Key != "" {
		p.Client, p.Problem = c.client.Name, mask.Line(c.client.Status().Problem)
	}
	var text bytes.Buffer
	if err := templates().ExecuteTemplate(&text, name+".html", p); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = text.WriteTo(w) // the caller has gone
	return nil
}

// classOf names a phase in the style sheet.
func classOf(state request.State) string {
	switch phase := state.Phase(); phase {
	case "":
		return string(request.Neither)
	case request.InProgress:
		return "progress"
	default:
		return string(phase)
	}
}

// Tone gives the class of a request's explanation: that of its state, unless it is waiting for something.
func (s shown) Tone() string {
	if cause := s.Explanation.Cause; cause.Stalls() && cause != explain.Starting {
		return "warning"
	}
	return classOf(s.State)
}

// prose sets what stands between backquotes as code. All of it stays text.
func prose(text string) template.HTML {
	var out strings.Builder
	for i, piece := range strings.Split(text, "`") {
		if piece = template.HTMLEscapeString(piece); i%2 == 1 {
			piece = "<code>" + piece + "</code>"
		}
		out.WriteString(piece)
	}
	return template.HTML(out.String())
}

// stay is a state of a request's history, and how long it lasted.
type stay struct {
	request.Change
	Lasted string
}

func timeline(history []request.Change) []stay {
	stays := make([]stay, len(history))
	for i, change := range history {
		stays[i].Change = change
		switch {
		case change.State.Final() || change.Time.IsZero():
		case i == len(history)-1:
			stays[i].Lasted = ago(change.Time) + " so far"
		default:
			stays[i].Lasted = brief(history[i+1].Time.Sub(change.Time))
		}
	}
	return stays
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func ago(t time.Time) string { return brief(time.Since(t)) }

func brief(d time.Duration) string {
	switch {
	case d < time.Second:
		return "<1 s"
	case d < 2*time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", d/time.Hour)
	default:
		return fmt.Sprintf("%d days", d/(24*time.Hour))
	}
}

// number groups the thousands.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func figure(value float64) string {
	if value >= 10 {
		return number(int(math.Round(value)))
	}
	return fmt.Sprintf("%.2g", value)
}

func percent(value float64) string { return figure(value) + "%" }

func secondsText(value float64) string { return figure(value) + " s" }
