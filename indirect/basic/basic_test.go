package basic_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/indirect"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/plugintest"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

func TestMain(m *testing.M) { plugintest.Main(m, func() { indirect.Serve(describe) }) }

// describe writes what it was given to each file that the option "make" lists, or to out.txt.
func describe(_ context.Context, task *indirect.Task) error {
	var words []string
	for _, path := range task.Inputs {
		name, _ := filepath.Rel(task.Dir, path)
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if path == task.Input {
			name = "*" + name
		}
		words = append(words, filepath.ToSlash(name)+"="+string(text))
	}
	for key := range strings.FieldsSeq(task.Options["show"]) {
		value := task.Options[key]
		if text, err := os.ReadFile(value); err == nil {
			value = "file:" + string(text)
		}
		words = append(words, key+"="+value)
	}
	for name := range strings.FieldsSeq(task.Options["make"] + " out.txt") {
		if err := os.WriteFile(filepath.Join(task.ResultDir, name), []byte(strings.Join(words, " ")), 0o600); err != nil {
			return err
		}
	}
	return nil
}

type (
	keys    = map[string]string
	sources = []plugintest.Dataset
)

// with adds pairs of key and value to the settings of a service whose results are texts.
func with(pairs ...string) keys {
	settings := keys{"Result.txt": "Text,Text,IMAN_Rendering"}
	for i := 0; i < len(pairs); i += 2 {
		settings[pairs[i]] = pairs[i+1]
	}
	return settings
}

func text(name, content string) plugintest.Dataset { return plugintest.Source("Text", name, content) }

// given lists what the translator was given, for each stored file.
func given(t *testing.T, end plugintest.Ending) (all []string) {
	t.Helper()
	require.Equal(t, request.Complete, end.State, end)
	for _, d := range end.Results {
		for _, f := range d.Files {
			all = append(all, f.Content)
		}
	}
	return all
}

func TestStaging(t *testing.T) {
	t.Parallel()
	pair := plugintest.Dataset{Name: "pair", Files: []plugintest.File{{Name: "x/b.obj", Content: "1"}, {Name: "y/B.obj", Content: "2"}}}
	for name, c := range map[string]struct {
		plugintest.Case
		want []string
	}{
		"a lone file lies in the task's folder": {plugintest.Case{Sources: sources{text("a.txt", "1")}}, []string{"*a.txt=1"}},
		"unless its name is taken":              {plugintest.Case{Sources: sources{text("result", "1")}}, []string{"*source-1/result=1"}},
		"two inputs with one name": {plugintest.Case{Sources: sources{text("a.txt", "1"), text("a.txt", "2")}},
			[]string{"*source-1/a.txt=1", "*source-2/a.txt=2"}},
		"two files with one name": {plugintest.Case{Sources: sources{pair}}, []string{"*source-1/b.obj=1 source-1/B_2.obj=2"}},
		"a hostile name":          {plugintest.Case{Sources: sources{text("../../-零件 $(x) & 'y'.txt", "1")}}, []string{"*-零件 $(x) & 'y'.txt=1"}},
		"bad characters": {plugintest.Case{Sources: sources{text("a b&c.txt", "1")}, Settings: with("TaskPrep.BadChars", " ", "TEST.plugin.BadChars", "&")},
			[]string{"*a_b_c.txt=1"}},
		"other types are left out": {plugintest.Case{Sources: sources{plugintest.Source("MISC", "m", "1"), text("a.txt", "2")}, Settings: with("SourceTypes", "Text")},
			[]string{"*a.txt=2"}},
		"arguments and data files": {plugintest.Case{Sources: sources{text("a.txt", "1")}, Args: keys{"show": "dpi style", "dpi": "300"},
			Request: tcmock.Request{DataFiles: map[string]tcmock.File{"style": {Name: "a.txt", Content: "2"}}}},
			[]string{"*source-1/a.txt=1 dpi=300 style=file:2"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.Settings == nil {
				c.Settings = with()
			}
			assert.Equal(t, c.want, given(t, plugintest.Run(t, c.Case)))
		})
	}
}

