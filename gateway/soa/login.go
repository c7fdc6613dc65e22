package soa

import (
	"context"
	"encoding/json"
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
	if refused := a.recall(); refused.Password == digest(password) && (!refused.Blocked || !s.knock(ctx).fromTeamcenter()) {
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
	case f.err.Kind == ErrLoginRefused || f.denied && !f.badToken:
		// A proxy may put a page of its own in the place of Teamcenter's refusal.
		e := errorf(ErrLoginRefused, "Teamcenter refused the login of user %q: wrong user, password or group. The answer was: %v", config.User, f.err)
		e.Codes = f.err.Codes
		return &fault{err: a.remember(refusedLogin{digest(password), f.denied && s.knock(ctx).denied, *e})}
	case f.err.Kind != ErrAway:
		// Whatever stops a login is no fault of the call that needed it.
		return &fault{err: errorf(ErrAway, "cannot log in to Teamcenter: %v", f.err)}
	default:
		return f
	}
}

// knock makes a call that carries no password, to see who answers. Its fault has no error if the call worked.
func (s *session) knock(ctx context.Context) fault {
	if f := s.postBeforeLogin(ctx, opSessionInfo, nil); f != nil {
		return *f
	}
	return fault{}
}

// fromTeamcenter reports whether a knock got as far as the check of its session.
func (f fault) fromTeamcenter() bool { return f.err == nil || f.loggedOut && len(f.err.Codes) > 0 }

// postBeforeLogin allows for Active Workspace's gateway, which wants a token first and gives one with its first page.
// It sends again only what was forbidden for want of a token, and so never reached Teamcenter.
func (s *session) postBeforeLogin(ctx context.Context, op *operation, body []byte) *fault {
	tokenless := s.token() == ""
	_, f := s.post(ctx, op, NoProperties, State{}, body)
	if f != nil && (f.badToken || f.denied && tokenless) {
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
