package soa

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestDispatcherOnTheWire(t *testing.T) {
	t.Parallel()
	c := &canned{reply: `{"requestsCreated":[{"uid":"R1","className":"DispatcherRequest","type":"DispatcherRequest"}],"ServiceData":{"created":["R1"]}}`}
	created, err := New(c).Dispatcher.Create(t.Context(), NoProperties, NewRequest{Provider: "ACME", Service: "topdf", Priority: 2,
		Primary: []Ref{{"D1", "PDF"}}, Secondary: []Ref{{}}, Start: time.Date(2026, 3, 30, 15, 4, 0, 0, time.UTC), Args: map[string]string{"dpi": "300"}})
	require.NoError(t, err)
	assert.Equal(t, []Created{{Object: Object{Ref: Ref{"R1", "DispatcherRequest"}}}}, created)
	assert.Equal(t, "Core-2008-06-DispatcherManagement/createDispatcherRequest", c.last.Operation)
	assert.JSONEq(t, `{"inputs":[{"providerName":"ACME","serviceName":"topdf","type":"","priority":2,"primaryObjects":[{"uid":"D1","type":"PDF"}],
		"secondaryObjects":[{"uid":"AAAAAAAAAAAAAA","type":"unknownType"}],"startTime":"03/30/2026 15:04","endTime":"","interval":0,
		"keyValueArgs":[{"key":"dpi","value":"300"}],"dataFiles":[]}]}`, string(c.last.Body))

	c.reply = `{"outputObjects":[{"requestUpdated":{"uid":"R1"},"wasRequestUpdated":true}],"svcData":{"updated":["R1"]}}`
	updated, err := New(c).Dispatcher.Update(t.Context(), NoProperties, RequestUpdate{Request: created[0].Object.Ref, From: "INITIAL", To: "PREPARING"})
	require.NoError(t, err)
	assert.True(t, updated[0].Updated)
	assert.Equal(t, []string{"R1"}, updated[0].Data.Updated)
	assert.JSONEq(t, `{"inputs":[{"requestToUpdate":{"uid":"R1","type":"DispatcherRequest"},"currentState":"INITIAL","nextState":"PREPARING",
		"type":"","keyValueArgs":[],"dataFiles":[]}]}`, string(c.last.Body))

	c.reply = `{"ServiceData":{"partialErrors":[{"clienetIndex":0,"errorValues":[{"message":"bad","code":213001,"level":3}]}]}}`
	_, err = New(c).Dispatcher.Query(t.Context(), NoProperties, RequestQuery{States: []string{"INITIAL"}})
	assert.True(t, HasCode(err, 213001), "a failed query is not an empty queue")
	assert.JSONEq(t, `{"inputs":[{"providers":[],"services":[],"states":["INITIAL"],"priorities":[],"modifiedDate":"","primaryObjects":[],
		"taskID":[],"type":[],"unLoaded":true}]}`, string(c.last.Body))
}

func TestPropertiesAndPolicyOnTheWire(t *testing.T) {
	t.Parallel()
	assert.JSONEq(t, `{"useRefCount":false,"types":[{"name":"Dataset","properties":[{"name":"object_name","modifiers":[{"name":"excludeUiValues","Value":"true"}]},
		{"name":"ref_list","modifiers":[{"name":"withProperties","Value":"true"}]}]}]}`,
		string(NewPolicy(Type{Name: "Dataset", Properties: []string{"object_name"}, Follow: []string{"ref_list"}, Display: []string{"ref_list"}})))
	data, err := New(&canned{reply: `{".QName":"x.ServiceData","plain":["D$1"],"modelObjects":{"D$1":{"uid":"D$1","className":"Dataset","type":"PDF","props":{
		"name":{"dbValues":["\u00e9 \"x\""],"uiValues":["shown"]},"empty":{},"null":{"dbValues":[""],"isNulls":[true]},"refs":{"dbValues":["AAAAAAAAAAAAAA","F1"]},
		"date":{"dbValues":["2026-03-30T03:57:22-07:00"]},"never":{"dbValues":["0001-01-01T00:00:00+00:00"]},"size":{"dbValues":["5000000000"]}}}},
		"partialErrors":[{"uid":"D$1","errorValues":[{"message":"note","code":1,"level":2}]}]}`}).Data.Load(t.Context(), NoProperties, "D$1")
	require.NoError(t, err)
	o := data.Objects["D$1"]
	assert.NoError(t, data.Err(), "a warning is no error")
	assert.Equal(t, []string{`é "x"`, "shown", "", ""}, []string{o.String("name"), o.Display("name"), o.String("empty"), o.String("null")})
	assert.Equal(t, []Ref{{}, {UID: "F1"}}, data.Refs(o, "refs"))
	assert.True(t, o.Has("empty") && !o.Has("absent") && o.Time("never").IsZero())
	assert.Equal(t, time.Date(2026, 3, 30, 10, 57, 22, 0, time.UTC), o.Time("date").UTC())
	assert.EqualValues(t, 5000000000, o.Int64("size"))
}

