package soa

import (
	"context"

	"github.com/tidwall/gjson"
)

// SessionService is Core Session. Logging in and out is the pool's business.
type SessionService struct{ service }

// SessionInfo describes the session that answered.
type SessionInfo struct {
	Version, ServerID, Host         string
	User, Group, Role, Volume, Site Object
	Privileged, Bypass              bool
}

// Info calls getTCSessionInfo.
func (s SessionService) Info(ctx context.Context, policy Policy) (SessionInfo, error) {
	raw, err := s.send(ctx, opSessionInfo.name, policy, nil)
	if err != nil {
		return SessionInfo{}, err
	}
	v := gjson.ParseBytes(raw)
	data := parseReply(v.Raw, "").data()
	object := func(member string) Object { return data.object(parseRef(v.Get(member))) }
	return SessionInfo{
		Version: v.Get("serverVersion").Str, ServerID: v.Get("extraInfo.TcServerID").Str, Host: v.Get("extraInfo.hostName").Str,
		User: object("user"), Group: object("group"), Role: object("role"), Volume: object("tcVolume"), Site: object("site"),
		Privileged: v.Get("privileged").Bool(), Bypass: v.Get("bypass").Bool(),
	}, nil
}

// Services calls getAvailableServices.
func (s SessionService) Services(ctx context.Context) ([]string, error) {
	output, _, err := s.call(ctx, opServices, NoProperties, params{})
	return texts(output), err
}

// PreferenceService is Administration PreferenceManagement.
type PreferenceService struct{ service }

// Get calls getPreferences. A preference that is not defined is absent from the map. No names means all.
func (s PreferenceService) Get(ctx context.Context, names ...string) (map[string][]string, error) {
	output, _, err := s.call(ctx, opPreferences, NoProperties, params{"preferenceNames": list(names), "includePreferenceDescriptions": false})
	if err != nil {
		return nil, err
	}
	values := map[string][]string{}
	for _, v := range elements(output) {
		values[v.Get("definition.name").Str] = texts(v.Get("values.values"))
	}
	return values, nil
}
