package tcmock

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Member names are matched exactly, so a misspelt one reads as missing, which Teamcenter tolerates.

// header is the part of the envelope that comes with every call.
type header struct {
	State struct {
		Stateless     flag   `json:"stateless"`
		UnloadObjects *flag  `json:"unloadObjects"`
		RefreshPOM    flag   `json:"refreshPOM"`
		Bypass        *flag  `json:"bypassFlag"`
		FromHeader    flag   `json:"enableServerStateHeaders"`
		Volume        string `json:"volume"`
		ServerID      string `json:"reqServerID"`
	} `json:"state"`
	Policy jsontext.Value `json:"policy"`
}

// unloads tells whether the tcserver drops its loaded objects before the call.
func (h *header) unloads() bool {
	if h.State.UnloadObjects != nil {
		return bool(*h.State.UnloadObjects || h.State.RefreshPOM)
	}
	return bool(h.State.Stateless || h.State.RefreshPOM)
}

// flag is a boolean of the header, whose values are text in the XML protocol and may be so here.
type flag bool

func (f *flag) UnmarshalJSON(text []byte) error {
	*f = string(text) == "true" || string(text) == `"true"` || string(text) == `"1"`
	return nil
}

// list is an array, for which "" may stand.
type list[T any] []T

func (l *list[T]) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '"' {
		return json.UnmarshalDecode(d, (*[]T)(l))
	}
	token, err := d.ReadToken()
	if err == nil && token.String() != "" {
		return errors.New("expected an array, not a string")
	}
	return err
}

// ref is the uid of a reference, which may be given as an object or as a bare string. It is blank for null.
type ref string

func (r *ref) UnmarshalJSONFrom(d *jsontext.Decoder) (err error) {
	var full struct {
		UID string `json:"uid"`
	}
	if d.PeekKind() == '"' {
		err = json.UnmarshalDecode(d, &full.UID)
	} else {
		err = json.UnmarshalDecode(d, &full)
	}
	if full.UID != nullUID {
		*r = ref(full.UID)
	}
	return err
}

func uidsOf(refs []ref) []string {
	uids := make([]string, len(refs))
	for i, r := range refs {
		uids[i] = string(r)
	}
	return uids
}

const (
	dateLayout     = "2006-01-02T15:04:05-07:00"
	scheduleLayout = "01/02/2006 15:04"
)

// parseTime reads text by the first layout that fits, in the server's time zone. Blank and the null date give 0.
func parseTime(what, text string, layouts ...string) (int64, error) {
	if text == "" || text == "0001-01-01T00:00:00" || text == "0001-01-01T00:00:00+00:00" {
		return 0, nil
	}
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return nanos(t), nil
		}
	}
	return 0, refuse(codeBadParameter, "%s is %q: write it like %s", what, text, time.Now().Format(layouts[0]))
}

// nanos and timeOf keep the zero time and 0 for each other. Times that nanoseconds cannot hold are clamped.
func nanos(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return int64(t.Sub(time.Unix(0, 0)))
}

func timeOf(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos)
}
