package tcmock

import "slices"

const bootstrapPreference = "Fms_BootStrap_Urls"

// preference returns a preference's values, or nil if it is not set. The FSC is by default at the server's own address.
func (c *call) preference(name string) []string {
	if o := c.db.names[nameKey{preferenceClass, name}]; o != nil && len(o.Values) > 0 {
		return o.Values
	}
	if name == bootstrapPreference {
		return []string{c.origin}
	}
	return nil
}

// preferenceNames returns those of the names that are set: all, for no names or "*".
// That an unknown name is skipped without an error is inferred.
func (c *call) preferenceNames(names []string) []string {
	if len(names) == 0 || slices.Contains(names, "*") {
		names = []string{bootstrapPreference}
		for _, o := range c.db.allNamed(preferenceClass) {
			names = append(names, o.Name)
		}
		slices.Sort(names)
	}
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return c.preference(name) == nil })
}

func getPreferences(c *call, in *struct {
	Names list[string] `json:"preferenceNames"`
}) {
	c.array("response")
	for _, name := range c.preferenceNames(in.Names) {
		values := c.preference(name)
		c.object("")
		c.object("definition")
		c.members("name", name, "category", "General", "description", "", "protectionScope", "Site")
		c.number("type", 0)
		c.boolean("isArray", len(values) > 1 || name == bootstrapPreference)
		c.boolean("isDisabled", false)
		c.boolean("isEnvEnabled", false)
		c.boolean("isOOTBPreference", true)
		c.end(1)
		c.object("values")
		c.texts("values", values)
		c.text("valueOrigination", "Site")
		c.end(2)
	}
	c.end(1)
}

func getScopedPreferences(c *call, in *struct {
	Requested list[struct {
		Scope string       `json:"scope"`
		Names list[string] `json:"names"`
	}] `json:"requestedPrefs"`
}) {
	c.array("preferences")
	for _, requested := range in.Requested {
		for _, name := range c.preferenceNames(requested.Names) {
			c.object("")
			c.members("name", name, "scope", requested.Scope)
			c.texts("values", c.preference(name))
			c.end(1)
		}
	}
	c.end(1)
}
