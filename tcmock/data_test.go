package tcmock_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

const data2006 = "Core-2006-03-DataManagement/"

func TestPolicyFollowsSubtypesAndReferences(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	_, dataset := s.AddSource("PDF", "a \"b\".pdf", "12345")
	request := s.CreateRequest(tcmock.Request{Provider: "A", Service: "b", Primary: []string{dataset.UID}})
	c.header = `{"policy":{"types":[
		{"name":"DispatcherRequest","properties":[{"name":"primaryObjects","modifiers":[{"name":"withProperties","Value":"true"}]}]},
		{"name":"WorkspaceObject","properties":[{"name":"date_released"},{"name":"release_status_list"}]},
		{"name":"Dataset","properties":[{"name":"ref_list","modifiers":[{"name":"withProperties","value":"true"}]}]},
		{"name":"ImanFile","modifiers":[{"name":"excludeUiValues","Value":"true"}],"properties":[{"name":"byte_size"}]}]}}`
	r, file := c.ok(opLoad, `{"uids":[%q]}`, request.UID), dataset.Files[0].UID
	assert.JSONEq(t, `{"objectID":"`+dataset.UID+`","uid":"`+dataset.UID+`","className":"Dataset","type":"PDF","props":{
		"ref_list":{"dbValues":["`+file+`"],"uiValues":["a \"b\".pdf"]},
		"date_released":{"dbValues":[""],"uiValues":[""],"isNulls":[true]},"release_status_list":{}}}`, r.at("modelObjects."+dataset.UID))
	assert.JSONEq(t, `{"objectID":"`+file+`","uid":"`+file+`","className":"ImanFile","type":"ImanFile"}`, r.at("modelObjects."+file), `"value" is not "Value"`)
	assert.JSONEq(t, `{"byte_size":{"dbValues":["5"]}}`, c.ok(opLoad, `{"uids":[%q]}`, file).at("modelObjects."+file+".props"))

	r = c.call(opGet, `{"objects":[%q,"gone"],"attributes":["object_name","taskID"]}`, request.UID)
	assert.Equal(t, request.TaskID, r.at("modelObjects."+request.UID+".props.taskID.dbValues.0"))
	assert.Equal(t, []string{"38015", "gone"}, []string{r.code(), r.at("partialErrors.1.uid")})
}

func TestItems(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{Seed: &tcmock.Seed{Items: []tcmock.SeedItem{{ID: "6", Revisions: []tcmock.SeedRevision{{ID: "A"}, {ID: "B"}}}}}})
	r := c.call(data2006+"createItems", `{"properties":[{"clientId":"a","itemId":"7","type":"Part"},{"clientId":"b","itemId":"7"},{"clientId":"c","type":"Nothing"}]}`)
	assert.Equal(t, []string{"PartRevision", "48043", "c"}, []string{r.at("output.0.itemRev.type"), r.code(), r.at("ServiceData.partialErrors.1.clientId")})
	a, b := s.Find("6/A"), s.Find("6/B")
	const byID, first = "Core-2007-01-DataManagement/getItemFromId", "output.0.itemRevOutput.0.itemRevision.uid"
	assert.Equal(t, b.UID, c.ok(byID, `{"infos":[{"itemId":"6"}],"nRev":1}`).at(first))
	assert.Equal(t, a.UID, c.ok(byID, `{"infos":[{"itemId":"6"}],"nRev":-1}`).at(first))
	assert.Equal(t, b.UID, c.ok("Core-2009-10-DataManagement/getItemFromAttribute", `{"infos":[{"itemAttributes":{"item_id":"6","rev_id":"B"}}]}`).at(first))
	assert.Equal(t, "214192", c.call(byID, `{"infos":[{"itemId":"6","revIds":["Z"]}]}`).code())
	assert.Equal(t, "214190", c.call(byID, `{"infos":[{"itemId":"8"}]}`).code())
	c.ok(data2006+"deleteObjects", `{"objects":[%q]}`, s.Find("6").UID)
	assert.Equal(t, "515024", c.call(opLoad, `{"uids":[%q]}`, b.UID).code())
}

