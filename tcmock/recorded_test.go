package tcmock_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

var jsonTypes = map[reflect.Kind]string{reflect.Map: "object", reflect.Slice: "array", reflect.String: "string", reflect.Bool: "boolean", reflect.Float64: "number"}

// shape lists the path and JSON type of everything in a reply, with the values that name types.
// Indexes, uids and property names become "*".
func shape(t *testing.T, reply []byte) []string {
	paths := map[string]bool{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		paths[path+" "+jsonTypes[reflect.ValueOf(value).Kind()]] = true
		switch value := value.(type) {
		case map[string]any:
			for name, member := range value {
				if strings.HasSuffix(path, "/modelObjects") || strings.HasSuffix(path, "/props") {
					name = "*"
				}
				walk(path+"/"+name, member)
			}
		case []any:
			for _, element := range value {
				walk(path+"/*", element)
			}
		case string:
			if name := filepath.Base(path); (name == ".QName" || name == "className" || name == "type") && !strings.Contains(path, "modelObjects") {
				paths[path+" = "+value] = true
			}
		}
	}
	var root any
	require.NoError(t, json.Unmarshal(reply, &root))
	walk("", root)
	return slices.Sorted(maps.Keys(paths))
}

// The recordings are of a Teamcenter 13.3, from the Postman collection in Krusty84/Teamcenter_REST_API (MIT).
// They are not part of this project: testdata/recorded-shapes.json holds only their shapes.
// With TC_RECORDED_REPLIES naming a folder of them, the test also checks that file against the recordings.
func TestRepliesHaveTheRecordedShapes(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/recorded-shapes.json")
	require.NoError(t, err)
	var recorded map[string][]string
	require.NoError(t, json.Unmarshal(text, &recorded))

	s, c := start(t, tcmock.Options{})
	user := c.ok(opInfo, `{}`).at("user.uid")
	replies := map[string]reply{
		"login":         c.login("dcproxy", "dcproxy", ""),
		"createItems":   c.ok(data2006+"createItems", `{"properties":[{"itemId":"1","type":"Item"}],"container":%q}`, s.Property(user, "home_folder")[0]),
		"getItemFromId": c.ok("Core-2007-01-DataManagement/getItemFromId", `{"infos":[{"itemId":"1"}],"nRev":1,"pref":{}}`),
		"getProperties": c.ok(opGet, `{"objects":[%q],"attributes":["os_username","last_login_time","home_folder","person","user_id","volume"]}`, user),
		"partialErrors": c.call("Core-2010-09-DataManagement/setProperties", `{"info":[{"object":%q,"vecNameVal":[{"name":"SampleStringKey"}]}]}`, user),
	}
	c.header = `{"policy":{"types":[{"name":"User","properties":[{"name":"user_id"}]}]}}` // the site's default policy gave User properties
	replies["getTCSessionInfo"] = c.ok(opInfo, `{}`)

	for name, r := range replies {
		relevant := func(paths []string) []string { // the recording with errors is of an operation that the mock lacks
			return slices.DeleteFunc(paths, func(path string) bool { return name == "partialErrors" && !strings.Contains(path, "/partialErrors") })
		}
		assert.Equal(t, recorded[name], relevant(shape(t, []byte(r.body))), name)
		t.Run(name+" recording", func(t *testing.T) {
			folder := os.Getenv("TC_RECORDED_REPLIES")
			if folder == "" {
				t.Skip("TC_RECORDED_REPLIES does not name a folder of recordings")
			}
			recording, err := os.ReadFile(filepath.Join(folder, name+".json"))
			require.NoError(t, err)
			assert.Equal(t, recorded[name], relevant(shape(t, recording)))
		})
	}
}
