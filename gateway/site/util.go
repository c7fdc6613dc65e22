package site

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins/login"
)

// The launchers of dispatcher_util hand over in the environment what must stay off the process list.
const (
	// passwordVariable holds the value of -p=.
	passwordVariable = "TCDISPATCH_UTIL_PASSWORD"
	// lineVariable holds all the arguments, since a batch file cannot take them apart safely.
	lineVariable = "TCDISPATCH_UTIL_ARGUMENTS"
)

// Util is a command line of dispatcher_util.
type Util struct {
	// Action is empty for a list.
	Action     request.Action
	Query      request.Query
	Root       string
	JSON, Help bool

	user, group, password, passwordFile string
}

// ParseUtil reads the arguments, and those that a launcher put in the environment. Its errors never quote a password.
func ParseUtil(args []string, getenv func(string) string) (Util, error) {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-p=") }) {
		return Util{}, errors.New("-p= would stay in the process list: use -pf=FILE, or the launcher in DispatcherClient/bin, which hides it")
	}
	u := Util{password: getenv(passwordVariable)}
	var action string
	var force bool
	texts := map[string]*string{
		"a": &action, "u": &u.user, "g": &u.group, "p": &u.password, "pf": &u.passwordFile, "root": &u.Root,
	}
	switches := map[string]*bool{"force": &force, "json": &u.JSON, "h": &u.Help, "help": &u.Help}
	for args = slices.Concat(args, config.Words(getenv(lineVariable))); len(args) > 0; args = args[1:] {
		if args[0] == "--root" && len(args) > 1 {
			args = append([]string{"-root=" + args[1]}, args[2:]...)
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		switch {
		case switches[name] != nil && !hasValue:
			*switches[name] = true
		case !hasValue || args[0][0] != '-':
			return u, errors.New("each argument but -force and -json must have the form -name=value, with no blank around the =")
		case texts[name] != nil:
			*texts[name] = value
		default:
			if err := u.narrow(name, value); err != nil {
				return u, err
			}
		}
	}
	if u.Help {
		return u, nil
	}
	return u, u.choose(action, force)
}

// narrow takes a comma-separated list of values of which a request must have one.
func (u *Util) narrow(name, list string) error {
	for item := range strings.SplitSeq(list, ",") {
		var err error
		switch item = strings.TrimSpace(item); {
		case !slices.Contains([]string{"taskid", "provider", "service", "state", "priority"}, name):
			return fmt.Errorf("there is no flag -%s", name)
		case item == "": // an unset variable in a script must not widen a delete
			err = errors.New("a value is empty")
		case name == "taskid":
			u.Query.TaskIDs = append(u.Query.TaskIDs, item)
		case name == "provider" && u.Query.Provider != "":
			err = errors.New("give only one")
		case name == "provider":
			u.Query.Provider = item
		case name == "service":
			u.Query.Services = append(u.Query.Services, item)
		case name == "state":
			var state request.State
			state, err = request.ParseState(item)
			u.Query.States = append(u.Query.States, state)
		default:
			priority, bad := strconv.Atoi(item)
			if u.Query.Priorities = append(u.Query.Priorities, priority); bad != nil || priority < 0 || priority > 3 {
				err = fmt.Errorf("%q must be a number from 0 to 3", item)
			}
		}
		if err != nil {
			return fmt.Errorf("-%s: %w", name, err)
		}
	}
	return nil
}

func (u *Util) choose(action string, force bool) error {
	q := &u.Query
	everything := q.Provider == "" && len(q.TaskIDs)+len(q.Services)+len(q.States)+len(q.Priorities) == 0
	switch strings.ToLower(action) {
	case "list":
		if everything {
			q.States = request.States() // Teamcenter refuses a query with no condition
		}
		return nil
	case "resubmit":
		if u.Action = request.Resubmit; force {
			u.Action = request.ForceResubmit
		}
	case "delete":
		u.Action = request.Remove
	default:
		return errors.New("-a= must be list, resubmit or delete")
	}
	if everything {
		return fmt.Errorf("-a=%s needs -taskid=, or one of -provider=, -service=, -state= and -priority=", action)
	}
	return nil
}

// Login is the client's, with what the flags change. Another user is never tried with the client's password.
func (u Util) Login(client *config.Client) (soa.Config, error) {
	tc := client.Teamcenter()
	if u.user != "" && u.user != tc.User {
		if u.password+u.passwordFile == "" {
			return tc, fmt.Errorf("-u=%s needs its password: add -pf=FILE or -p=", u.user)
		}
		tc.User, tc.Group = u.user, ""
	}
	tc.Group, tc.Sessions = cmp.Or(u.group, tc.Group), 1
	if u.passwordFile != "" {
		tc.Password = func() (string, error) { return login.ReadPassword(u.passwordFile) }
	} else if u.password != "" {
		tc.Password = func() (string, error) { return u.password, nil }
	}
	_, err := tc.Password()
	return tc, err
}
