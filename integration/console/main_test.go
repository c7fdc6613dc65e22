// Package console tests, on real processes, what an administrator is shown: explanations, pages, the API, metrics and the webhook.
package console

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway"
	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/integration/harness"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so they all run at once unless -parallel says otherwise.
	_ = flag.Set("test.parallel", "100")
	os.Exit(m.Run())
}

var upper = harness.Service{Name: "upper"}

// rig is one root, with the means to look at it.
type rig struct {
	*harness.Site
	t    *testing.T
	root *harness.Root
}

func newRig(t *testing.T, services ...harness.Service) *rig {
	t.Parallel()
	site := harness.New(t, harness.Options{})
	r := &rig{site, t, site.Found("main")}
	r.root.Offer(services...)
	r.root.Set(config.ClientFile, "Service.PollingInterval=0.2")
	return r
}

// script offers a service that a shell script runs, with the input as $1 and the result folder as $2.
func (r *rig) script(name, attributes, elements, body string, keys ...string) {
	r.root.Write("Module/Translators/"+name+".sh", "#!/bin/sh\n"+body+"\n")
	r.root.Write(filepath.Join(config.DropInDir, name+".xml"), fmt.Sprintf(
		`<Translators><Script provider="TEST" service="%s" isactive="true" %s><TransExecutable dir="Module/Translators" name="%[1]s.sh"/>%[3]s</Script></Translators>`,
		name, attributes, `<Options><Option name="inputpath" string=""/><Option name="outputdir" string=""/>`+
			`<Option name="clientoption" optionkey="extra" string="" value="none"/></Options>`+elements))
	for _, key := range append([]string{"Prepare=basic", "Load=basic", "Result.out=Text,Text,IMAN_Rendering"}, keys...) {
		r.root.Set(config.ClientFile, "Translator.TEST."+name+"."+key)
	}
}

// ask creates a request of the provider TEST, on a new source unless it names one.
func (r *rig) ask(request tcmock.Request) tcmock.Request {
	if request.Provider = harness.Provider; request.Primary == nil {
		_, source := r.TC.AddSource("Text", "part.txt", "text")
		request.Primary = []string{source.UID}
	}
	return r.TC.CreateRequest(request)
}

// awaitCause waits until `request explain` gives a cause.
func (r *rig) awaitCause(taskID string, cause explain.Cause) (e explain.Explanation) {
	r.t.Helper()
	defer func() {
		if e.Cause != cause {
			r.t.Logf("the last explanation was %+v", e)
		}
	}()
	r.Await("the cause "+string(cause), func() bool {
		e = explain.Explanation{}
		require.NoError(r.t, json.Unmarshal([]byte(r.root.Must("request", "explain", taskID, "--json")), &e))
		if e.Cause != cause {
			time.Sleep(200 * time.Millisecond) // each look is a process
		}
		return e.Cause == cause
	})
	require.NotEmpty(r.t, e.Remedy)
	return e
}

// visitor is a browser without a screen.
type visitor struct {
	t      *testing.T
	url    string
	client *http.Client
	// header goes with every request.
	header http.Header
}

type answer struct {
	status int
	body   string
	header http.Header
}

// stranger gives a visitor to the named client's console, who has not logged in.
func (r *rig) stranger(name string) *visitor {
	jar, _ := cookiejar.New(nil)
	v := &visitor{t: r.t, client: &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}, header: http.Header{}}
	r.Await("the console", func() bool {
		v.url, _ = gateway.ConsoleURL(r.root.Dir, name)
		return v.url != ""
	})
	return v
}

// logIn follows the link that the command prints.
func (r *rig) logIn(name string) *visitor {
	v := r.stranger(name)
	link := strings.TrimSpace(r.root.Must("console", "--name", name))
	require.True(r.t, strings.HasPrefix(link, v.url), link)
	require.Contains(r.t, v.page(strings.TrimPrefix(link, v.url)), "Overview")
	return v
}

// bearer gives a script that has a token.
func (r *rig) bearer() *visitor {
	v := r.stranger("")
	v.header.Set("Authorization", "Bearer "+strings.TrimSpace(r.root.Must("console", "--token")))
	return v
}

func (v *visitor) send(method, path, body string) answer {
	v.t.Helper()
	req, err := http.NewRequest(method, v.url+path, strings.NewReader(body))
	require.NoError(v.t, err)
	if req.Header = v.header.Clone(); body != "" && !strings.HasPrefix(body, "{") {
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	resp, err := v.client.Do(req)
	require.NoError(v.t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	require.NoError(v.t, err)
	return answer{resp.StatusCode, string(text), resp.Header}
}

func (v *visitor) get(path string) answer { return v.send(http.MethodGet, path, "") }

func (v *visitor) page(path string) string {
	v.t.Helper()
	a := v.get(path)
	require.Equal(v.t, http.StatusOK, a.status, "%s: %s", path, a.body)
	return a.body
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

type listing struct {
	Total    int
	Requests []struct{ TaskID, State string }
}

// states gives the state of each listed request, by task id.
func (v *visitor) states(query string) map[string]string {
	states := map[string]string{}
	for _, r := range decode[listing](v.t, v.page("/api/v1/requests?"+query)).Requests {
		states[r.TaskID] = r.State
	}
	return states
}