func TestEndingsThatStoreNothing(t *testing.T) {
	t.Parallel()
	one := sources{text("a.txt", "1")}
	for reason, c := range map[string]struct {
		plugintest.Case
		state request.State
	}{
		"no dataset of type PDF or Zip":            {plugintest.Case{Sources: one, Settings: with("SourceTypes", "PDF, Zip")}, request.NoTrans},
		`"hollow", a dataset of type Text, has no`: {plugintest.Case{Sources: sources{one[0], {Name: "hollow"}}, Settings: with()}, request.Terminal},
		`"z.log" has nowhere to go, so nothing was stored: add Translator.TEST.plugin.Result.log=`: {
			plugintest.Case{Sources: one, Settings: with(), Args: keys{"make": "z.log"}}, request.Terminal},
		"neither a source nor a secondary object": {plugintest.Case{Settings: with()}, request.Terminal},
		`ETSUpdOvr is "maybe"`:                    {plugintest.Case{Sources: one, Settings: with(), Args: keys{"ETSUpdOvr": "maybe"}}, request.Terminal},
		`has no property "colour"`:                {plugintest.Case{Sources: one, Settings: with("RevisionProperties", "colour")}, request.Terminal},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			end := plugintest.Run(t, c.Case)
			assert.Equal(t, c.state, end.State, end)
			assert.Contains(t, end.Reason, reason)
			assert.Empty(t, end.Results)
		})
	}
}

func shapes(end plugintest.Ending) (all []string) {
	for _, d := range end.Results {
		shape := fmt.Sprintf("%s %s %s:", d.Name, d.Type, d.Relation)
		for _, f := range d.Files {
			shape += " " + f.Reference + "/" + f.Name
		}
		all = append(all, shape)
	}
	return all
}

func TestResultKeys(t *testing.T) {
	t.Parallel()
	end := plugintest.Run(t, plugintest.Case{Sources: sources{text("a.txt", "1")}, Args: keys{"make": "B.TXT c.tar.gz d.gz e"},
		Settings: with("Result.TAR.gz", "Zip,ZIPFILE,IMAN_reference", "Result.gz", "MISC,MISC_BINARY,IMAN_Rendering", "Result.*", "MISC,MISC_BINARY,IMAN_Rendering")})
	assert.Equal(t, []string{
		"a.txt Text IMAN_Rendering: Text/B.TXT Text/out.txt",
		"a.txt Zip IMAN_reference: ZIPFILE/c.tar.gz",
		"a.txt MISC IMAN_Rendering: MISC_BINARY/d.gz MISC_BINARY/e",
	}, shapes(end), end)
}

func TestPreferenceMapping(t *testing.T) {
	t.Parallel()
	mock := tcmock.Start(t, tcmock.Options{Seed: &tcmock.Seed{
		DatasetTypes: []tcmock.DatasetType{{Name: "Model", References: []tcmock.Reference{{Name: "preview"}, {Name: "model"}}}},
		Preferences: map[string][]string{
			"TEST_plugin_ets_ds_types": {"Model"}, "TEST_plugin_Model_ets_nr_types": {"model"},
			"TEST_plugin_Model_ets_dst_ds_type": {"MISC"}, "TEST_plugin_Model_ets_dst_nr_type": {"MISC_BINARY"},
			"TEST_plugin_Model_ets_dst_relation_type": {"IMAN_manifestation"},
		}}})
	part := plugintest.Dataset{Type: "Model", Name: "p", Files: []plugintest.File{{Name: "p.png", Reference: "preview"}, {Name: "p.prt", Reference: "model", Content: "1"}}}
	c := plugintest.Case{Teamcenter: mock, Sources: sources{text("a.txt", "0"), part}}
	end := plugintest.Run(t, c)
	assert.Equal(t, []string{"*p.prt=1"}, given(t, end))
	assert.Equal(t, []string{"p MISC IMAN_manifestation: MISC_BINARY/out.txt"}, shapes(end))

	c.Args = keys{"make": "second"}
	assert.Contains(t, plugintest.Run(t, c).Reason, "loads exactly one")
	c.Args = nil
	mock.SetPreference("TEST_plugin_Model_ets_dst_nr_type")
	assert.Contains(t, plugintest.Run(t, c).Reason, "set the preference TEST_plugin_Model_ets_dst_nr_type")
	c.Sources = c.Sources[:1]
	assert.Equal(t, request.NoTrans, plugintest.Run(t, c).State)
}

func TestRevisionAsPrimary(t *testing.T) {
	t.Parallel()
	mock := tcmock.Start(t, tcmock.Options{})
	revision := mock.AddItem("000123").Revision.UID
	c := plugintest.Case{Teamcenter: mock, Request: tcmock.Request{Primary: []string{revision}},
		Settings: with("RevisionProperties", "item_id, item_revision_id,release_status_list"),
		Args:     keys{"show": "item_id item_revision_id release_status_list", "release_status_list": "forged"}}
	assert.Equal(t, request.NoTrans, plugintest.Run(t, c).State)

	source := mock.AddDataset(revision, text("a.txt", "1"))
	assert.Equal(t, []string{"*a.txt=1 item_id=000123 item_revision_id=A release_status_list="}, given(t, plugintest.Run(t, c)))
	mock.Release(revision, "Released")
	mock.Release(revision, "Frozen")
	for _, primary := range []string{revision, source.UID} {
		c.Request.Primary = []string{primary}
		assert.Equal(t, []string{"*a.txt=1 item_id=000123 item_revision_id=A release_status_list=Released, Frozen"}, given(t, plugintest.Run(t, c)))
	}
}