func TestErrorThatNamesNoInputIsNeverASuccess(t *testing.T) {
	t.Parallel()
	var waiters []*waiter
	for _, body := range []string{`{"objects":[{"uid":"A"}]}`, `{"objects":["B"]}`} {
		w, err := newWaiter(t.Context(), Call{Operation: opDelete.name, Body: []byte(body)}, true)
		require.NoError(t, err)
		waiters = append(waiters, w)
	}
	b := newBatch(waiters)
	assert.JSONEq(t, `{"objects":[{"uid":"A"},"B"]}`, string(b.body()))
	answers, _ := b.share(`{".QName":"x/Base.ServiceData","deleted":["A"],"partialErrors":[{"clientIndex":1,"errorValues":[{"code":5,"level":3}]}]}`)
	assert.JSONEq(t, `{".QName":"x/Base.ServiceData","modelObjects":{},"deleted":["A"]}`, string(answers[0].reply))
	assert.JSONEq(t, `{".QName":"x/Base.ServiceData","modelObjects":{},"partialErrors":[{"clientIndex":0,"errorValues":[{"code":5,"level":3}]}]}`, string(answers[1].reply))
	answers, _ = b.share(`{".QName":"x/Base.ServiceData","partialErrors":[{"errorValues":[{"code":5,"level":3}]}]}`)
	assert.ErrorIs(t, answers[0].err, ErrOutcomeUnknown)
	assert.ErrorIs(t, answers[1].err, ErrOutcomeUnknown)
}

