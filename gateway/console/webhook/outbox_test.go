package webhook

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnEventThatCanNeverBeTakenIsDroppedAndCounted(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var e Event
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&e))
		w.WriteHeader(map[string]int{"good": http.StatusOK, "refused": http.StatusBadRequest, "old": http.StatusBadGateway}[e.ID])
	}))
	defer receiver.Close()
	dir := t.TempDir()
	for name, body := range map[string]string{"1.json": `{"id":"old","time":"2020-01-01T00:00:00Z"}`, "2.json": `{"id":"to`} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(body), 0o600))
	}
	var log strings.Builder
	o := Open(dir, func() string { return receiver.URL + "/canary" }, slog.New(slog.NewTextHandler(&log, nil)))
	o.Send(Event{ID: "refused"})
	o.Send(Event{ID: "good"})
	o.Waiting.Add(backlog)
	o.Send(Event{ID: "good"})
	o.Waiting.Add(-backlog)

	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		assert.Eventually(t, func() bool { return o.Waiting.Load() == 0 }, time.Minute, 5*time.Millisecond)
	}()
	o.Run(ctx)
	assert.Equal(t, []int64{1, 4}, []int64{o.Delivered.Load(), o.Lost.Load()})
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.NotContains(t, log.String(), "canary")
}
