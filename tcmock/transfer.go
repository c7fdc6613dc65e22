package tcmock

import (
	"bufio"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"
)

// fmsFailure is a transfer's refusal. The codes are invented; all that is known is that clients stop at -9000 or below.
type fmsFailure struct {
	status, code int
	message      string
}

func (f *fmsFailure) Error() string { return f.message }

func badTransfer(message string) error { return &fmsFailure{http.StatusBadRequest, -9001, message} }

var (
	errExpired     = &fmsFailure{http.StatusBadRequest, -9002, "the ticket has expired"}
	errNoFile      = &fmsFailure{http.StatusNotFound, -9003, "the volume has no such file"}
	errMethod      = &fmsFailure{http.StatusMethodNotAllowed, -9004, "download with GET, and upload with POST"}
	errUnavailable = &fmsFailure{http.StatusServiceUnavailable, -1001, "the FSC is unavailable"}
)

func writeFailure(w http.ResponseWriter, err error) {
	f := &fmsFailure{http.StatusServiceUnavailable, -1002, "the volume failed: " + err.Error()}
	errors.As(err, &f)
	w.Header().Set("X-FSC-ERROR-CODE", strconv.Itoa(f.code))
	w.Header().Set("X-FSC-ERROR-INDEX", "0")
	w.Header().Set("X-FSC-ERROR-MSG", f.message)
	http.Error(w, "mock: "+f.message, f.status)
}

// transfer is an upload, download or rollback whose ticket is good.
type transfer struct {
	*Server
	ticket
	operation string
	fault     fault
}

// beginTransfer checks a ticket. Through the gateway, user is who has logged in, and must be the ticket's.
func (s *Server) beginTransfer(operation, text, user string) (*transfer, error) {
	s.counts.update(func(c *Stats) { c.Transfers[operation]++ })
	direction := Upload
	if operation == Download {
		direction = Download
	}
	t, err := s.db.site.parseTicket(text, direction)
	switch {
	case err != nil:
		return nil, badTransfer(err.Error())
	case user != "" && user != t.user:
		return nil, &fmsFailure{http.StatusUnauthorized, -9005, "the ticket belongs to another user"}
	case time.Now().After(t.expires):
		return nil, errExpired
	}
	x := &transfer{s, t, operation, s.faults.draw(operation, t.user)}
	if x.fault == fmsError {
		return nil, errUnavailable
	}
	x.wait(false)
	return x, nil
}

func (x *transfer) wait(after bool) { x.pass(x.operation, x.user, []byte(x.name), after) }

func (x *transfer) download(w http.ResponseWriter) error {
	data, err := try(x.Server, func(db *store) (*fileData, error) {
		if o := db.objects[x.file]; o != nil {
			return o.File, nil
		}
		return nil, errNoFile
	})
	if err != nil {
		return err
	}
	f, err := os.Open(x.db.blobPath(data.Blob))
	if err != nil {
		return errNoFile
	}
	defer f.Close()
	x.wait(true)
	if x.fault == falseSuccess {
		send(w, http.StatusOK, "text/plain", []byte("mock: "+errUnavailable.message))
		return nil
	}
	w.Header().Set("Content-Type", mimeType(x.name))
	w.Header().Set("Content-Disposition", "attachment")
	w.Header().Set("Content-Length", strconv.FormatInt(data.Size, 10))
	if x.fault == cutTransfer {
		if n, _ := io.CopyN(w, f, data.Size/2); n > 0 {
			_ = http.NewResponseController(w).Flush()
		}
		abort()
	}
	if _, err := io.CopyN(w, f, data.Size); err != nil {
		abort()
	}
	return nil
}

// receive writes an upload's content to disk.
func (s *Server) receive(content io.Reader) (*fileData, error) {
	data, err := s.db.writeBlob(content)
	if err != nil && !errors.As(err, new(*os.PathError)) && !errors.As(err, new(*http.MaxBytesError)) {
		return nil, badTransfer("the upload was cut short")
	}
	return data, err
}

// keep holds an upload for its commit, in place of an earlier one with the same ticket.
func (x *transfer) keep(data *fileData) error {
	data.Volume, data.Text = x.volume, x.text
	defer x.wait(true)
	return x.db.transact(func() error {
		earlier := x.db.objects[x.file]
		if earlier != nil && earlier.class != uploadClass {
			os.Remove(x.db.blobPath(data.Blob))
			return badTransfer("the ticket was committed before")
		}
		x.db.remove(earlier)
		x.db.add(actor{}, uploadClass, &object{UID: x.file, File: data})
		return nil
	})
}

var formBuffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// readForm gives each part of a multipart body to read, in order.
func readForm(r *http.Request, read func(name string, content io.Reader) error) error {
	_, parameters, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if err != nil || parameters["boundary"] == "" {
		return badTransfer("the body must be multipart/form-data")
	}
	body := formBuffers.Get().(*bufio.Reader)
	defer formBuffers.Put(body)
	defer body.Reset(nil)
	body.Reset(r.Body)
	for form := multipart.NewReader(body, parameters["boundary"]); ; {
		part, err := form.NextRawPart()
		if err == io.EOF { // a wrapped EOF is a body cut short
			return nil
		} else if err != nil {
			return badTransfer("the multipart body did not parse")
		}
		if err := read(part.FormName(), part); err != nil {
			return err
		}
	}
}

func readField(content io.Reader) string {
	text, _ := io.ReadAll(io.LimitReader(content, 16<<10)) // a failure shows at the next part
	return string(text)
}
