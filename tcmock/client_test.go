package tcmock_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

const (
	opLogin   = "Core-2011-06-Session/login"
	opInfo    = "Core-2007-01-Session/getTCSessionInfo"
	opLoad    = "Core-2007-09-DataManagement/loadObjects"
	opGet     = "Core-2006-03-DataManagement/getProperties"
	opCreate  = "Core-2008-06-DispatcherManagement/createDispatcherRequest"
	opQuery   = "Internal-Core-2008-06-DispatcherManagement/queryDispatcherRequests"
	opUpdate  = "Internal-Core-2008-06-DispatcherManagement/updateDispatcherRequests"
	opRead    = "Core-2006-03-FileManagement/getFileReadTickets"
	opTickets = "Core-2006-03-FileManagement/getDatasetWriteTickets"
	opCommit  = "Core-2006-03-FileManagement/commitDatasetFiles"
)

// client speaks the protocol in literal JSON.
type client struct {
	t      testing.TB
	http   *http.Client
	origin string
	header string
}

func connect(t testing.TB, s *tcmock.Server) *client {
	jar, _ := cookiejar.New(nil)
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	if s.CAFile != "" {
		ca, err := os.ReadFile(s.CAFile)
		require.NoError(t, err)
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(ca)
	}
	return &client{t, &http.Client{Jar: jar, Transport: transport}, strings.TrimSuffix(s.URL, "/tc"), `{"state":{},"policy":{}}`}
}

func start(t testing.TB, options tcmock.Options) (*tcmock.Server, *client) {
	s := tcmock.Start(t, options)
	return s, connect(t, s).as("dcproxy", "first")
}

func (c *client) login(user, password, discriminator string) reply {
	return c.call(opLogin, `{"credentials":{"user":%q,"password":%q,"descrimator":%q}}`, user, password, discriminator)
}

func (c *client) as(user, discriminator string) *client {
	require.Equal(c.t, user, c.login(user, user, discriminator).at("serverInfo.UserID"))
	return c
}

type reply struct {
	*http.Response
	body string
}

// send makes a request, with headers given as names and values in turn.
func (c *client) send(method, path, body string, headers ...string) (reply, error) {
	request, err := http.NewRequest(method, c.origin+path, strings.NewReader(body))
	require.NoError(c.t, err)
	for _, cookie := range c.http.Jar.Cookies(request.URL) {
		if token, _ := url.QueryUnescape(cookie.Value); cookie.Name == "XSRF-TOKEN" {
			request.Header.Set("X-XSRF-TOKEN", token)
		}
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.http.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return reply{response, string(text)}, err
}

func (c *client) do(method, path, body string, headers ...string) reply {
	c.t.Helper()
	r, err := c.send(method, path, body, headers...)
	require.NoError(c.t, err)
	return r
}

func (c *client) try(operation, body string, args ...any) (reply, error) {
	return c.send("POST", "/tc/JsonRestServices/"+operation, `{"header":`+c.header+`,"body":`+fmt.Sprintf(body, args...)+`}`)
}

func (c *client) call(operation, body string, args ...any) reply {
	c.t.Helper()
	r, err := c.try(operation, body, args...)
	require.NoError(c.t, err)
	return r
}

// ok is call for an operation that must succeed for every input.
func (c *client) ok(operation, body string, args ...any) reply {
	c.t.Helper()
	r := c.call(operation, body, args...)
	require.True(c.t, json.Valid([]byte(r.body)), r.body)
	require.Empty(c.t, r.code(), r.body)
	return r
}

// at returns the value at a dotted path: a string as it is, anything else as JSON, and blank if there is none.
func (r reply) at(path string) string {
	value := json.RawMessage(r.body)
	for step := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var array []json.RawMessage
		if i, err := strconv.Atoi(step); err == nil && json.Unmarshal(value, &array) == nil && i < len(array) {
			value = array[i]
		} else {
			_ = json.Unmarshal(value, &object)
			value = object[step]
		}
	}
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

// code returns the number of the exception or of the first partial error.
func (r reply) code() string {
	const first = "partialErrors.0.errorValues.0.code"
	return r.at("code") + r.at("messages.0.code") + r.at(first) + r.at("ServiceData."+first)
}

// post sends a multipart body, with parts given as names and contents in turn.
func (c *client) post(path, ticket string, parts ...string) (reply, error) {
	body := bytes.NewBufferString("a preamble\r\n")
	form := multipart.NewWriter(body)
	for i := 0; i < len(parts); i += 2 {
		require.NoError(c.t, form.WriteField(parts[i], parts[i+1]))
	}
	require.NoError(c.t, form.Close())
	return c.send("POST", path, body.String(), "Content-Type", form.FormDataContentType(), "X-Ticket", ticket)
}

func (c *client) upload(ticket, content string) reply {
	r, err := c.post("/", ticket, "FMS_FORMPART_TICKET", ticket, "FMS_FORMPART_FILEDATA", content)
	require.NoError(c.t, err)
	return r
}

// writeTicket returns the commitInfo for one file of a Text dataset, and its ticket.
func (c *client) writeTicket(dataset, name string, newVersion, replace bool) (info, ticket string) {
	r := c.ok(opTickets, `{"inputs":[{"dataset":%q,"createNewVersion":%t,"datasetFileInfos":[{"fileName":%q,"namedReferencedName":"Text","allowReplace":%t}]}]}`,
		dataset, newVersion, name, replace)
	return r.at("commitInfo"), r.at("commitInfo.0.datasetFileTicketInfos.0.ticket")
}

func (c *client) store(dataset, name, content string, newVersion, replace bool) reply {
	info, ticket := c.writeTicket(dataset, name, newVersion, replace)
	require.Contains(c.t, c.upload(ticket, content).body, "RESULT_UPLOAD_SUCCESS_DEST")
	return c.call(opCommit, `{"commitInput":%s}`, info)
}

func (c *client) readTicket(file string) string {
	return c.ok(opRead, `{"files":[%q]}`, file).at("tickets.1.0")
}

func (c *client) claim(uid, token string) (reply, error) {
	return c.try(opUpdate, `{"inputs":[{"requestToUpdate":%q,"currentState":"INITIAL","nextState":"PREPARING","keyValueArgs":[{"key":"token","value":%q}]}]}`, uid, token)
}

func newRequest(s *tcmock.Server) tcmock.Request {
	return s.CreateRequest(tcmock.Request{Provider: "ACME", Service: "topdf"})
}

func contents(d tcmock.Dataset) (files []string) {
	for _, f := range d.Files {
		files = append(files, f.Name+"="+f.Content)
	}
	return files
}
