package staging

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Each request's body starts with a Bundle in JSON, which keeps its secret out of URLs and so out of errors.
const (
	sharesPath   = "/v1/shares"
	downloadPath = "/v1/download"
	uploadPath   = "/v1/upload"
	discardPath  = "/v1/discard"

	// maxHead is the scheduler's limit on a message, which a Bundle travels in.
	maxHead = 8 << 20
)

// Admit says whether a peer is a module, which may store results but not inputs.
// The context ends when its credential is revoked.
type Admit func(*tls.ConnectionState) (valid context.Context, module bool, err error)

// transfer is one request to a node.
type transfer struct {
	Bundle
	area   *Area
	module bool
	body   io.Reader
	reply  http.ResponseWriter
}

var errForbidden = errors.New("a module's credential may only fetch a task's files and store its results")

// Serve is a scheduler node's file server, until ctx ends.
func (a *Area) Serve(ctx context.Context, listener net.Listener, config *tls.Config, admit Admit) error {
	mux := http.NewServeMux()
	for path, handle := range map[string]func(*transfer, context.Context) error{
		sharesPath: (*transfer).shares, downloadPath: (*transfer).download,
		uploadPath: (*transfer).upload, discardPath: (*transfer).discard,
	} {
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
			valid, module, err := admit(r.TLS)
			if err != nil {
				http.Error(w, err.Error(), http.StatusForbidden)
				return
			}
			t := &transfer{area: a, module: module, reply: w}
			if err = t.readHead(r.Body); err == nil {
				err = handle(t, valid)
			}
			if err != nil {
				// A sender that is cut off in mid-body never reads why.
				_, _, _ = pump(valid, io.Discard, r.Body)
				http.Error(w, err.Error(), status(err))
			}
		})
	}
	server := &http.Server{
		Handler: mux, ReadHeaderTimeout: stallLimit, IdleTimeout: stallLimit,
		ErrorLog: log.New(io.Discard, "", 0), // refused handshakes, which the peer reports
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(tls.NewListener(listener, config)); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// SweepCopies deletes a node's copies for claims that have left the queue and that no client discarded.
func (a *Area) SweepCopies(queued func(claimID string) bool) {
	a.sweep(nodeFolder, 10*time.Minute, queued)
}

func status(err error) int {
	switch {
	case errors.Is(err, ErrLost):
		return http.StatusGone
	case Unusable(err):
		return http.StatusInsufficientStorage
	case errors.Is(err, errForbidden):
		return http.StatusForbidden
	case errors.Is(err, fs.ErrExist), errors.Is(err, syscall.ENAMETOOLONG): // the task's own names
		return http.StatusBadRequest
	case errors.Is(err, ErrAway), errors.Is(err, context.Canceled), errors.As(err, new(*fs.PathError)):
		return http.StatusServiceUnavailable // this node's trouble must not fail a request
	default:
		return http.StatusBadRequest
	}
}

func (t *transfer) readHead(body io.Reader) error {
	t.body = body
	head := json.NewDecoder(io.LimitReader(t, maxHead))
	if err := head.Decode(&t.Bundle); err != nil {
		return fmt.Errorf("the list of files: %w", err)
	}
	if t.Secret == "" || t.Results != "" && !resultsName.MatchString(t.Results) {
		return errors.New("the list of files names no task")
	}
	t.body = io.MultiReader(head.Buffered(), body)
	return nil
}

// Read and Write give up on a peer that has stalled.
func (t *transfer) Read(p []byte) (int, error) {
	_ = http.NewResponseController(t.reply).SetReadDeadline(time.Now().Add(stallLimit))
	return t.body.Read(p)
}

func (t *transfer) Write(p []byte) (int, error) {
	_ = http.NewResponseController(t.reply).SetWriteDeadline(time.Now().Add(stallLimit))
	return t.reply.Write(p)
}

// copyDir is named after the secret, so that only who knows it finds the folder.
func (t *transfer) copyDir() string {
	sum := sha256.Sum256([]byte(t.Secret))
	return filepath.Join(t.area.dir, nodeFolder, hex.EncodeToString(sum[:16]))
}

func (t *transfer) shares(context.Context) error {
	if _, here := t.area.shared(t.Bundle); !here {
		return ErrLost
	}
	return nil
}

func (t *transfer) download(ctx context.Context) error {
	dir, here := t.area.shared(t.Bundle)
	if !here || t.Sent && t.Results == "" {
		dir = t.copyDir()
	}
	root, err := os.OpenRoot(filepath.Join(dir, t.Results))
	if err != nil {
		return ErrLost
	}
	defer root.Close()
	for _, file := range t.Files {
		name, err := file.local()
		if err != nil {
			return err
		}
		if info, err := root.Lstat(name); err != nil || !file.Folder && (!info.Mode().IsRegular() || info.Size() != file.Size) {
			return ErrLost
		}
	}
	t.reply.Header().Set("Content-Length", strconv.FormatInt(t.size(), 10))
	if send(ctx, t, root, t.Files) != nil {
		panic(http.ErrAbortHandler) // the status has gone out: cutting the connection is all that is left
	}
	return nil
}

func (t *transfer) upload(ctx context.Context) error {
	inputs := t.Results == ""
	if inputs && t.module {
		return errForbidden
	}
	// Results go straight into the client's folder if this node sees it.
	dir, here := t.area.shared(t.Bundle)
	if inputs || !here {
		if dir = t.copyDir(); inputs {
			_ = remove(dir) // what an earlier try left
		}
		if err := t.area.mark(dir, t.Claim, t.Secret); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if !inputs {
		dir = filepath.Join(dir, t.Results)
		if err := emptyFolder(dir); err != nil {
			return err
		}
	}
	err := receive(ctx, dir, t, t.Files)
	if err != nil {
		_ = remove(dir) // half a copy only fills the disk
	}
	return err
}

func (t *transfer) discard(context.Context) error {
	if t.module {
		return errForbidden
	}
	_ = remove(t.copyDir()) // else it is swept
	return nil
}
