package client

import (
	"maps"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// offering is what the live modules offer, and how many clients share it. It is never changed.
type offering struct {
	offers  map[request.Service]queue.Offer
	clients int
}

// offering gives the same pointer for as long as nothing changes. Parts that fall
// silent say nothing, so it looks at the roster again from time to time.
func (c *Client) offering() *offering {
	c.offerMu.Lock()
	defer c.offerMu.Unlock()
	if time.Since(c.offerAt) < 250*time.Millisecond {
		return c.offer
	}
	roster := c.Queue.Roster()
	now := &offering{offers: roster.Offers(), clients: 1 + c.otherClients(roster)}
	if c.offerAt = time.Now(); c.offer == nil || now.clients != c.offer.clients || !maps.Equal(now.offers, c.offer.offers) {
		c.offer = now
	}
	return c.offer
}

func (c *Client) offers() map[request.Service]queue.Offer { return c.offering().offers }

func (c *Client) rosterChanged() {
	c.offerMu.Lock()
	c.offerAt = time.Time{}
	c.offerMu.Unlock()
	c.room.Ring()
}

// otherClients counts those that take work.
func (c *Client) otherClients(roster queue.Roster) (n int) {
	for _, other := range roster.Clients {
		if other.Instance != c.Queue.Instance() && !other.Draining && other.Problem == "" {
			n++
		}
	}
	return n
}