func TestRelations(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	item, text := s.AddSource("Text", "a.txt", "a")
	revision := item.Revision.UID
	assert.Equal(t, "214135", c.call(data2006+"createDatasets", `{"input":[{"type":"Word","name":"x"}]}`).code())
	assert.Equal(t, "214116", c.call(data2006+"createDatasets", `{"input":[{"type":"PDF","name":"x","container":%q,"relationType":"IMAN_rendering"}]}`, revision).code())
	pdf := c.ok("Core-2008-06-DataManagement/createDatasets2", `{"input":[{"type":"PDF","name":"x"}]}`).at("output.0.dataset.uid")
	const relation = `{"input":[{"relationType":"IMAN_Rendering","primaryObject":%q,"secondaryObject":%q}]}`
	assert.Equal(t, "ImanRelation", c.ok(data2006+"createRelations", relation, revision, pdf).at("output.0.relation.className"))
	assert.Equal(t, "35010", c.call(data2006+"createRelations", relation, revision, pdf).code())
	assert.Equal(t, []string{pdf}, s.Property(revision, "IMAN_Rendering"))

	r := c.ok("Core-2007-09-DataManagement/expandGRMRelationsForPrimary", `{"primaryObjects":[%q],"pref":{"info":[
		{"relationTypeName":"IMAN_specification","otherSideObjectTypes":["Dataset"]},{"relationTypeName":"IMAN_Rendering","otherSideObjectTypes":["Text"]}]}}`, revision)
	assert.Equal(t, text.UID, r.at("output.0.relationshipData.0.relationshipObjects.0.otherSideObject.uid"))
	assert.Equal(t, "[]", r.at("output.0.relationshipData.1.relationshipObjects"))
	r = c.ok("Core-2007-06-DataManagement/expandGRMRelationsForSecondary", `{"secondaryObjects":[%q],"pref":{"info":[{"relationName":"IMAN_Rendering"}]}}`, pdf)
	assert.Equal(t, revision, r.at("output.0.otherSideObjData.0.otherSideObjects.0.uid"))

	assert.Equal(t, "515110", c.call(data2006+"deleteObjects", `{"objects":[%q]}`, pdf).code())
	c.ok(data2006+"deleteRelations", relation, revision, pdf)
	c.ok(data2006+"deleteObjects", `{"objects":[%q]}`, pdf)
	assert.Len(t, s.Datasets(), 1)
}

func TestPropertiesOwnershipAndStatus(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	_, d := s.AddSource("Text", "a.txt", "a")
	c.ok("Core-2007-01-DataManagement/setProperties", `{"objects":[%q],"attributes":{"object_name":{"stringVec":["new"]}}}`, d.UID)
	const set = `{"info":[{"object":%q,"vecNameVal":[{"name":%q,"values":["text"]}],"timestamp":""}]}`
	c.ok("Core-2010-09-DataManagement/setProperties", set, d.UID, "object_desc")
	assert.Equal(t, "214114", c.call("Core-2010-09-DataManagement/setProperties", set, d.UID, "object_type").code())
	info := c.ok(opInfo, `{}`)
	c.ok(data2006+"changeOwnership", `{"input":[{"object":%q,"owner":%s,"group":%s}]}`, d.UID, info.at("user"), info.at("group"))
	const status, change = "Workflow-2007-06-Workflow/setReleaseStatus", `{"input":[{"objects":[%q],"operations":[{"operation":%q,"newReleaseStatusTypeName":"Released"}]}]}`
	c.ok(status, change, d.UID, "Append")
	d = s.Dataset(d.UID)
	assert.Equal(t, []string{"new", "text", "dcproxy", "dba", "Released"}, append([]string{d.Name, d.Description, d.Owner, d.Group}, d.Statuses...))
	assert.Equal(t, "214084", c.call(status, change, d.UID, "append").code())
	c.ok(status, change, d.UID, "Delete")
	assert.Empty(t, s.Dataset(d.UID).Statuses)
}

func TestVersions(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	item, d := s.AddSource("Text", "a.txt", "one")
	assert.Equal(t, "9036", c.store(d.UID, "a.txt", "two", false, false).code())
	c.store(d.UID, "a.txt", "two", true, true)
	c.store(d.UID, "b.txt", "other", false, false)
	now := s.Dataset(d.UID)
	assert.Equal(t, []string{"a.txt=two", "b.txt=other"}, contents(now))
	assert.NotEqual(t, d.Files[0].UID, now.Files[0].UID)
	assert.Equal(t, []string{"a.txt=one"}, contents(s.Dataset(s.Property(d.UID, "revisions_prop")[1])))
	c.store(d.UID, "a.txt", "three", true, true)
	c.store(d.UID, "a.txt", "four", true, true)
	assert.Equal(t, 4, s.Dataset(d.UID).Version)
	assert.NoFileExists(t, d.Files[0].Path, "only three versions are kept")

	s.PutFile(s.Property(d.UID, "revisions_prop")[1], tcmock.File{Name: "a.txt", Content: "five"})
	assert.Equal(t, []string{"a.txt=five", "b.txt=other"}, contents(s.Dataset(d.UID)), "any version stands for the dataset")

	const remove = "Core-2007-09-DataManagement/removeNamedReferenceFromDataset"
	latest := s.Dataset(d.UID).Files[0]
	c.ok(remove, `{"inputs":[{"dataset":%q,"nrInfo":[{"type":"Text","targetObject":%q,"deleteTarget":true}]}]}`, d.UID, latest.UID)
	assert.Equal(t, []string{"b.txt=other"}, contents(s.Dataset(d.UID)))
	assert.NoFileExists(t, latest.Path)
	assert.Equal(t, "9037", c.call(remove, `{"inputs":[{"dataset":%q,"nrInfo":[{"type":"word"}]}]}`, d.UID).code())

	const internal = "Internal-Core-2008-06-DispatcherManagement/"
	uid := c.ok(internal+"createDatasetOfVersion", `{"inputs":[{"itemRevision":%q,"datasetName":"x","typeName":"PDF","version":5}]}`, item.Revision.UID).at("createdDatasets.0.uid")
	r := c.ok(internal+"insertDatasetVersion", `{"inputs":[{"dataset":%q,"versionNumber":3}]}`, uid)
	assert.Equal(t, []int{3, 5}, []int{s.Dataset(r.at("datasetTags.0.uid")).Version, s.Dataset(r.at("datasetTags.1.uid")).Version})
}

