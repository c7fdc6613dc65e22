package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/fms"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins/login"
)

const (
	// Someone waits for these: for the login, and for all the checks after it.
	loginPatience, checksPatience = 15 * time.Second, 5 * time.Minute
	installedFlag                 = "DISPATCHER_CLIENT_INSTALLED"
)

// unpublished is the services of which Siemens promises nothing, and what needs each.
var unpublished = [][2]string{
	{"Internal-Core-2008-06-DispatcherManagement", "queryDispatcherRequests and updateDispatcherRequests, without which no request can be claimed"},
	{"Internal-Core-2008-06-FileManagement", "getRegularFileTicketsForUpload and commitRegularFiles, without which no log can be attached to a request"},
}

func (e *exam) checkTeamcenter(ctx context.Context) {
	tried := map[string]bool{}
	if c := e.client; e.HasClient && c.URL != "" && c.User != "" {
		e.turnedAway = !e.visit(ctx, c.Teamcenter(), c.Where, tried, e.checkServer)
	}
	for _, spec := range e.module.Translators {
		if own, err := login.FromSettings(spec.Settings); e.hasModule && err == nil {
			e.visit(ctx, own.Config(), func(string) config.Place { return config.Place{File: spec.SettingsFile} }, tried, nil)
		}
	}
}

// visit logs in, unless the same login was tried before: each refusal counts towards locking the account.
func (e *exam) visit(ctx context.Context, as soa.Config, where func(key string) config.Place, tried map[string]bool,
	then func(context.Context, *soa.Pool, soa.SessionInfo),
) (loggedIn bool) {
	password, err := as.Password()
	key := strings.Join([]string{as.URL, as.User, as.Group, as.CAFile, as.Proxy, password}, "\n")
	if err != nil || tried[key] {
		return false // the offline checks report a password that cannot be read
	}
	tried[key], as.Sessions = true, 1
	pool, err := soa.NewPool(as)
	if err != nil {
		e.add(where("Service.Tc.CAFile").Errorf("Service.Tc.CAFile: %v", err))
		return false
	}
	defer pool.Close()
	first, cancel := context.WithTimeout(ctx, loginPatience)
	defer cancel()
	info, err := soa.New(pool).Session.Info(first, soa.NoProperties)
	switch {
	case errors.Is(err, soa.ErrLoginRefused):
		e.add(where("Service.Tc.User").Errorf("%v: check Service.Tc.User, Service.Tc.Group and the password, which must be plain text "+
			"(Dispatcher's encrypted password file cannot be read)", err))
	case err != nil && first.Err() != nil && pool.Away() == nil:
		e.add(where("Tc.URL").Errorf("Teamcenter does not answer at this Tc.URL within %s: it may hang or, if a tcserver is just starting, need another try", loginPatience))
	case err != nil:
		e.add(where("Tc.URL").Errorf("Teamcenter does not answer at this Tc.URL: %v", cmp.Or(pool.Away(), err)))
	default:
		e.Passed = append(e.Passed, fmt.Sprintf("Teamcenter %s at %s lets %s log in", info.Version, as.URL, as.User))
		if then != nil {
			rest, cancel := context.WithTimeout(ctx, checksPatience)
			defer cancel()
			then(rest, pool, info)
		}
	}
	return err == nil
}

func (e *exam) checkServer(ctx context.Context, pool *soa.Pool, info soa.SessionInfo) {
	tc, at := soa.New(pool), e.client.Where("Tc.URL")
	e.checkOperations(ctx, tc, at)
	switch values, err := tc.Preferences.Get(ctx, installedFlag); {
	case err != nil:
		e.add(at.Errorf("the preferences cannot be read: %v", err))
	case !slices.ContainsFunc(values[installedFlag], isOn):
		e.add(at.Errorf("the preference %s is not set, so Teamcenter creates no requests: set it to true for the site", installedFlag))
	}
	if addr, err := fms.New(pool).Check(ctx); err != nil {
		e.add(at.Errorf("FMS cannot be reached (%v): check that the FSC runs, and the preference Fms_BootStrap_Urls", err))
	} else {
		e.Passed = append(e.Passed, "FMS answers at "+addr)
	}
	m := &model{exam: e, tc: tc, anchor: info.User.Ref, types: map[string]answer{}, relations: map[string]error{}}
	for _, service := range e.client.Routed() {
		m.checkRoute(ctx, service)
	}
}

func isOn(value string) bool {
	return !slices.Contains([]string{"", "false", "0", "no", "off"}, strings.ToLower(strings.TrimSpace(value)))
}

// checkOperations trusts a query over the server's list, which may leave out what is unpublished.
func (e *exam) checkOperations(ctx context.Context, tc *soa.Client, at config.Place) {
	_, queryErr := request.Store{TC: tc}.Find(ctx, request.Query{TaskIDs: []string{"tcdispatch-doctor"}})
	offered, err := tc.Session.Services(ctx)
	listsUnpublished := slices.ContainsFunc(offered, func(name string) bool { return strings.HasPrefix(name, "Internal-") })
	const remedy = "check that Teamcenter's Dispatcher feature is installed, and keep Siemens' client until it is offered"
	for i, service := range unpublished {
		switch missing := err == nil && !slices.Contains(offered, service[0]); {
		case i == 0 && queryErr != nil:
			e.add(at.Errorf("Teamcenter does not offer the unpublished operations %s (%v): %s", service[1], queryErr, remedy))
		case i > 0 && missing && (listsUnpublished || queryErr != nil):
			e.add(at.Errorf("Teamcenter does not offer the unpublished operations %s (%s is not listed): %s", service[1], service[0], remedy))
		}
	}
	if queryErr == nil {
		e.Passed = append(e.Passed, "Teamcenter answers a query for requests")
	}
}
