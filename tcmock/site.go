package tcmock

import (
	"cmp"
	"errors"
	"fmt"
)

// User is an account. In a seed file, one that exists keeps whatever is left blank.
type User struct {
	Name     string `json:"name"`
	Password string `json:"password,omitzero"` // defaults to the name
	Group    string `json:"group,omitzero"`    // defaults to Engineering; members of dba may use bypass
	Volume   string `json:"volume,omitzero"`   // defaults to "volume"
	// Access is "all" (the default), "own" to create objects and change only those it owns, or "read".
	Access string `json:"access,omitzero"`
}

const (
	adminGroup = "dba"
	siteName   = "tcmock"
	ownAccess  = "own"
	readAccess = "read"
)

// builtins is what Teamcenter has before any user's data.
var builtins = &Seed{
	Users:        []User{{Name: "infodba", Group: adminGroup}, {Name: "dcproxy", Group: adminGroup}, {Name: defaultOwner}},
	DatasetTypes: builtinDatasetTypes,
	Preferences: map[string][]string{
		"DISPATCHER_CLIENT_INSTALLED": {"true"},
		"TS_successful_states":        {"COMPLETE", "SUPERSEDED", "NO_TRANS"},
		"TS_unsuccessful_states":      {"TERMINAL"},
		"TS_inprocess_states":         {"PREPARING", "SUPERSEDING", "SCHEDULED", "TRANSLATING", "LOADING"},
	},
}

// ensure returns the object of that name, and adds it if need be.
func (db *store) ensure(c *class, name string) *object {
	if o := db.names[nameKey{c, name}]; o != nil {
		return o
	}
	return db.add(actor{}, c, &object{Name: name})
}

func (db *store) setPreference(name string, values []string) {
	preference := db.ensure(preferenceClass, name)
	preference.Values = values
	db.touch(actor{}, preference)
}

func (db *store) setUser(u User) error {
	if u.Name == "" {
		return errors.New("a user needs a name")
	}
	if err := oneOf("access", u.Access, "all", ownAccess, readAccess); err != nil {
		return fmt.Errorf("user %s: %w", u.Name, err)
	}
	user := db.ensure(userClass, u.Name)
	user.Group = db.ensure(groupClass, cmp.Or(u.Group, db.nameOf(user.Group), "Engineering")).UID
	if user.User == nil {
		user.User = &userData{Password: u.Name}
		user.User.Person = db.add(actor{}, personClass, &object{Name: u.Name}).UID
		user.User.Member = db.add(actor{}, memberClass, &object{Name: u.Name}).UID
		user.User.Home = db.add(actor{user: user}, homeClass, &object{Name: "Home", Description: u.Name}).UID
	}
	d := user.User
	d.Password, d.Access = cmp.Or(u.Password, d.Password), cmp.Or(u.Access, d.Access)
	d.Volume = db.ensure(volumeClass, cmp.Or(u.Volume, db.nameOf(d.Volume), "volume")).UID
	db.touch(actor{}, user)
	return nil
}

func (db *store) setDatasetType(t DatasetType) error {
	if t.Name == "" || len(t.References) == 0 {
		return fmt.Errorf("dataset type %q needs a name and a named reference", t.Name)
	}
	if c := db.classes[t.Name]; c != nil && c.parent != datasetClass {
		return fmt.Errorf("dataset type %q: another kind of type has that name", t.Name)
	}
	o := db.ensure(typeClass, t.Name)
	o.References = t.References
	db.touch(actor{}, o)
	return nil
}