func TestDataManagementAgainstTheMock(t *testing.T) {
	t.Parallel()
	ctx, mock := t.Context(), tcmock.Start(t, tcmock.Options{})
	_, tc := connect(t, mock.URL)
	done := func(data *ServiceData, err error) *ServiceData {
		t.Helper()
		require.NoError(t, err)
		require.NoError(t, data.Err())
		return data
	}
	items, err := tc.Data.CreateItems(ctx, NoProperties, NewItem{ID: "42", Name: "bracket"})
	require.NoError(t, err)
	found, err := tc.Data.FindItem(ctx, NoProperties, "42", "")
	require.NoError(t, err)
	require.Equal(t, items[0].Revision.Ref, found.Revision.Ref)
	_, err = tc.Data.FindItem(ctx, NoProperties, "42", "Z")
	assert.ErrorIs(t, err, ErrNotFound)

	dataset := Ref(mock.AddDataset("", tcmock.Dataset{Files: []tcmock.File{{Name: "a.txt", Content: "a"}}}).Ref())
	relation := Relation{"IMAN_reference", found.Revision.Ref, dataset}
	_, err = tc.Data.CreateRelations(ctx, relation)
	require.NoError(t, err)
	down, err := tc.Data.Secondaries(ctx, NoProperties, []Ref{relation.Primary}, RelationFilter{Relation: relation.Type})
	require.NoError(t, err)
	assert.Equal(t, dataset, down[0].Related[0].Ref)
	up, err := tc.Data.Primaries(ctx, NoProperties, []Ref{dataset})
	require.NoError(t, err)
	assert.Equal(t, relation.Primary, up[0].Related[0].Ref)

	me, err := tc.Session.Info(ctx, NoProperties)
	require.NoError(t, err)
	done(tc.Data.ChangeOwner(ctx, me.User.Ref, me.Group.Ref, dataset))
	done(tc.Data.SetProperties(ctx, PropertyChange{dataset, map[string][]string{"object_desc": {"new"}}}))
	done(tc.Data.RemoveReferences(ctx, Removal{Dataset: dataset, References: []NamedReference{{Name: "Text"}}}))
	done(tc.Workflow.AddStatus(ctx, "TCM Released", dataset))
	stored := mock.Dataset(dataset.UID)
	assert.Equal(t, []any{"dcproxy", 0, []string{"TCM Released"}}, []any{stored.Owner, len(stored.Files), stored.Statuses})
	assert.Equal(t, "new", done(tc.Data.GetProperties(ctx, NoProperties, []Ref{dataset}, "object_desc")).Objects[dataset.UID].String("object_desc"))
	done(tc.Data.DeleteRelations(ctx, relation))
	assert.Contains(t, done(tc.Data.Delete(ctx, dataset)).Deleted, dataset.UID)

	references, err := tc.Data.DatasetType(ctx, "PDF")
	require.NoError(t, err)
	assert.Equal(t, "PDF_Reference", references[0].Name)
	_, err = tc.Data.DatasetType(ctx, "NoSuchType")
	assert.ErrorIs(t, err, ErrNotFound)
	_, err = tc.Raw.Call(ctx, "Core-2006-03-Session/noSuchOperation", NoProperties, nil, nil)
	assert.True(t, HasCode(err, 214013) && !Transient(err), "%v", err)
}

// The recordings, from a Teamcenter 13.3 in Krusty84/Teamcenter_REST_API, are not part of this project.
func TestRecordedReplies(t *testing.T) {
	t.Parallel()
	dir := os.Getenv("TC_RECORDED_REPLIES")
	if dir == "" {
		t.Skip("TC_RECORDED_REPLIES does not name a folder of recorded replies")
	}
	recorded := func(name string) *Client {
		text, err := os.ReadFile(filepath.Join(dir, name+".json"))
		require.NoError(t, err)
		return New(&canned{reply: string(text)})
	}
	info, err := recorded("getTCSessionInfo").Session.Info(t.Context(), NoProperties)
	require.NoError(t, err)
	assert.Equal(t, []string{"V13000.3.0.20211122.00", "0", "ImanVolume"}, []string{info.Version, info.User.String("license_level"), info.Volume.Type})
	item, err := recorded("getItemFromId").Data.FindItem(t.Context(), NoProperties, "any", "")
	require.NoError(t, err)
	assert.Equal(t, "ItemRevision", item.Revision.Class)
	data, err := recorded("getProperties").Data.GetProperties(t.Context(), NoProperties, []Ref{info.User.Ref})
	require.NoError(t, err)
	assert.Equal(t, "Fnd0HomeFolder", data.Follow(data.Objects[data.Plain[0]], "home_folder")[0].Type)
	data, err = recorded("createItems").Raw.Call(t.Context(), opCreateItems.name, NoProperties, nil, nil)
	require.NoError(t, err)
	assert.Len(t, data.Created, 2)
	assert.Len(t, data.Objects[data.Updated[0]].Strings("contents"), 3)
	data, err = recorded("partialErrors").Raw.Call(t.Context(), "any/any", NoProperties, nil, nil)
	require.NoError(t, err)
	assert.True(t, HasCode(data.ErrFor(data.Created[0]), 38015))

	// The login is the pool's own call, so it is replayed over HTTP, with the content type that was recorded.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/json")
		http.ServeFile(w, r, filepath.Join(dir, path.Base(r.URL.Path)+".json"))
	}))
	t.Cleanup(server.Close)
	_, tc := connect(t, server.URL+"/tc")
	again, err := tc.Session.Info(t.Context(), NoProperties)
	require.NoError(t, err)
	assert.Equal(t, info, again)
}
