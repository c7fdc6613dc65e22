package fms

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
)

var buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// Download implements Mover. Pass the file's byte_size: the gateway can relay an FSC's error as a 200.
func (c *Client) Download(ctx context.Context, ticket, path string, size int64) error {
	return c.transfer(ctx, func(w *watch, r route) error {
		page := "/"
		if r.gateway {
			page = "/fms/fmsdownload/?ticket=" + url.QueryEscape(ticket)
		}
		response, err := c.do(w, r, http.MethodGet, page, ticket, nil)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		switch {
		case response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNoContent:
			defer discard(response)
			return refusal(r, response, ticket)
		case r.gateway && isPage(response) && response.Header.Get("Content-Disposition") == "":
			return signOnPage(r)
		case size >= 0 && response.ContentLength >= 0 && response.ContentLength != size:
			return wrongSize(r, response.ContentLength, size)
		}
		return save(w, r, response.Body, path, size)
	})
}

// save writes beside path and renames, so that path never holds part of a file.
func save(w *watch, r route, body io.Reader, path string, size int64) error {
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".part-"+rand.Text()[:12]), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if size >= 0 {
		body = io.LimitReader(body, size+1)
	}
	m, buffer := w.meter(body, size), buffers.Get().(*[128 << 10]byte)
	defer buffers.Put(buffer)
	// Hiding the file's ReadFrom makes the copy use our buffer.
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, m, buffer[:])
	switch err = errors.Join(err, file.Close()); {
	case m.err != nil:
		err = broken(w, r, m.err)
	case err == nil && size >= 0 && m.done != size:
		err = wrongSize(r, m.done, size)
	case err == nil:
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return err
}

func wrongSize(r route, got, want int64) error {
	if got > want {
		return failure{error: fmt.Errorf("FMS at %s sent more than the %d bytes that Teamcenter says the file has", r.url, want)}
	}
	return failure{error: fmt.Errorf("FMS at %s sent %d of the %d bytes that Teamcenter says the file has", r.url, got, want)}
}
