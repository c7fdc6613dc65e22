package soa

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"strings"
)

const tokenHeader = "X-XSRF-TOKEN"

// root is where Active Workspace's gateway has its own pages, if the pool's URL is that gateway's /tc.
func (p *Pool) root() string {
	root := *p.base
	root.Path, root.RawPath = strings.TrimRight(path.Dir("/"+strings.TrimPrefix(root.Path, "/")), "/"), ""
	return root.String()
}

// token returns the XSRF token, which only Active Workspace's gateway sets, and may change with any reply.
func (s *session) token() string {
	for _, cookie := range s.web.Jar.Cookies(s.pool.base) {
		if cookie.Name == "XSRF-TOKEN" {
			token, _ := url.PathUnescape(cookie.Value) // a malformed token is no token
			return token
		}
	}
	return ""
}

// fetchToken reports no error: the login that follows it does.
func (s *session) fetchToken(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, s.pool.config.Timeout)
	defer cancel()
	if request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.pool.root()+"/", nil); err == nil {
		if response, err := s.web.Do(request); err == nil {
			response.Body.Close()
		}
	}
}

// Gateway is a login at Active Workspace's gateway, for moving files through it.
type Gateway struct {
	URL    string       // without /tc
	Client *http.Client // has the session's cookies, and follows no redirect
	Header http.Header  // to send with each request
}

// Gateway returns a session that is logged in through Active Workspace's gateway, if there is one now.
func (p *Pool) Gateway() (Gateway, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// The session that answered last is the one known to be alive.
	if s := p.lastAnswered; s != nil {
		if token := s.token(); token != "" {
			header := http.Header{}
			header.Set(tokenHeader, token)
			return Gateway{p.root(), s.web, header}, true
		}
	}
	return Gateway{}, false
}

// Transport returns the pool's connections, with its CA and proxy, for moving files.
func (p *Pool) Transport() http.RoundTripper { return p.transport }
