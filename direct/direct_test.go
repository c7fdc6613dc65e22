package direct_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/direct"
	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins"
	"github.com/tcdispatch/tcdispatch/plugins/outcome"
	"github.com/tcdispatch/tcdispatch/tcmock"
)

func newTask(t *testing.T, mock *tcmock.Server, source tcmock.Dataset, user, password string) *plugins.Task {
	passwordFile := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(passwordFile, []byte(password), 0o600))
	return &plugins.Task{
		Request: plugins.Request{UID: "request", Provider: "ACME", Service: "copy"}, Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler),
		Settings: map[string]string{"Tc.URL": mock.URL, "Service.Tc.User": user, "Service.Tc.PasswordFile": passwordFile},
		Basis:    datasets.Basis{Query: datasets.Query{Service: request.Service{Provider: "ACME", Name: "copy"}, Primary: []soa.Ref{soa.Ref(source.Ref())}}},
	}
}

func TestKeepsItsSessionUntilTheLoginChanges(t *testing.T) {
	t.Parallel()
	mock := tcmock.Start(t, tcmock.Options{})
	item, source := mock.AddSource("Text", "a.txt", "text")
	translator := direct.New(duplicate)
	task := newTask(t, mock, source, "infodba", "\ufeffinfodba\r\n")
	for range 3 {
		require.NoError(t, translator.Translate(t.Context(), task))
	}
	results := mock.Related(item.Revision.UID, "IMAN_Rendering")
	require.Len(t, results, 1)
	assert.Equal(t, []string{"infodba", "text"}, []string{results[0].Owner, results[0].Files[0].Content})
	assert.Equal(t, 1, mock.Stats().Logins)
	left, err := os.ReadDir(task.Dir)
	require.NoError(t, err)
	assert.Empty(t, left)

	require.NoError(t, translator.Translate(t.Context(), newTask(t, mock, source, "dcproxy", "dcproxy")))
	assert.Equal(t, []int{2, 1}, []int{mock.Stats().Logins, mock.Stats().Servers})
	require.NoError(t, translator.Close())
	assert.Zero(t, mock.Stats().Servers)
}

func TestReasons(t *testing.T) {
	t.Chdir(t.TempDir()) // the root
	mock := tcmock.Start(t, tcmock.Options{})
	_, source := mock.AddSource("Text", "a.txt", "text")
	for reason, c := range map[string]struct {
		kind  outcome.Kind
		spoil func(*plugins.Task)
	}{
		"set Tc.URL in the file": {outcome.Failed, func(task *plugins.Task) { delete(task.Settings, "Tc.URL") }},
		"missing cannot be read": {outcome.Failed, func(task *plugins.Task) { task.Settings["Service.Tc.PasswordFile"] += "-missing" }},
		"refused":                {outcome.Away, func(task *plugins.Task) { task.Settings["Service.Tc.User"] = "alice" }},
		"source changed":         {outcome.SourceChanged, func(task *plugins.Task) { task.Basis.Fingerprint = "earlier" }},
		"no longer ours":         {outcome.NotOurs, func(task *plugins.Task) { task.Basis.Claim = request.Claim{UID: "deleted", ID: "c"} }},
		"nothing that this":      {outcome.Nothing, func(task *plugins.Task) { task.Basis.Query.Types = []string{"PDF"} }},
	} {
		task := newTask(t, mock, source, "dcproxy", "dcproxy")
		c.spoil(task)
		for range 2 {
			translator := direct.New(duplicate) // as in a new process
			ended := outcome.Of(translator.Translate(t.Context(), task))
			assert.Equal(t, c.kind, ended.Kind, reason)
			assert.Contains(t, ended.Reason, reason)
			require.NoError(t, translator.Close())
		}
	}
	assert.Len(t, mock.Datasets(), 1)
	assert.Equal(t, 1, mock.Stats().RefusedLogins, "a refused password is not tried again")
}
