package console

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/client"
	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/logs"
	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/scheduler"
	"github.com/tcdispatch/tcdispatch/gateway/site"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/gateway/staging"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

// BenchmarkPages draws each page with 100,000 requests on record, a third of them waiting, and with nothing cached.
// The console has no Teamcenter at all.
func BenchmarkPages(b *testing.B) {
	root, log := b.TempDir(), slog.New(slog.DiscardHandler)
	port, err := scheduler.FreePort()
	require.NoError(b, err)
	_, err = site.Init(root, site.Options{URL: "http://127.0.0.1:1/tc", Port: port})
	require.NoError(b, err)
	settings, err := config.WatchClient(root, log)
	require.NoError(b, err)
	identity, err := trust.Open(root, queue.Client)
	require.NoError(b, err)
	conn, err := identity.Connect(settings.Current().SchedulerAddrs)
	require.NoError(b, err)
	defer conn.Close()
	c, _, err := Open(Options{
		Client: client.Options{Settings: settings, Queue: conn, Staging: new(staging.Area), TaskLogs: logs.OpenTasks(root), Log: log},
		Listen: Off, Journal: filepath.Join(root, "record"), Calls: func() map[string]soa.Count { return nil },
	})
	require.NoError(b, err)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go c.record.Run(ctx)

	const requests = 100_000
	empty := heapMiB()
	for n := range requests {
		at, state := time.Now().Add(time.Duration(n-requests)*time.Second/2), []request.State{request.Initial, request.Complete, request.Terminal}[n%3]
		c.record.Take(request.Request{
			UID: fmt.Sprintf("uid%011d", n), TaskID: fmt.Sprintf("Utask%014d", n), State: state, Owner: fmt.Sprint("user", n%40), Created: at,
			Service:      request.Service{Provider: "ACME", Name: fmt.Sprint("service", n%7)},
			PrimaryNames: []string{fmt.Sprint("Bracket ", n)}, History: []request.Change{{State: state, Time: at}},
		})
	}
	c.record.Counts()
	held := heapMiB() - empty
	token, err := Token(root)
	require.NoError(b, err)
	handler := c.handler()
	for name, path := range map[string]string{
		"overview": "/?range=24h", "list": "/requests", "last page": "/requests?offset=99950", "search": "/requests?search=bracket+77",
		"request": "/requests/Utask00000000050001", "preview": "/preview?action=delete&scope=all", "modules": "/modules", "metrics": "/metrics",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				c.surveys.last = survey{}
				w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
				r.Header.Set("Authorization", "Bearer "+token)
				handler.ServeHTTP(w, r)
				require.Equal(b, http.StatusOK, w.Code)
			}
			b.ReportMetric(held, "MiB-held")
		})
	}
}

func heapMiB() float64 {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return float64(memory.HeapAlloc) / (1 << 20)
}