func TestCheckedOutAndProtectedTargets(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{Seed: &tcmock.Seed{Users: []tcmock.User{{Name: "bob", Access: "own"}}}})
	item, d := s.AddSource("Text", "a.txt", "old")
	alice, bob := connect(t, s).as("alice", ""), connect(t, s).as("bob", "")
	alice.ok("Core-2006-03-Reservation/checkout", `{"objects":[%q]}`, d.UID)
	assert.Equal(t, []string{"Y"}, s.Property(d.UID, "checked_out"))
	assert.Equal(t, d.UID, c.store(d.UID, "a.txt", "new", true, true).at("updated.0"))
	assert.Equal(t, []string{"a.txt=old"}, contents(s.Dataset(d.UID)))
	assert.Equal(t, "515109", c.call("Core-2006-03-Reservation/checkin", `{"objects":[%q]}`, d.UID).code())
	alice.ok("Core-2006-03-Reservation/checkin", `{"objects":[%q]}`, d.UID)

	assert.Equal(t, "515001", bob.call(data2006+"createDatasets", `{"input":[{"type":"PDF","name":"x","container":%q}]}`, item.Revision.UID).code())
	s.Protect(d.UID, true)
	assert.Equal(t, "515001", c.call(opTickets, `{"inputs":[{"dataset":%q}]}`, d.UID).code())
	const state, bypass = "Core-2007-12-Session/setUserSessionState", `{"pairs":[{"name":"fnd0bypassflag","value":"1"}]}`
	assert.Equal(t, "515001", alice.call(state, bypass).code())
	c.ok(state, bypass)
	c.store(d.UID, "a.txt", "new", true, true)
	assert.Equal(t, []string{"a.txt=new"}, contents(s.Dataset(d.UID)))
}

func TestADeletionDoesNotGetRoundProtection(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	item, d := s.AddItem(""), s.AddDataset("", tcmock.Dataset{Name: "a"})
	relation := c.ok(data2006+"createRelations", `{"input":[{"relationType":"IMAN_reference","primaryObject":%q,"secondaryObject":%q}]}`,
		item.Revision.UID, d.UID).at("output.0.relation.uid")
	s.Protect(item.Revision.UID, true)
	for _, uid := range []string{relation, item.UID} {
		assert.Equal(t, "515001", c.call(data2006+"deleteObjects", `{"objects":[%q]}`, uid).code())
	}
	assert.Len(t, s.Related(item.Revision.UID, ""), 1)
}

func TestVolumes(t *testing.T) {
	t.Parallel()
	s, c := start(t, tcmock.Options{})
	d := s.AddDataset("", tcmock.Dataset{Files: []tcmock.File{{Name: "a", Volume: "plant"}}})
	c.header = `{"state":{"enableServerStateHeaders":true,"volume":"` + s.Property(d.Files[0].UID, "volume_tag")[0] + `"}}`
	c.store(d.UID, "b", "", false, false)
	s.SetSwitches(tcmock.Switches{IgnoreHeaderVolume: true})
	c.store(d.UID, "c", "", false, false)
	files := s.Dataset(d.UID).Files
	assert.Equal(t, []string{"plant", "volume"}, []string{files[1].Volume, files[2].Volume})
}

func TestDatasetTypeInfo(t *testing.T) {
	t.Parallel()
	_, c := start(t, tcmock.Options{})
	r := c.call("Core-2007-06-DataManagement/getDatasetTypeInfo", `{"datasetTypeNames":["Word","PDF"]}`)
	assert.JSONEq(t, `[{"referenceName":"PDF_Reference","isObject":false,"fileFormat":"BINARY","fileExtension":"*.pdf"}]`, r.at("infos.0.refInfos"))
	assert.Equal(t, "214135", r.code())
	assert.Equal(t, "214114", c.call("Core-2007-01-DataManagement/setProperties", `{"objects":[%s],"attributes":{"object_name":{"stringVec":["x"]}}}`, r.at("infos.0.tag")).code())
}
