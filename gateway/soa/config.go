package soa

import "log/slog"

// Config says where and as whom a Pool logs in.
type Config struct {
	URL         string // the web tier or Active Workspace's gateway, such as http://host:7001/tc
	User, Group string
	// Password is asked at each login, so that a changed password needs no restart.
	Password func() (string, error)
	Sessions int    // tcservers held at most; 4 if zero
	CAFile   string // PEM certificates to trust besides the system's
	// Discriminator keeps this pool's tcservers apart from others of the same user; the session's number is added.
	// A stable one lets a restarted program reattach to its tcservers. If blank, a random one is used.
	Discriminator string
	Proxy         string // an HTTP proxy's URL; if blank none is used, whatever the environment says
	NoMerge       bool   // sends every call alone, to measure what merging gains
	Log           *slog.Logger
}
