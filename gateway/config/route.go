package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// Kind says what does a Prepare or a Load.
type Kind string

// The kinds of Stage.
const (
	None   Kind = "none"
	Basic  Kind = "basic"
	Plugin Kind = "plugin"
	Java   Kind = "java"
)

// Stage is a service's Prepare or Load.
type Stage struct {
	Kind Kind
	// Path is a plugin's absolute path or bundled name, or a Java class.
	Path string
}

// Route is the Translator.P.s keys of one service: what the client does before and after its translator.
type Route struct {
	Prepare, Load   Stage
	CheckDuplicates bool
	LogsForComplete bool
	SourceTypes     []string
	// Settings is every Translator.P.s.KEY as KEY, and under their full names the keys that the basic pair shares
	// between services. It never holds the login. It is shared: do not change it.
	Settings map[string]string

	key    string // Translator.P.s.
	first  Place  // of its keys, or the file that they belong in
	faults []Problem
}

// Route gives a service's route. One that the settings do not mention has neither Prepare nor Load.
func (c *Client) Route(service request.Service) Route {
	route, ok := c.routes[service]
	if !ok {
		route = c.unrouted
		route.key = RouteKey(service, "")
	}
	return route
}

// Routed gives the services that have keys, sorted.
func (c *Client) Routed() []request.Service {
	return slices.SortedFunc(maps.Keys(c.routes), CompareServices)
}

// RouteKey gives the full name of a service's key.
func RouteKey(service request.Service, key string) string {
	return "Translator." + service.Provider + "." + service.Name + "." + key
}

// IsJava says whether the service needs one of the Java classes that cannot run here.
func (r Route) IsJava() bool { return r.Prepare.Kind == Java || r.Load.Kind == Java }

// Check gives the first reason why the service must not be claimed, or nil.
func (r Route) Check(outputNeeded bool) error {
	if faults := r.Faults(outputNeeded); len(faults) > 0 {
		return faults[0]
	}
	return nil
}

// Faults gives every reason why the service must not be claimed. They are not among the client's Problems,
// since they matter only once a module offers the service.
func (r Route) Faults(outputNeeded bool) []Problem {
	if load := r.Settings["Load"]; !outputNeeded || load != "" && !strings.EqualFold(load, string(None)) {
		return r.faults
	}
	return append(slices.Clip(r.faults), r.first.Errorf("%sLoad is not set, yet the translator's output is needed and would be lost: "+
		`set it to basic or plugin:PATH, or give a direct translator OutputNeeded="false"`, r.key))
}

// routeKeys is the keys that mean something without a plugin. One that ends in a dot is a family.
func routeKeys() []string {
	return []string{"Prepare", "Load", "Duplicate", "LogsForComplete", "SourceTypes", "RevisionProperties", "Result.", "Split."}
}

// A service's name may hold dots, so a known key is looked for first.
var (
	knownRouteKey = regexp.MustCompile(`^Translator\.([^.]+)\.([^A-Z]+?)\.(Prepare|Load|Duplicate|LogsForComplete|SourceTypes|RevisionProperties|(?:Result|Split)\..+)$`)
	otherRouteKey = regexp.MustCompile(`^Translator\.([^.]+)\.([^.]+)\.(.+)$`)
	badCharsKey   = regexp.MustCompile(`^([^.]+)\.(.+)\.BadChars$`)
)

func (c *Client) readRoutes(p *properties, previous map[request.Service]Route) {
	c.unrouted = Route{
		Prepare:         Stage{Kind: None},
		Load:            Stage{Kind: None},
		CheckDuplicates: value(p, "Service.CheckForDuplicateRequests", true, parseBool),
		Settings:        readShared(p),
		first:           Place{File: p.file},
	}
	keys := map[request.Service][]string{}
	for _, key := range p.order {
		for _, pattern := range []*regexp.Regexp{knownRouteKey, otherRouteKey, badCharsKey} {
			if m := pattern.FindStringSubmatch(key); m != nil {
				service := request.Service{Provider: m[1], Name: m[2]}
				keys[service] = append(keys[service], key)
				break
			}
		}
	}
	c.routes = make(map[request.Service]Route, len(keys))
	for service := range keys {
		c.routes[service] = c.Route(service)
	}
	for _, service := range c.Routed() {
		route := c.routes[service]
		route.read(p, keys[service])
		// A Java class is no slip: it hands the service back to Siemens' client.
		if last, ok := previous[service]; ok && last.faults == nil && route.faults != nil && !route.IsJava() {
			for _, fault := range route.faults {
				fault.Message += "; the service's last good settings stay in force"
				p.report(fault)
			}
			route = last
		}
		c.routes[service] = route
	}
}

