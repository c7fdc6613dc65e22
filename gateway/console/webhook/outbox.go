package webhook

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// backlog is how many events wait for a receiver that is away. Later ones are dropped, and counted.
	backlog = 100_000
	// The outbox holds TIME-RANDOM.json for each event, and HOLDER,UID.owed for each that is owed.
	eventFile, owedFile = ".json", ".owed"
)

// Owed is a request whose end is yet to be told, by the process that holds it.
type Owed struct{ UID, Holder string }

// Outbox is safe for concurrent use.
type Outbox struct {
	// Delivered, Waiting and Lost count the events.
	Delivered, Waiting, Lost atomic.Int64
	// Inherited is what earlier processes still owed.
	Inherited []Owed

	dir     string
	url     func() string
	log     *slog.Logger
	failing atomic.Bool
	// files names the waiting events that are not being posted.
	files chan string
}

// Open takes up the events that wait in dir. They go to whatever address gives at the time.
func Open(dir string, address func() string, log *slog.Logger) *Outbox {
	o := &Outbox{dir: dir, url: address, log: log, files: make(chan string, backlog)}
	entries, _ := os.ReadDir(dir) // the first event makes the folder, or says why it cannot
	for _, entry := range entries {
		if name, isOwed := strings.CutSuffix(entry.Name(), owedFile); isOwed {
			holder, uid, _ := strings.Cut(name, ",")
			uid, _ = url.QueryUnescape(uid)
			o.Inherited = append(o.Inherited, Owed{uid, holder})
		} else if filepath.Ext(name) == eventFile && len(o.files) < backlog {
			o.Waiting.Add(1)
			o.files <- name
		}
	}
	return o
}

// On reports whether the settings name a receiver.
func (o *Outbox) On() bool { return o.url() != "" }

// Send returns once the event would outlast the process.
func (o *Outbox) Send(e Event) {
	e.Format, e.ID, e.Time = 1, cmp.Or(e.ID, rand.Text()), time.Now()
	name := fmt.Sprint(e.Time.UnixNano(), "-", rand.Text()[:8], eventFile)
	body, err := json.Marshal(e)
	if o.Waiting.Add(1) > backlog {
		err = fmt.Errorf("%d are waiting already", backlog)
	} else if err == nil {
		err = o.write(name, body)
	}
	if err != nil {
		o.lose(name, err)
		return
	}
	o.files <- name
}

// Owe notes a request until Settle, so that the next process can tell of an end that this one did not live to send.
func (o *Outbox) Owe(owed Owed) { _ = o.write(owed.file(), nil) } // Send will say what is wrong with the folder

// Settle undoes Owe.
func (o *Outbox) Settle(owed Owed) { _ = os.Remove(filepath.Join(o.dir, owed.file())) }

func (owed Owed) file() string { return owed.Holder + "," + url.QueryEscape(owed.UID) + owedFile }

func (o *Outbox) write(name string, body []byte) error {
	err := os.WriteFile(filepath.Join(o.dir, name), body, 0o640)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(o.dir, 0o750) == nil {
		err = os.WriteFile(filepath.Join(o.dir, name), body, 0o640)
	}
	return err
}

func (o *Outbox) remove(name string) {
	_ = os.Remove(filepath.Join(o.dir, name)) // if it stays, the next process sends it again
	o.Waiting.Add(-1)
}

func (o *Outbox) lose(name string, cause error) {
	o.Lost.Add(1)
	o.remove(name)
	o.note("an event for the webhook is lost", cause)
}

// note logs the first of a run of failures.
func (o *Outbox) note(message string, cause error) {
	if !o.failing.Swap(true) {
		o.log.Warn(message, "cause", cause)
	}
}
