package fms

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

const bootstrapPreference = "Fms_BootStrap_Urls"

// route is an FSC, or Active Workspace's gateway.
type route struct {
	url     string
	gateway bool
}

// findRoutes returns the gateway if the pool logs in through one, and then the FSCs that Teamcenter names. Asking
// for those also renews a session that has expired.
func (c *Client) findRoutes(ctx context.Context, renew bool) ([]route, error) {
	asked := time.Now()
	current := func() []route {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.found.Before(asked) && (renew || c.outage != nil && time.Since(c.found) > 10*time.Second) {
			return nil
		}
		return c.routes
	}
	if routes := current(); routes != nil {
		return routes, nil
	}
	select {
	case c.finding <- struct{}{}:
		defer func() { <-c.finding }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if routes := current(); routes != nil {
		return routes, nil
	}
	preferences, err := soa.New(c.pool).Preferences.Get(ctx, bootstrapPreference)
	if err != nil {
		if err = fmt.Errorf("ask Teamcenter where FMS is: %w", err); soa.Transient(err) {
			return nil, c.beginOutage(err)
		}
		return nil, err
	}
	var routes []route
	if gateway, ok := c.pool.Gateway(); ok {
		routes = append(routes, route{gateway.URL, true})
	}
	for _, value := range preferences[bootstrapPreference] {
		for address := range strings.SplitSeq(value, ",") {
			if u, err := url.Parse(strings.TrimSpace(address)); err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") {
				routes = append(routes, route{url: u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/")})
			}
		}
	}
	if routes == nil {
		return nil, c.beginOutage(&soa.Error{Kind: soa.ErrAway,
			Message: "Teamcenter does not say where FMS is: set its preference " + bootstrapPreference + " to an FSC's URL, such as http://host:4544"})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.routes, c.found = routes, time.Now()
	return routes, nil
}

// reached ends an outage, and may put r first for the transfers that follow.
func (c *Client) reached(r route, prefer bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outage = nil
	if i := slices.Index(c.routes, r); prefer && i > 0 {
		c.routes = slices.Concat([]route{r}, c.routes[:i], c.routes[i+1:])
	}
}

// Check returns the address at which FMS answers. It moves no file.
func (c *Client) Check(ctx context.Context) (address string, err error) {
	err = c.transfer(ctx, func(w *watch, r route) error {
		page := "/"
		if r.gateway {
			page = "/ping"
		}
		response, err := c.do(w, r, http.MethodGet, page, "", nil)
		if err != nil {
			return err
		}
		defer discard(response)
		// With no ticket a refusal is the right answer.
		if response.StatusCode >= http.StatusInternalServerError {
			return refusal(r, response, "")
		}
		address = r.url
		return nil
	})
	return address, err
}

// do sends one request. An FSC gets no cookies: the ticket is the authority.
func (c *Client) do(w *watch, r route, method, page, ticket string, form *form) (*http.Response, error) {
	request, err := http.NewRequestWithContext(w.ctx, method, r.url+page, nil)
	if err != nil {
		return nil, fmt.Errorf("%s is not a usable address for FMS", r.url)
	}
	if strings.ContainsFunc(ticket, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return nil, errors.New("the file's ticket holds control characters, so it is not one of Teamcenter's")
	}
	client := c.direct
	if r.gateway {
		gateway, ok := c.pool.Gateway()
		if !ok {
			return nil, failure{error: fmt.Errorf("not logged in at %s", r.url), away: true, loggedOut: true}
		}
		client, request.Header = gateway.Client, gateway.Header
	} else if ticket != "" {
		request.Header.Set("X-Ticket", ticket)
		request.Header.Set("X-Policy", "TCM")
	}
	if form != nil {
		request.Header.Set("Content-Type", form.contentType)
		request.Body, request.ContentLength = io.NopCloser(form), form.length
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, broken(w, r, err)
	}
	return response, nil
}

// discard reads what is left of a short reply, so that its connection can be used again.
func discard(response *http.Response) {
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10)
	response.Body.Close()
}
