package tcmock

import (
	"bytes"
	"cmp"
	"io"
	"mime/multipart"
	"net/http"
)

// serveFSC is the file server as clients reach it directly. The ticket is the only authority.
func (s *Server) serveFSC(w http.ResponseWriter, r *http.Request) {
	text := cmp.Or(r.Header.Get("X-Ticket"), queryTicket(r.URL))
	var err error
	switch path := r.URL.Path; {
	case path == "/mapClientIPToFSCs":
		send(w, http.StatusOK, "text/plain", []byte(origin(r)+"/"))
	case path != "/" && (len(path) < 2 || path[1] != '/'):
		http.Error(w, "not found: SOA is at /tc/JsonRestServices/SERVICE/OPERATION, and the FSC at /", http.StatusNotFound)
	case r.Method == http.MethodGet:
		err = s.download(w, text, "")
	case r.Method == http.MethodPost:
		err = s.postToFSC(w, r, text)
	default:
		err = errMethod
	}
	if err != nil {
		writeFailure(w, err)
	}
}

func (s *Server) download(w http.ResponseWriter, text, user string) error {
	x, err := s.beginTransfer(Download, text, user)
	if err != nil {
		return err
	}
	return x.download(w)
}

// postToFSC serves an upload or a rollback, which differ in their parts.
func (s *Server) postToFSC(w http.ResponseWriter, r *http.Request, headerTicket string) error {
	var formTicket, volume, result, value string
	err := readForm(r, func(name string, content io.Reader) (err error) {
		switch name {
		case "FMS_FORMPART_TICKET":
			formTicket = readField(content)
		case "FMS_FORMPART_FILEDATA":
			if formTicket == "" || headerTicket != "" && headerTicket != formTicket {
				return badTransfer("FMS_FORMPART_TICKET must come before the file, and match X-Ticket")
			}
			result, value, err = s.upload(formTicket, content)
		case "FMS_FORMPART_ROLLBACK_FILESTOREID":
			volume = readField(content)
		case "FMS_FORMPART_ROLLBACK_TICKET":
			formTicket, result = readField(content), rolledBack
		}
		return err
	})
	if err == nil && result == rolledBack {
		value, err = "true", s.rollBack(formTicket, volume)
	}
	if err != nil || result == "" {
		return cmp.Or(err, badTransfer("the body has no part FMS_FORMPART_FILEDATA"))
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	if err := cmp.Or(form.WriteField(result, value), form.Close()); err != nil {
		return err
	}
	send(w, http.StatusOK, form.FormDataContentType(), body.Bytes())
	return nil
}

const rolledBack = "RESULT_ROLLBACK_SUCCESS"

// upload returns the name and the content of the reply's part.
func (s *Server) upload(text string, content io.Reader) (result, value string, err error) {
	x, err := s.beginTransfer(Upload, text, "")
	if err != nil {
		return "", "", err
	}
	switch x.fault {
	case cutTransfer:
		abort()
	case falseSuccess:
		return "RESULT_ERROR_CODE", "-1002", nil
	}
	data, err := s.receive(content)
	if err != nil {
		return "", "", err
	}
	return "RESULT_UPLOAD_SUCCESS_DEST", x.volume, x.keep(data)
}

// rollBack deletes an upload that was not committed.
func (s *Server) rollBack(text, volume string) error {
	x, err := s.beginTransfer(Rollback, text, "")
	if err != nil {
		return err
	}
	if x.fault != noFault {
		abort()
	}
	defer x.wait(true)
	return s.db.transact(func() error {
		upload := s.db.objects[x.file]
		if upload == nil || upload.class != uploadClass || volume != x.volume {
			return errNoFile
		}
		s.db.remove(upload)
		return nil
	})
}
