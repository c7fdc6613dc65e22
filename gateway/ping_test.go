package gateway

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/trust"
)

func TestPingWaitsOnlyForAPartThatIsStarting(t *testing.T) {
	for name, c := range map[string]struct {
		readyAfter time.Duration
		working    bool
	}{"soon ready": {time.Second, true}, "never ready": {time.Hour, false}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				root, ready, stop := t.TempDir(), time.Now().Add(c.readyAfter), make(chan func(), 1)
				time.AfterFunc(launchGrace/2, func() {
					p, err := takePlace(root, queue.Module, "m", new(trust.Identity))
					require.NoError(t, err)
					end := p.attend(func() queue.Status {
						if time.Now().Before(ready) {
							return queue.Status{Problem: "not ready"}
						}
						return queue.Status{}
					}, func() {})
					stop <- func() { end(); p.leave() }
				})
				healths := Ping(t.Context(), root, []queue.Part{queue.Module})
				(<-stop)()
				require.Equal(t, c.working, Unhealthy(healths) == nil, healths)
			})
		})
	}
}
