package soa

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"
)

// account lets one session log in at a time, so that a wrong password is tried once and never locks the user out.
type account struct {
	mu      sync.Mutex
	refused [sha256.Size]byte // the last password that was refused
	refusal *fault
}

// call sends one call, logging in first if need be, and once more if the session turns out to have ended.
func (s *session) call(ctx context.Context, op *operation, policy Policy, state State, body []byte) ([]byte, *fault) {
	for again := false; ; again = true {
		if f := s.login(ctx); f != nil {
			return nil, &fault{err: f.err, notRun: true}
		}
		reply, f := s.post(ctx, op, policy, state, body)
		if f == nil || !f.loggedOut {
			return reply, f
		}
		s.loggedIn.Store(false)
		if again || !op.read && !f.notRun {
			return nil, f
		}
	}
}

func (s *session) login(ctx context.Context) *fault {
	if s.loggedIn.Load() {
		return nil
	}
	a, config := &s.pool.account, &s.pool.config
	a.mu.Lock()
	defer a.mu.Unlock()
	password, err := config.Password()
	if err != nil {
		return &fault{err: errorf(ErrLoginRefused, "no password for Teamcenter user %q: %v", config.User, err)}
	}
	digest := sha256.Sum256([]byte(password))
	if a.refusal != nil && a.refused == digest {
		return a.refusal
	}
	// "descrimator" is Teamcenter's spelling.
	body, _ := json.Marshal(params{"credentials": params{"user": config.User, "password": password, "group": config.Group, "role": "", "locale": "", "descrimator": s.name}})
	_, f := s.post(ctx, opLogin, NoProperties, State{}, body)
	if f != nil && f.forbidden {
		// Active Workspace's gateway wants a token before the login, and gives one with its first page.
		s.fetchToken(ctx)
		_, f = s.post(ctx, opLogin, NoProperties, State{}, body)
	}
	switch {
	case f == nil:
		a.refusal = nil
		s.loggedIn.Store(true)
		config.Log.Debug("logged in to Teamcenter", "user", config.User, "discriminator", s.name)
	case f.err.Kind == ErrLoginRefused || f.unauthorized && len(f.err.Codes) == 0:
		e := errorf(ErrLoginRefused, "Teamcenter refused the login of user %q: wrong user, password or group. "+
			"That password is not tried again until it changes or this program restarts. The answer was: %v", config.User, f.err)
		e.Codes = f.err.Codes
		a.refused, a.refusal = digest, &fault{err: e}
		return a.refusal
	case f.err.Kind != ErrAway:
		// Whatever stops a login is no fault of the call that needed it.
		return &fault{err: errorf(ErrAway, "cannot log in to Teamcenter: %v", f.err)}
	}
	return f
}

func (s *session) logout(ctx context.Context) error {
	if !s.loggedIn.Swap(false) {
		return nil
	}
	if _, f := s.post(ctx, opLogout, NoProperties, State{}, nil); f != nil && !Transient(f) {
		return f.err
	}
	return nil
}