func TestDataFileIsTheInputOfARequestWithNoSource(t *testing.T) {
	t.Parallel()
	mock := tcmock.Start(t, tcmock.Options{})
	item := mock.AddItem("")
	end := plugintest.Run(t, plugintest.Case{Teamcenter: mock, Settings: with(), Request: tcmock.Request{
		Primary: []string{item.UID}, Secondary: []string{item.Revision.UID}, DataFiles: map[string]tcmock.File{"call": {Name: "call.xml", Content: "1"}}}})
	assert.Equal(t, []string{"*call.xml=1"}, given(t, end))
	assert.Equal(t, item.Revision.UID, end.Results[0].Primary)
}

func TestUpdateExisting(t *testing.T) {
	t.Parallel()
	never := with("Service.UpdateExistingVisualizationData", "false")
	first := plugintest.Run(t, plugintest.Case{Sources: sources{text("a.txt", "1")}, Settings: never})
	again := func(settings keys, override string) request.State {
		return plugintest.Run(t, plugintest.Case{Teamcenter: first.Teamcenter, Request: first.Request, Settings: settings, Args: keys{"ETSUpdOvr": override}}).State
	}
	assert.Equal(t, request.Complete, first.State)
	assert.Equal(t, request.NoTrans, again(never, ""))
	assert.Equal(t, request.Complete, again(never, "TRUE"))
	assert.Equal(t, request.Complete, again(with(), ""))
	assert.Equal(t, request.NoTrans, again(with(), "false"))
	first.Teamcenter.PutFile(first.Request.Primary[0], plugintest.File{Name: "a.txt", Content: "2"})
	assert.Equal(t, request.Complete, again(never, ""))
	assert.Equal(t, request.NoTrans, again(never, ""))
}

func TestOwnerVolumeAndStatus(t *testing.T) {
	t.Parallel()
	mock := tcmock.Start(t, tcmock.Options{})
	mock.SetPreference("ETS_released_status_type_names", "Released")
	c := plugintest.Case{Teamcenter: mock, Settings: with("Service.DataSetOwner", "CAD", "Service.StoreJTFilesInSourceVol", "true"),
		Sources: sources{{Statuses: []string{"Released", "Other"}, Files: []plugintest.File{{Name: "a.txt", Volume: "far"}}}}}
	end := plugintest.Run(t, c)
	require.Len(t, end.Results, 1, end)
	d := end.Results[0]
	assert.Equal(t, []string{"alice", "far", "Released"}, append([]string{d.Owner, d.Files[0].Volume}, d.Statuses...))
	assert.NotContains(t, end.Log, "volume")

	mock.SetSwitches(tcmock.Switches{IgnoreHeaderVolume: true})
	end = plugintest.Run(t, c)
	assert.Equal(t, request.Complete, end.State)
	assert.Contains(t, end.Log, "did not put the result on its source's volume")
}

func TestSplit(t *testing.T) {
	t.Parallel()
	mock := tcmock.Start(t, tcmock.Options{})
	item, a := mock.AddSource("Text", "a.txt", "1")
	_, b := mock.AddSource("CATPart", "b.CATPart", "2")
	other, c := mock.AddSource("CATProduct", "c.CATProduct", "3")
	run := func(primary, secondary []string) plugintest.Ending {
		return plugintest.Run(t, plugintest.Case{Teamcenter: mock, Request: tcmock.Request{Primary: primary, Secondary: secondary},
			Settings: with("SourceTypes", "Text", "Split.CATPart", "ACME/v5", "Split.CATProduct", "ACME/v5")})
	}
	refs := func(refs ...tcmock.Ref) (all []soa.Ref) {
		for _, ref := range refs {
			all = append(all, soa.Ref(ref))
		}
		return all
	}
	end := run([]string{a.UID, b.UID, other.Revision.UID}, []string{item.Revision.UID})
	assert.Equal(t, request.Superseded, end.State, end)
	assert.Equal(t, []plugins.Successor{
		{Provider: "TEST", Service: "plugin", Primary: refs(a.Ref()), Secondary: refs(item.Revision)},
		{Provider: "ACME", Service: "v5", Primary: refs(b.Ref(), c.Ref()), Secondary: refs(tcmock.Ref{}, other.Revision)},
	}, end.Successors)
	assert.Equal(t, []plugins.Successor{{Provider: "ACME", Service: "v5", Primary: refs(b.Ref())}}, run([]string{b.UID}, nil).Successors)
	assert.Equal(t, request.Complete, run([]string{a.UID}, nil).State, "the successor for this service is not split again")
}
