package soa

import (
	"context"
	"encoding/json"
	"net/http"
)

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
		s.loggedIn = false
		if again || !op.read && !f.notRun {
			return nil, f
		}
	}
}

func (s *session) login(ctx context.Context) *fault {
	if s.loggedIn {
		return nil
	}
	a, config := &s.pool.account, &s.pool.config
	defer a.lock(ctx, config.Timeout)()
	password, err := config.Password()
	if err != nil {
		return &fault{err: errorf(ErrLoginRefused, "no password for Teamcenter user %q: %v", config.User, err)}
	}
	if refused := a.recall(); refused.Password == digest(password) && (!refused.Blocked || !s.admitted(ctx)) {
		return &fault{err: &refused.Error}
	}
	// "descrimator" is Teamcenter's spelling.
	body, _ := json.Marshal(params{"credentials": params{"user": config.User, "password": password, "group": config.Group, "role": "", "locale": "", "descrimator": s.name}})
	switch f := s.postBeforeLogin(ctx, opLogin, body); {
	case f == nil:
		a.forget()
		s.loggedIn = true
		config.Log.Debug("logged in to Teamcenter", "user", config.User, "discriminator", s.name)
		return nil
	case f.err.Kind == ErrLoginRefused || f.status == http.StatusUnauthorized:
		// A proxy may put a page of its own in the place of Teamcenter's refusal, whose status is never 403 (inferred).
		e := errorf(ErrLoginRefused, "Teamcenter refused the login of user %q: wrong user, password or group. The answer was: %v", config.User, f.err)
		e.Codes = f.err.Codes
		return &fault{err: a.remember(refusedLogin{digest(password), f.status != 0 && !s.admitted(ctx), *e})}
	case f.err.Kind != ErrAway:
		// Whatever stops a login is no fault of the call that needed it.
		return &fault{err: errorf(ErrAway, "cannot log in to Teamcenter: %v", f.err)}
	default:
		return f
	}
}

// admitted reports whether a call that carries no password gets as far as being asked for a session.
func (s *session) admitted(ctx context.Context) bool {
	f := s.postBeforeLogin(ctx, opSessionInfo, nil)
	return f == nil || f.loggedOut && f.status != http.StatusUnauthorized && f.status != http.StatusForbidden
}

// postBeforeLogin allows for Active Workspace's gateway, which wants a token first and gives one with its first page.
func (s *session) postBeforeLogin(ctx context.Context, op *operation, body []byte) *fault {
	_, f := s.post(ctx, op, NoProperties, State{}, body)
	if f != nil && f.status == http.StatusForbidden {
		if s.fetchToken(ctx); s.token() != "" {
			_, f = s.post(ctx, op, NoProperties, State{}, body)
		}
	}
	return f
}

func (s *session) logout(ctx context.Context) error {
	if !s.loggedIn {
		return nil
	}
	if _, f := s.post(ctx, opLogout, NoProperties, State{}, nil); f != nil && !Transient(f) {
		return f.err
	}
	return nil
}
