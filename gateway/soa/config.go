package soa

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// Config says where and as whom a Pool logs in.
type Config struct {
	URL         string // the web tier or Active Workspace's gateway, such as http://host:7001/tc
	User, Group string
	// Password is asked at each login, so that a changed password needs no restart.
	Password func() (string, error)
	// RefusalFile is where a refused password is noted, so that no other process that names this file tries it. If
	// blank, only this pool knows.
	RefusalFile string
	Sessions    int    // tcservers held at most; 4 if zero
	CAFile      string // PEM certificates to trust besides the system's
	// Discriminator keeps this pool's tcservers apart from others of the same user; the session's number is added.
	// A stable one lets a restarted program reattach to its tcservers. If blank, a random one is used.
	Discriminator string
	Proxy         string        // an HTTP proxy's URL; if blank none is used, whatever the environment says
	Timeout       time.Duration // for one call; 2 minutes if zero
	NoMerge       bool          // sends every call alone, to measure what merging gains
	Log           *slog.Logger
}

// check fills in the defaults and returns the parsed URL. Its errors never repeat a URL, which may hold a password.
func (c *Config) check() (*url.URL, error) {
	base, err := url.Parse(strings.TrimRight(strings.TrimSpace(c.URL), "/"))
	switch {
	case err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "":
		return nil, errors.New("the Teamcenter URL must look like http://host:7001/tc")
	case base.User != nil || base.RawQuery != "" || base.Fragment != "":
		return nil, errors.New("the Teamcenter URL must have no user, password, ? or # in it, like http://host:7001/tc")
	case c.User == "" || c.Password == nil:
		return nil, errors.New("a Teamcenter user and password are needed")
	case c.Sessions < 0:
		return nil, errors.New("the number of Teamcenter sessions must be at least 1")
	}
	c.Sessions = cmp.Or(c.Sessions, 4)
	c.Timeout = cmp.Or(c.Timeout, 2*time.Minute)
	c.Discriminator = cmp.Or(c.Discriminator, "tcdispatch-"+rand.Text()[:8])
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	return base, nil
}

// transport is shared by the sessions and by file transfers.
func (c *Config) transport() (*http.Transport, error) {
	t := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: 5 * time.Second, KeepAlive: 5 * time.Second}).DialContext,
		TLSHandshakeTimeout: 20 * time.Second,
		MaxIdleConnsPerHost: 128,
		// Below the 20 s after which Tomcat often closes an idle connection: a write sent as it does has an unknown outcome.
		IdleConnTimeout: 15 * time.Second,
	}
	if c.Proxy != "" {
		proxy, err := url.Parse(c.Proxy)
		if err != nil || proxy.Host == "" {
			return nil, errors.New("the proxy's URL must look like http://host:3128")
		}
		t.Proxy = http.ProxyURL(proxy)
	}
	if c.CAFile != "" {
		pem, err := os.ReadFile(c.CAFile)
		if err != nil {
			return nil, fmt.Errorf("read Teamcenter's CA file: %w", err)
		}
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, fmt.Errorf("read the system's certificates: %w", err)
		}
		if !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the CA file %s holds no PEM certificate (-----BEGIN CERTIFICATE-----)", c.CAFile)
		}
		t.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return t, nil
}
