package tcmock

import (
	"maps"
	"slices"
)

// The release that the mock passes for, which is the one that replies were recorded from.
const (
	serverVersion  = "V13000.3.0.20211122.00"
	displayVersion = "13.3:20211122.00"
	locale         = "en_US"
	syslogFile     = "tcserver.syslog"
)

type credentials struct {
	User          string `json:"user"`
	Password      string `json:"password"`
	Group         string `json:"group"`
	Discriminator string `json:"descrimator"`
}

type loginInput struct {
	Credentials credentials `json:"credentials"`
}

func (in *loginInput) credentials() *credentials { return &in.Credentials }

type oldLoginInput struct {
	User          string `json:"username"`
	Password      string `json:"password"`
	Group         string `json:"group"`
	Discriminator string `json:"sessionDiscriminator"`
}

func (in *oldLoginInput) credentials() *credentials { return (*credentials)(in) }

func (db *store) authenticate(c *credentials) (*object, error) {
	user := db.names[nameKey{userClass, c.User}]
	if user == nil || user.User.Password != c.Password {
		return nil, refuse(codeBadLogin, "the user name or the password is wrong")
	}
	if c.Group != "" && c.Group != db.nameOf(user.Group) {
		return nil, refuse(codeBadGroup, "user %s is not in the group %q", c.User, c.Group)
	}
	user.User.LastLogin = db.now
	db.touch(actor{}, user)
	return user, nil
}

func login(c *call, _ *loginInput) {
	c.object("serverInfo")
	c.members("DisplayVersion", displayVersion, "HostName", siteName, "Locale", locale, "LogFile", syslogFile,
		"SiteLocale", locale, "TcServerID", c.session.server.process, "UserID", c.by.user.Name, "Version", serverVersion)
	c.end(1)
	c.object("PartialErrors")
	c.end(1)
}

func oldLogin(c *call, _ *oldLoginInput) {
	c.plainRef("user", c.by.user)
	c.plainRef("groupMember", c.db.objects[c.by.user.User.Member])
}

func logout(c *call, _ *struct{}) { c.pool.logout(c.session) }

// scalarResult is the member that holds a result which is not a struct. The name is invented.
const scalarResult = "out"

func logoutClients(c *call, _ *struct{}) {
	c.pool.logout(c.session)
	c.boolean(scalarResult, true)
}

func getAvailableServices(c *call, _ *struct{}) {
	names := slices.Sorted(maps.Keys(services))
	c.texts("serviceNames", slices.DeleteFunc(names, isInternal))
}

func refreshPOMCachePerRequest(c *call, in *struct {
	Refresh bool `json:"refresh"`
}) {
	c.session.server.alwaysRefresh = in.Refresh
	c.boolean(scalarResult, true)
}

func getTCSessionInfo(c *call, _ *struct{}) {
	privileged, role := c.db.privileged(c.by.user), "Designer"
	if privileged {
		role = "DBA"
	}
	c.members("serverVersion", serverVersion, "transientVolRootDir", "/transientVolume")
	c.number("moduleNumber", -1)
	c.boolean("bypass", c.by.bypass)
	c.boolean("privileged", privileged)
	for _, name := range []string{"isInV7Mode", "journaling", "appJournaling", "secJournaling", "admJournaling", "isPartBOMUsageEnabled", "isSubscriptionMgrEnabled"} {
		c.boolean(name, false)
	}
	c.plainRef("user", c.by.user)
	c.plainRef("group", c.db.objects[c.by.user.Group])
	c.plainRef("role", c.db.names[nameKey{roleClass, role}])
	c.plainRef("tcVolume", c.db.objects[c.by.volume])
	c.plainRef("project", nil)
	c.plainRef("workContext", nil)
	c.plainRef("site", c.db.names[nameKey{siteClass, siteName}])
	c.texts("textInfos", nil)
	c.object("extraInfo")
	c.members("DisplayVersion", displayVersion, "TCServerLocale", locale, "TcServerEncoding", "UTF-8",
		"TcServerID", c.session.server.process, "TransportSchema", "2.0.0", "displayCurrentCountryPage", "false",
		"hostName", siteName, "locationCodePref", "", "syslogFile", syslogFile, "systemType", "Teamcenter")
	c.end(1)
}

func setUserSessionState(c *call, in *struct {
	Pairs list[struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	}] `json:"pairs"`
}) {
	for i, pair := range each(c, in.Pairs) {
		c.failed(input{index: i}, c.setSessionState(pair.Name, pair.Value))
	}
}

// setSessionState ignores the names that the mock does not model. That "volume" takes a uid is inferred.
func (c *call) setSessionState(name, value string) error {
	switch server := c.session.server; name {
	case "fnd0bypassflag":
		on := value == "1" || value == "true"
		if on && !c.db.privileged(c.by.user) {
			return refuse(codeAccessDenied, "only members of %s may use bypass", adminGroup)
		}
		server.bypass = on
	case "volume":
		if _, err := c.db.find(value, volumeClass); err != nil && value != "" {
			return err
		}
		server.volume = value
	}
	return nil
}
