package fms

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"strings"
)

// Upload implements Mover.
func (c *Client) Upload(ctx context.Context, ticket, path string) error {
	return c.transfer(ctx, func(w *watch, r route) error {
		before, err := os.Stat(path)
		if err != nil {
			return err
		}
		if !before.Mode().IsRegular() {
			return fmt.Errorf("cannot upload %s: it is not a regular file", path)
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		page, ticketPart, filePart := "/", "FMS_FORMPART_TICKET", "FMS_FORMPART_FILEDATA"
		if r.gateway {
			page, ticketPart, filePart = "/fms/fmsupload/", "fmsTicket", "fmsFile"
		}
		size := before.Size()
		response, err := c.do(w, r, http.MethodPost, page, ticket, newForm([]field{{ticketPart, ticket}}, filePart, w.meter(io.LimitReader(file, size), size), size))
		if err == nil {
			defer discard(response)
			var volume string
			if volume, err = confirmation(w, r, response, ticket, "RESULT_UPLOAD_SUCCESS_DEST"); err == nil && !r.gateway {
				c.receipts.put(ticket, receipt{r, volume})
			}
		}
		if after, statErr := file.Stat(); statErr == nil && after.Size() != size {
			return fmt.Errorf("%s changed size while it was being uploaded", path)
		}
		return err
	})
}

// form is a multipart body of known length that streams its file.
type form struct {
	io.Reader
	contentType string
	length      int64
}

type field struct{ name, value string }

// newForm puts the fields first, as an FSC wants, and then the file unless its part has no name.
func newForm(fields []field, filePart string, file io.Reader, size int64) *form {
	var frame bytes.Buffer // takes every write
	w := multipart.NewWriter(&frame)
	for _, f := range fields {
		_ = w.WriteField(f.name, f.value)
	}
	if filePart != "" {
		_, _ = w.CreateFormFile(filePart, "streamfile")
	}
	head := frame.Len()
	w.Close()
	body := io.MultiReader(bytes.NewReader(frame.Bytes()[:head]), file, bytes.NewReader(frame.Bytes()[head:]))
	return &form{body, w.FormDataContentType(), int64(frame.Len()) + size}
}

// confirmation checks the reply to a form. An FSC's 200 may still be a failure (inferred), so the part named success is
// required, and its text returned. The gateway's reply is empty.
func confirmation(w *watch, r route, response *http.Response, ticket, success string) (string, error) {
	switch {
	case response.StatusCode != http.StatusOK:
		return "", refusal(r, response, ticket)
	case isPage(response) && response.ContentLength != 0:
		return "", signOnPage(r)
	case r.gateway:
		return "", nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	if err != nil {
		return "", broken(w, r, err)
	}
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // with no boundary there are no parts
	parts := multipart.NewReader(bytes.NewReader(body), parameters["boundary"])
	for {
		part, err := parts.NextPart()
		if err != nil {
			return "", failure{error: fmt.Errorf("FMS at %s did not confirm the transfer: check that it is an FSC", r.url)}
		}
		text, _ := io.ReadAll(part) // from memory
		switch disposition := part.Header.Get("Content-Disposition"); {
		case strings.Contains(disposition, success):
			return string(bytes.TrimSpace(text)), nil
		case strings.Contains(disposition, "RESULT_ERROR_CODE"):
			return "", failure{error: fmt.Errorf("FMS at %s failed the transfer (FSC error %.40q)", r.url, hide(string(text), ticket))}
		}
	}
}
