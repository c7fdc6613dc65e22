package console

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/console/record"
	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

const (
	// logTail is how much of a log a page shows.
	logTail = 64 << 10
	// teamcenterWait bounds a page's wait for a request that is not on record.
	teamcenterWait = 5 * time.Second
)

// shown is one request in full.
type shown struct {
	request.Request
	Phase       request.Phase       `json:"phase"`
	Explanation explain.Explanation `json:"explanation"`
	Attempts    []queue.Attempt     `json:"attempts"`
	// Survivor is the task id of the request that does a duplicate's work.
	Survivor string `json:"survivor,omitempty"`

	Log    string `json:"-"`
	LogCut bool   `json:"-"`
}

// object is one that a request names.
type object struct {
	soa.Ref
	Role, Name string
}

// Objects gives the primary objects, then the secondary.
func (s shown) Objects() (objects []object) {
	for i, name := range s.PrimaryNames[:min(len(s.PrimaryNames), len(s.Primary))] {
		objects = append(objects, object{s.Primary[i], "Primary", name})
	}
	for i, name := range s.SecondaryNames[:min(len(s.SecondaryNames), len(s.Secondary))] {
		objects = append(objects, object{s.Secondary[i], "Secondary", name})
	}
	return objects
}

// find gives the request that a path names. One that is too new to be on record is read from Teamcenter, once.
func (c *Console) find(r *http.Request) (record.Detail, error) {
	id := r.PathValue("id")
	if d, ok := c.record.Get(id); ok {
		return d, nil
	}
	if err := c.fetch(r.Context(), []string{id}); err != nil {
		return record.Detail{}, err
	}
	if d, ok := c.record.Get(id); ok {
		return d, nil
	}
	return record.Detail{}, refuse(http.StatusNotFound, "Teamcenter has no request with the task id %q. It may have been deleted.", id)
}

func (c *Console) fetch(ctx context.Context, taskIDs []string) error {
	ctx, cancel := context.WithTimeout(ctx, teamcenterWait)
	defer cancel()
	requests, err := c.store.List(ctx, request.Query{TaskIDs: taskIDs})
	if err != nil {
		return refuse(http.StatusServiceUnavailable, "The request is not on record here, and Teamcenter cannot be asked: %v", err)
	}
	c.record.Take(requests...)
	return nil
}

func (c *Console) show(r *http.Request) (shown, error) {
	d, err := c.find(r)
	if err != nil {
		return shown{}, err
	}
	var in explain.Installation
	if !d.Request.State.Final() {
		in = c.installation(r.Context())
		in.Ahead = c.record.Ahead
	}
	s := shown{Request: d.Request, Phase: d.Request.State.Phase(), Explanation: explain.Request(d.Subject, in), Attempts: d.Attempts}
	if i := slices.IndexFunc(in.Held, func(h queue.Held) bool { return h.UID == s.UID }); i >= 0 {
		s.Attempts = in.Held[i].Attempts
	}
	if s.State == request.Duplicate {
		s.Survivor = s.Args[request.SurvivorKey]
	}
	s.Type, s.Args, s.DataFiles, s.Attempts = s.UserType(), s.UserArgs(), s.UserFiles(), append([]queue.Attempt{}, s.Attempts...)
	return s, nil
}

func (c *Console) explainOne(r *http.Request) (explain.Explanation, error) {
	s, err := c.show(r)
	return s.Explanation, err
}

func (c *Console) showWithLog(r *http.Request) (shown, error) {
	s, err := c.show(r)
	if err != nil {
		return s, err
	}
	file, err := os.Open(c.client.TaskLogs.Path(s.TaskID))
	if err != nil {
		return s, nil //nolint:nilerr // the page says that there is no log here
	}
	defer file.Close()
	_, short := file.Seek(-logTail, io.SeekEnd)
	text, err := io.ReadAll(file)
	if s.LogCut = short == nil; s.LogCut {
		text = text[bytes.IndexByte(text, '\n')+1:]
	}
	s.Log = string(text)
	return s, err
}

// serveLog takes a Range header, by which a script can follow the log.
func (c *Console) serveLog(w http.ResponseWriter, r *http.Request) error {
	d, err := c.find(r)
	if err != nil {
		return err
	}
	file, err := os.Open(c.client.TaskLogs.Path(d.Request.TaskID))
	if errors.Is(err, fs.ErrNotExist) {
		return refuse(http.StatusNotFound, "this client's log folder has no log of the request")
	} else if err != nil {
		return err
	}
	defer file.Close()
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}