func readShared(p *properties) map[string]string {
	shared := map[string]string{}
	for _, key := range []string{"Service.StoreJTFilesInSourceVol", "Service.UpdateExistingVisualizationData"} {
		shared[key] = value(p, key, "", func(text string) (string, error) {
			on, err := parseBool(text)
			return strconv.FormatBool(on), err
		})
	}
	shared["Service.DataSetOwner"] = strings.ToUpper(p.text("Service.DataSetOwner"))
	shared["TaskPrep.BadChars"] = p.exact("TaskPrep.BadChars")
	maps.DeleteFunc(shared, func(_, value string) bool { return value == "" })
	return shared
}

func (r *Route) read(all *properties, keys []string) {
	p := all.failingTo(func(problem Problem) { r.faults = append(r.faults, problem) })
	r.first = p.place(keys[0])
	r.Prepare = readStage(p, r.key+"Prepare", "TaskPrep")
	r.Load = readStage(p, r.key+"Load", "DatabaseOperation")
	r.CheckDuplicates = value(p, r.key+"Duplicate", true, parseBool) && r.CheckDuplicates
	r.LogsForComplete = value(p, r.key+"LogsForComplete", false, parseBool)
	r.SourceTypes = slices.DeleteFunc(p.list(r.key+"SourceTypes"), func(name string) bool { return name == "" })
	r.Settings = maps.Clone(r.Settings)
	for _, key := range keys {
		name := strings.TrimPrefix(key, r.key)
		switch {
		case p.known[key]:
			r.Settings[name] = plain(p.byKey[key].value)
		case strings.HasPrefix(name, "Result."):
			r.Settings[name] = value(p, key, "", parseResult)
		case strings.HasPrefix(name, "Split."):
			r.Settings[name] = value(p, key, "", parseSuccessor)
		case name == "RevisionProperties":
			r.Settings[name] = strings.Join(p.list(key), ",")
		case name == key: // P.s.BadChars
			r.Settings[key] = p.exact(key)
		default:
			r.readOwn(p, key, name)
		}
	}
	if r.SourceTypes != nil {
		r.Settings["SourceTypes"] = strings.Join(r.SourceTypes, ",")
	}
}

// readOwn reads a key that only the service's own plugin or Java class can know.
func (r *Route) readOwn(p *properties, key, name string) {
	p.known[key] = true
	entry := p.byKey[key]
	r.Settings[name] = entry.value
	if err := entry.check(); err != nil {
		p.fail(entry.Errorf("%s: %v", key, err))
	}
	if p.full() {
		return
	}
	head, rest := name, ""
	if dot := strings.IndexByte(name, '.'); dot >= 0 {
		head, rest = name[:dot+1], name[dot+1:]
	}
	best, slip := misspelt(head, routeKeys())
	if slip || (r.Prepare.Path == "" && r.Load.Path == "") {
		p.report(entry.Warnf("unknown key %q; the nearest known key is %s", clip(key), r.key+best+rest))
	}
}

// Any character outside ASCII counts as a letter: with \pL, compiling this takes 5 MB at every start.
var javaClass = regexp.MustCompile(`^([A-Za-z_$]|[^[:ascii:]])([\w$]|[^[:ascii:]])*(\.([A-Za-z_$]|[^[:ascii:]])([\w$]|[^[:ascii:]])*)+$`)

func readStage(p *properties, key, basicClass string) Stage {
	if !p.unmangled(key) {
		return Stage{Kind: None}
	}
	stage := value(p, key, Stage{Kind: None}, func(text string) (Stage, error) {
		path, isPlugin := strings.CutPrefix(text, "plugin:")
		switch path = strings.TrimSpace(path); {
		case strings.EqualFold(text, "none"):
			return Stage{Kind: None}, nil
		case strings.EqualFold(text, "basic"), text == "com.teamcenter.ets.translator.ugs.basic."+basicClass:
			return Stage{Kind: Basic}, nil
		case isPlugin && path != "":
			path, err := p.plugin(path)
			return Stage{Plugin, path}, err
		case javaClass.MatchString(text):
			return Stage{Java, text}, nil
		}
		return Stage{}, fmt.Errorf("%q must be basic, none or plugin:PATH", clip(text))
	})
	if stage.Kind == Java {
		p.fail(p.place(key).Errorf("%s is the Java class %s, which cannot run here, so the service is never claimed: "+
			"leave it to Siemens' client, or change it to basic or plugin:PATH", key, stage.Path))
	}
	return stage
}

// parseResult checks DatasetType,NamedReference,Relation and takes out its blanks.
func parseResult(text string) (string, error) {
	fields := strings.Split(text, ",")
	for i, field := range fields {
		fields[i] = strings.TrimSpace(field)
	}
	if len(fields) != 3 || slices.Contains(fields, "") {
		return "", fmt.Errorf("%q must be DatasetType,NamedReference,Relation, such as PDF,PDF_Reference,IMAN_Rendering", clip(text))
	}
	return strings.Join(fields, ","), nil
}

func parseSuccessor(text string) (string, error) {
	_, err := request.ParseService(text)
	return text, err
}
