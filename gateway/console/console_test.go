package console

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/tcdispatch/tcdispatch/gateway/console/webhook"
	"github.com/tcdispatch/tcdispatch/gateway/explain"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

type schema struct {
	Ref        string `yaml:"$ref"`
	Properties map[string]schema
	Items      *schema
	AllOf      []schema  `yaml:"allOf"`
	Additional yaml.Node `yaml:"additionalProperties"`
}

type openAPI struct {
	Paths map[string]map[string]struct {
		Responses map[string]struct {
			Content map[string]struct{ Schema schema }
		}
	}
	Components struct{ Schemas map[string]schema }
}

func (api openAPI) resolve(t *testing.T, s schema) schema {
	if name, isRef := strings.CutPrefix(s.Ref, "#/components/schemas/"); isRef {
		require.Contains(t, api.Components.Schemas, name)
		s = api.Components.Schemas[name]
	}
	s.Properties = maps.Clone(s.Properties)
	for _, part := range s.AllOf {
		maps.Copy(s.Properties, api.resolve(t, part).Properties)
	}
	return s
}

// holds wants a schema to name the fields that JSON gives a type, and no others.
func (api openAPI) holds(t *testing.T, where string, s schema, typ reflect.Type) {
	s = api.resolve(t, s)
	switch {
	case typ.Kind() == reflect.Slice:
		require.NotNil(t, s.Items, where)
		api.holds(t, where+"[]", *s.Items, typ.Elem())
	case typ.Kind() == reflect.Struct && s.Properties == nil:
		text, _ := json.Marshal(reflect.Zero(typ).Interface())
		assert.True(t, strings.HasPrefix(string(text), `"`), "%s is an object, and its fields are not described", where)
	case typ.Kind() == reflect.Struct:
		for _, f := range reflect.VisibleFields(typ) {
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			if property, described := s.Properties[name]; described {
				delete(s.Properties, name)
				api.holds(t, where+"."+name, property, f.Type)
			} else {
				assert.True(t, name == "-" || f.Anonymous || !f.IsExported() || s.Additional.Value == "true", "%s.%s is not described", where, f.Name)
			}
		}
		assert.Empty(t, s.Properties, "%s has no such fields", where)
	}
}

func TestTheOpenAPIFileDescribesTheRoutes(t *testing.T) {
	text, err := files.ReadFile("openapi.yaml")
	require.NoError(t, err)
	var api openAPI
	require.NoError(t, yaml.Unmarshal(text, &api))
	answers := map[string]reflect.Type{
		"GET /overview": reflect.TypeFor[overview](), "GET /installation": reflect.TypeFor[explain.Parts](), "GET /requests": reflect.TypeFor[listing](),
		"GET /requests/{id}": reflect.TypeFor[shown](), "GET /requests/{id}/explain": reflect.TypeFor[explain.Explanation](),
		"POST /actions/{action}": reflect.TypeFor[plan](), "POST /controls/{control}": reflect.TypeFor[queue.Controls](),
	}
	var described []string
	for path, methods := range api.Paths {
		for method, operation := range methods {
			route := strings.ToUpper(method) + " " + path
			described = append(described, route)
			if body, isJSON := operation.Responses["200"].Content["application/json"]; isJSON {
				require.Contains(t, answers, route)
				api.holds(t, route, body.Schema, answers[route])
			}
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(new(Console).apiRoutes())), described)
	api.holds(t, "the webhook", api.Components.Schemas["Event"], reflect.TypeFor[webhook.Event]())
}

func newRoot(t *testing.T) string {
	root := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Dir(confFile(root, secretFile)), 0o750))
	return root
}

func TestClientsThatStartTogetherShareOneSecret(t *testing.T) {
	root, secrets := newRoot(t), make([]secret, 8)
	var clients sync.WaitGroup
	for i := range secrets {
		clients.Go(func() { secrets[i], _ = readSecret(root) })
	}
	clients.Wait()
	assert.NotEmpty(t, secrets[0])
	assert.Len(t, slices.Compact(secrets), 1)

	require.NoError(t, os.WriteFile(confFile(root, secretFile), nil, 0o600))
	_, err := readSecret(root)
	assert.ErrorContains(t, err, "delete it", "an empty file is no secret")
}

func TestATokenHasOnePurposeAndAnEnd(t *testing.T) {
	s := secret("one")
	link := s.issue(forLink, time.Now())
	assert.True(t, s.accepts(forLink, link))
	assert.False(t, s.accepts(forAPI, link))
	assert.False(t, secret("two").accepts(forLink, link))
	assert.False(t, s.accepts(forLink, "9"+link))
	assert.False(t, s.accepts(forLink, s.issue(forLink, time.Now().Add(-61*time.Minute))))
}

func TestOffLoopbackItIsTLS(t *testing.T) {
	c := &Console{root: newRoot(t)}
	require.NoError(t, c.listen("0.0.0.0:0"))
	defer c.Close()
	go func() { _ = http.Serve(c.listener, http.NotFoundHandler()) }()
	assert.True(t, strings.HasPrefix(c.URL, "https://"), c.URL)

	text, err := os.ReadFile(confFile(c.root, certificateFile))
	require.NoError(t, err)
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(text)
	conn, err := tls.Dial("tcp", fmt.Sprint("127.0.0.1", c.URL[strings.LastIndex(c.URL, ":"):]), &tls.Config{RootCAs: trusted})
	require.NoError(t, err)
	require.NoError(t, conn.Close())

	require.NoError(t, os.WriteFile(confFile(c.root, certificateFile), text[:len(text)/2], 0o600))
	assert.ErrorContains(t, (&Console{root: c.root}).listen("0.0.0.0:0"), "must hold a certificate and its unencrypted key")
}
