package tcmock

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"
	"sync"
	"time"
)

const maxCallSize = 64 << 20

// operationPath returns "Service/operation" from either of the two SOA paths.
func operationPath(path string) (string, bool) {
	if rest, ok := strings.CutPrefix(path, "/tc/JsonRestServices/"); ok {
		return rest, true
	}
	return strings.CutPrefix(path, "/tc/RestServices/")
}

func isSOA(path string) bool {
	_, ok := operationPath(path)
	return ok
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// exchange is a SOA call as the web tier sees it.
type exchange struct {
	*Server
	w        http.ResponseWriter
	r        *http.Request
	switches *Switches
	op       *operation
	body     []byte
	*parsed
	policy  *policy
	session *session
	fault   fault
}

func (s *Server) serveSOA(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "SOA operations take POST", http.StatusMethodNotAllowed)
		return
	}
	body, reply := buffers.Get().(*bytes.Buffer), buffers.Get().(*bytes.Buffer)
	defer buffers.Put(body)
	defer buffers.Put(reply)
	body.Reset()
	reply.Reset()
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxCallSize)); err != nil {
		http.Error(w, "a call may have 64 MiB at most: "+err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	x := &exchange{Server: s, w: w, r: r, switches: s.switches.Load(), body: body.Bytes()}
	err := x.admit()
	if err == nil {
		err = x.serve(reply)
	}
	switch {
	case x.fault == dropReply || x.fault == lateCall:
		abort()
	case err != nil:
		writeException(w, x.switches, err)
	default:
		send(w, http.StatusOK, jsonType, reply.Bytes())
	}
}

// admit takes a call as far as its tcserver.
func (x *exchange) admit() (err error) {
	path, _ := operationPath(x.r.URL.Path)
	if x.op, err = findOperation(path, x.switches); err != nil {
		return err
	}
	x.counts.update(func(c *Stats) { c.Calls[x.op.name]++ })
	if x.parsed, err = x.op.parse(x.body); err != nil {
		return err
	}
	if x.policy, err = x.policies.parse(x.header.Policy); err != nil {
		return err
	}
	x.session = x.pool.find(x.r)
	user := x.session.userName()
	if x.login != nil {
		user = x.login.User
	}
	switch x.fault = x.faults.draw(x.op.name, user); {
	case x.fault == poolExhausted:
		return refuse(codeNoServer, "the pool manager has no tcserver free")
	case x.fault == dropCall:
		abort()
	case x.login != nil:
		return x.logIn()
	case x.session == nil:
		return refuse(codeNoSession, "there is no session: log in")
	}
	return nil
}

func (x *exchange) logIn() error {
	user, err := try(x.Server, func(db *store) (*object, error) { return db.authenticate(x.login) })
	if err != nil {
		x.counts.update(func(c *Stats) { c.RefusedLogins++ })
		return err
	}
	x.pool.logout(x.session)
	if x.session, err = x.pool.open(user, x.login.Discriminator, x.switches.PoolSize); err != nil {
		return err
	}
	x.counts.update(func(c *Stats) { c.Logins++ })
	http.SetCookie(x.w, &http.Cookie{Name: sessionCookie, Value: x.session.id, Path: "/", HttpOnly: true})
	return nil
}

// serve runs the call on its tcserver, which serves one at a time and does not notice a caller that has gone.
func (x *exchange) serve(reply *bytes.Buffer) error {
	server := x.session.server
	server.turn <- struct{}{}
	defer func() { <-server.turn }()
	id, reassigned := x.pool.serverID(x.session)
	if server.process != id {
		server.serverState = serverState{process: id, cache: map[string]*object{}}
	}
	if expected := x.header.State.ServerID; x.login == nil && (reassigned || expected != "" && expected != id) {
		return refuse(codeReassigned, "the session has a new tcserver, and the call did not run")
	}
	x.counts.update(func(c *Stats) { c.Inputs[x.op.name] += x.inputs })
	if x.fault == lateCall {
		faults, _ := x.faults.current()
		hangUp(x.w)
		x.sleep(cmp.Or(time.Duration(faults.LateBy), 200*time.Millisecond))
	}
	x.pass(x.op.name, x.session.userName(), x.body, false)
	// The work is done halfway through the charge and counts towards it, so the sum of the charges is the true limit.
	charge := x.options.CallLatency + time.Duration(x.inputs)*x.options.ObjectLatency
	done := time.Now().Add(charge)
	x.sleep(charge / 2)
	err := x.execute(reply)
	x.sleep(time.Until(done))
	x.pass(x.op.name, x.session.userName(), x.body, true)
	return err
}

func (x *exchange) execute(reply *bytes.Buffer) error {
	server := x.session.server
	if x.header.unloads() || server.alwaysRefresh {
		clear(server.cache)
	}
	c := &call{
		view:     view{db: x.db},
		writer:   writer{buf: reply.AvailableBuffer(), omitEmpty: x.switches.OmitEmptyArrays},
		switches: x.switches, pool: &x.pool, session: x.session, policy: x.policy, origin: origin(x.r),
	}
	return x.db.transact(func() error {
		if c.by, c.failure = x.actor(); c.failure == nil {
			x.op.respond(c, x.run)
		}
		if c.failure != nil {
			return serviceException{c.failure}
		}
		*reply = *bytes.NewBuffer(c.buf)
		return nil
	})
}

// actor applies the header's state, for this call alone, over the session's.
func (x *exchange) actor() (by actor, err error) {
	user, server, state := x.session.user, x.session.server, x.header.State
	by = actor{user, cmp.Or(server.volume, user.User.Volume), server.bypass}
	if state.Bypass != nil {
		by.bypass = bool(*state.Bypass) && x.db.privileged(user)
	}
	if state.Volume != "" && bool(state.FromHeader) && !x.switches.IgnoreHeaderVolume {
		by.volume = state.Volume
		_, err = x.db.find(by.volume, volumeClass)
	}
	return by, err
}
