package config

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/tcdispatch/tcdispatch/gateway/request"
	"github.com/tcdispatch/tcdispatch/gateway/soa"
	"github.com/tcdispatch/tcdispatch/plugins/login"
)

// PasswordVariable names the environment variable that holds the password when no file does.
const PasswordVariable = "TCDISPATCH_TC_PASSWORD" //nolint:gosec // a name, not a secret

// Client is the settings of Service.properties and its imports.
type Client struct {
	Part
	// Exists says whether the root has a settings file for a client at all.
	Exists bool

	URL, User, Group     string
	PasswordFile, CAFile string
	Proxy                string
	Sessions             int

	PollingInterval time.Duration
	Lease           time.Duration
	PrepareTimeout  time.Duration
	LoadTimeout     time.Duration
	// CleanSuccessful and CleanUnsuccessful say when finished requests are deleted.
	CleanSuccessful, CleanUnsuccessful Cleanup
	Filter                             Filter

	// ConsoleListen is host:port, or "off".
	ConsoleListen string
	WebhookURL    string
	// StallAfter is how long a request waits before the webhook and the metrics count it as stalled.
	StallAfter time.Duration

	routes   map[request.Service]Route
	unrouted Route
}

// Cleanup deletes, every Interval, the requests that ended more than Threshold ago. A zero Interval means never.
type Cleanup struct {
	Interval, Threshold time.Duration
}

// LoadClient reads the client's settings.
func LoadClient(root string) (*Client, error) { return loadClient(root, &Client{}) }

func loadClient(root string, previous *Client) (*Client, error) {
	l := newLoader(root)
	p := l.properties(l.inRoot(ClientFile))
	exists := p.addWithImports(p.file)
	exists = p.addFile(l.inRoot("DispatcherClient/conf/DispatcherClient.properties")) || exists
	c := &Client{
		Part:   p.part(),
		Exists: exists,

		URL:          value(p, "Tc.URL", "", ParseTeamcenterURL),
		User:         p.text("Service.Tc.User"),
		Group:        p.text("Service.Tc.Group"),
		PasswordFile: p.path("Service.Tc.PasswordFile", ""),
		CAFile:       p.path("Service.Tc.CAFile", ""),
		Proxy:        value(p, "Service.Tc.Proxy", "", parseURL),
		Sessions:     value(p, "Service.Tc.Sessions", 4, between(1, 256)),

		PollingInterval:   value(p, "Service.PollingInterval", time.Second, positive(countOf(time.Second))),
		Lease:             value(p, "Service.Lease", 10*time.Minute, parseDuration),
		PrepareTimeout:    value(p, "Service.PrepareTimeout", time.Hour, parseDuration),
		LoadTimeout:       value(p, "Service.LoadTimeout", time.Hour, parseDuration),
		CleanSuccessful:   readCleanup(p, "Service.RequestCleanup.Successful."),
		CleanUnsuccessful: readCleanup(p, "Service.RequestCleanup.UnSuccessful."),
		Filter:            readFilter(p),

		ConsoleListen: value(p, "Console.Listen", "127.0.0.1:8080", ParseListen),
		WebhookURL:    value(p, "Service.Webhook.URL", "", parseURL),
		StallAfter:    value(p, "Service.Webhook.StallAfter", 5*time.Minute, parseDuration),
	}
	if !exists {
		l.refuse(p.place("").Errorf("the file is missing, so Tc.URL is not set: give --root the folder of a client, or make one with tcdispatch init"))
	}
	for _, needed := range [][2]string{{"Tc.URL", "http://host:7001/tc"}, {"Service.Tc.User", "dcproxy"}} {
		if key := needed[0]; exists && plain(p.byKey[key].value) == "" {
			l.refuse(p.place(key).Errorf("%s is not set: add a line such as %s=%s", key, key, needed[1]))
		}
	}
	c.readRoutes(p, previous.routes)
	return c, c.finish()
}

// Teamcenter says how to log in.
func (c *Client) Teamcenter() soa.Config {
	return soa.Config{URL: c.URL, User: c.User, Group: c.Group, Password: c.Password, Sessions: c.Sessions, CAFile: c.CAFile, Proxy: c.Proxy}
}

// Password reads the password afresh, so that a corrected one needs no restart.
func (c *Client) Password() (string, error) {
	fromVariable := os.Getenv(PasswordVariable)
	if c.PasswordFile != "" {
		password, err := login.ReadPassword(c.PasswordFile)
		if fromVariable == "" || !errors.Is(err, fs.ErrNotExist) {
			return password, err
		}
	}
	if fromVariable == "" {
		return "", fmt.Errorf("there is no password for %s: put it in a file as plain text and name that in Service.Tc.PasswordFile, "+
			"or set the variable %s (Dispatcher's encrypted password file cannot be read)", c.User, PasswordVariable)
	}
	return fromVariable, nil
}

// ParseTeamcenterURL checks the address of a web tier or an Active Workspace gateway.
func ParseTeamcenterURL(text string) (string, error) {
	if u, err := url.Parse(text); err == nil && u.User != nil {
		return "", errors.New("the address must not hold a login, which would reach the logs: use Service.Tc.User and Service.Tc.PasswordFile")
	}
	return parseURL(strings.TrimRight(text, "/"))
}

func readCleanup(p *properties, prefix string) Cleanup {
	return Cleanup{
		Interval:  value(p, prefix+"Interval", 0, countOf(time.Minute)),
		Threshold: value(p, prefix+"Threshold", 24*time.Hour, countOf(time.Minute)),
	}
}

// ParseListen checks the address of the console.
func ParseListen(text string) (string, error) {
	if strings.EqualFold(text, "off") {
		return "off", nil
	}
	_, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = between(0, 65535)(port)
	}
	if err != nil {
		return "", fmt.Errorf("%q must be of the form host:port, or off", clip(text))
	}
	return text, nil
}
