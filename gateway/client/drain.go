package client

import (
	"fmt"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// drainGrace is how long a stopping client lets a request wait.
const drainGrace = 5 * time.Second

var errStopping = fmt.Errorf("%w: the client is stopping", errGiveBack)

// drain returns when the client holds nothing. What is moving is finished, or left to another
// client. What waits goes back to INITIAL or, if there is work to lose, stays for the next client.
func (c *Client) drain() {
	c.mu.Lock()
	c.draining = true
	if len(c.lives) > 0 {
		c.Log.Info("waiting for the requests in hand", "count", len(c.lives))
	}
	c.mu.Unlock()
	c.changed.Ring()

	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		lives := c.allLives()
		if len(lives) == 0 {
			break
		}
		heir := c.otherClients(c.Queue.Roster()) > 0
		outage := c.outage() != nil || c.Queue.Away() != nil
		for _, l := range lives {
			v := l.view()
			late := time.Since(began) > drainGrace
			switch onModule := v.r.State == request.Scheduled || v.r.State == request.Translating && l.lastReport().Status != queue.Finished; {
			case heir && onModule:
				l.stop(errHandOver)
			case !late:
			case outage || v.wait.Cause == queue.TeamcenterAway || v.wait.Cause == queue.SchedulerAway:
				l.abandon(errHandOver)
			case v.wait.Cause == "":
			case v.r.State.Before(request.Translating):
				l.stop(errStopping)
			default:
				l.stop(errHandOver)
			}
		}
	}
	c.work.Wait()
}
