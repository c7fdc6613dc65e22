package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

// The integration tests run the programs as built for users. This one runs the parts inside the test, where the race detector sees them.
func TestPartsWorkTogetherUnderFaults(t *testing.T) {
	mock := tcmock.Start(t, tcmock.Options{})
	root := filepath.Join(t.TempDir(), "root")
	require.NoError(t, writeDemoRoot(root, mock.URL))
	var cancelled []tcmock.Request
	for i := range 40 {
		_, source := mock.AddSource("Text", fmt.Sprint(i, ".txt"), "text")
		ask := tcmock.Request{Provider: "SIEMENS", Service: "tozipfile", Primary: []string{source.UID}}
		mock.CreateRequest(ask)
		ask.Args = map[string]string{"twin": "yes"}
		if twin := mock.CreateRequest(ask); i%4 == 0 {
			cancelled = append(cancelled, twin)
		}
	}
	mock.SetFaults(tcmock.Faults{DropReplies: 0.02, Seed: 1})

	ctx, stop := context.WithCancel(t.Context())
	var parts sync.WaitGroup
	defer parts.Wait()
	defer stop()
	for _, args := range [][]string{{"run"}, {"run", "client", "--name", "second"}} {
		parts.Go(func() { assert.Zero(t, execute(ctx, append(args, "--root", root), io.Discard, t.Output())) })
	}
	limited, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for _, r := range cancelled {
		now, err := mock.Await(limited, r.UID, "PREPARING", "SCHEDULED", "TRANSLATING", "LOADING", "COMPLETE")
		require.NoError(t, err)
		if now.State != "COMPLETE" {
			mock.UpdateRequest(r.UID, now.State, "CANCELLED", nil)
		}
	}
	for _, r := range mock.Requests() {
		ended, err := mock.Await(limited, r.UID, "COMPLETE", "CANCELLED", "TERMINAL")
		require.NoError(t, err)
		require.NotEqual(t, "TERMINAL", ended.State, ended.Args["tcdispatch.error"])
	}
	stop()
	parts.Wait()
	require.Len(t, mock.Datasets(), 80)
}
