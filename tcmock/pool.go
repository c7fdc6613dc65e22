package tcmock

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"sync"
)

const sessionCookie = "JSESSIONID"

// pool is the pool manager and the web tier's sessions. Neither outlasts the process.
type pool struct {
	mu       sync.Mutex
	sessions map[string]*session
	servers  map[serverKey]*tcserver // an entry stays when its sessions end, since a call may still be running
	inUse    int
	started  int
}

type serverKey struct{ user, discriminator string }

type session struct {
	id         string
	user       *object
	server     *tcserver
	reassigned bool // guarded by the pool
}

// tcserver is shared by the sessions of one user and discriminator.
type tcserver struct {
	turn chan struct{} // full while a call runs; a channel, so that calls run in their order of arrival

	// Guarded by the pool.
	sessions int
	id       string

	// Guarded by turn.
	serverState
}

// serverState is lost when the process is replaced.
type serverState struct {
	process       string // the id that it belongs to
	cache         map[string]*object
	alwaysRefresh bool
	bypass        bool
	volume        string
}

func (p *pool) newID() string {
	p.started++
	return fmt.Sprintf("tcserver%05d@PoolA@%d@MOCK", p.started, 4000+p.started)
}

// open starts a session, on a new tcserver unless the pair has one. A limit of 0 is none.
func (p *pool) open(user *object, discriminator string, limit int) (*session, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sessions == nil {
		p.sessions, p.servers = map[string]*session{}, map[serverKey]*tcserver{}
	}
	key := serverKey{user.Name, discriminator}
	server := p.servers[key]
	if server == nil {
		server = &tcserver{turn: make(chan struct{}, 1)}
	}
	if server.sessions == 0 {
		if limit > 0 && p.inUse >= limit {
			return nil, refuse(codeNoServer, "all %d tcservers of the pool are taken", limit)
		}
		p.inUse++
		p.servers[key], server.id = server, p.newID()
	}
	server.sessions++
	s := &session{id: rand.Text(), user: user, server: server}
	p.sessions[s.id] = s
	return s, nil
}

// find returns the session of a request's cookie, or nil.
func (p *pool) find(r *http.Request) *session {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sessions[cookie.Value]
}

// serverID returns the id of a session's tcserver, and whether the session has yet to hear that it is a new one.
func (p *pool) serverID(s *session) (id string, reassigned bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	reassigned, s.reassigned = s.reassigned, false
	return s.server.id, reassigned
}

func (p *pool) logout(s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end(s)
}

func (p *pool) end(s *session) {
	if s == nil || p.sessions[s.id] == nil {
		return
	}
	delete(p.sessions, s.id)
	if s.server.sessions--; s.server.sessions == 0 {
		p.inUse--
	}
}

// sessionsOf calls do for the sessions of a user, or for all if that is blank.
func (p *pool) sessionsOf(user string, do func(*session)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.sessions {
		if user == "" || s.userName() == user {
			do(s)
		}
	}
}

func (p *pool) expire(user string) { p.sessionsOf(user, p.end) }

func (p *pool) reassign(user string) {
	p.sessionsOf(user, func(s *session) { s.reassigned, s.server.id = true, p.newID() })
}

func (p *pool) size() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.inUse
}

// userName is blank for no session. A user's name never changes, so it can be read outside a transaction.
func (s *session) userName() string {
	if s == nil {
		return ""
	}
	return s.user.Name
}
