package doctor

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/config"
	"github.com/tcdispatch/tcdispatch/plugins/host"
	"github.com/tcdispatch/tcdispatch/plugins/login"
	"github.com/tcdispatch/tcdispatch/plugins/script"
)

func (e *exam) checkTranslators() {
	for _, entry := range e.module.Entries {
		if entry.Active && e.hasModule {
			e.Translators = append(e.Translators, Translator{entry.Service, e.kind(entry), e.obstacle(entry)})
		}
	}
	if e.hasModule && e.Translators == nil && exists(e.inRoot("Module/conf")) {
		e.add(config.Place{File: e.inRoot(config.TranslatorsFile)}.Warnf(`no translator is active, so this module offers nothing: set isactive="true" on one`))
	}
}

func (e *exam) kind(entry *config.Entry) Kind {
	switch {
	case e.client.Route(entry.Service).Load.Kind != config.None:
		return Indirect
	case !entry.OutputNeeded:
		return Direct
	}
	return Unknown
}

// obstacle reports an entry's faults, and gives the gist of the first thing that keeps it from running.
func (e *exam) obstacle(entry *config.Entry) string {
	var faults []config.Problem
	for spec := entry.Spec; spec != nil; spec = spec.Postprocess {
		faults = append(faults, e.specFaults(entry.Place, spec)...)
	}
	e.add(faults...)
	var routing string
	if e.HasClient {
		if routing = e.routeObstacle(entry.Service, entry.OutputNeeded); routing == "" {
			e.checkInput(entry)
		}
		e.checkCoverage(entry)
	}
	if faults = slices.Concat(entry.Faults, faults); len(faults) > 0 {
		return gist(faults[0], entry.Service.String()+": ")
	}
	return routing
}

// gist cuts a message before its remedy.
func gist(p config.Problem, prefix string) string {
	text := strings.TrimPrefix(p.Message, prefix)
	text, _, _ = strings.Cut(text, ", so the service is never claimed")
	if i := strings.LastIndex(text, ": "); i > len(text)/3 {
		text = text[:i]
	}
	return text
}

// specFaults gives what a module would find out only by running the translator.
func (e *exam) specFaults(at config.Place, spec *host.Spec) (faults []config.Problem) {
	fail := func(format string, args ...any) {
		faults = append(faults, at.Errorf("%s: "+format, append([]any{spec.Service}, args...)...))
	}
	if fault := e.pluginFault(spec.Plugin); fault != "" {
		fail("%s", fault)
	}
	if fault := interpreterFault(spec.Script.Program); fault != "" && spec.Script.Interpreter == "" {
		fail("%s", fault)
	}
	if spec.Checksum != "" {
		if sum, err := host.Checksum(spec.Plugin); err != nil {
			fail("its checksum cannot be taken: %v", err)
		} else if sum != spec.Checksum {
			fail("the checksum of %s is not the pinned one: restore the binary or, if you replaced it, set sha256=%q", spec.Plugin, sum)
		}
	}
	if seats, known := e.seats(); known && spec.Licence != "" && seats[spec.Licence] == 0 {
		fail("the licence pool %s has no seats, and its tasks would wait for ever: set Licence.%[2]s in %s", spec.Licence, e.scheduler.Where("Port").File)
	}
	if file := spec.Settings["Service.Tc.PasswordFile"]; file != "" {
		_, incomplete := login.FromSettings(spec.Settings)
		if _, unread := login.ReadPassword(file); incomplete != nil || unread != nil {
			faults = append(faults, config.Place{File: spec.SettingsFile}.Errorf("%s: %v", spec.Service, cmp.Or(unread, incomplete)))
		}
	}
	return faults
}

func (e *exam) seats() (seats map[string]int, known bool) {
	if !e.hasScheduler && e.roster != nil && e.roster.Schedulers != nil {
		return e.roster.Seats, true
	}
	return e.scheduler.Licences, e.hasScheduler
}

func (e *exam) pluginFault(plugin string) string {
	if !host.Bundled(plugin) {
		if err := config.CheckProgram(plugin); err != nil {
			return err.Error()
		}
		return ""
	}
	if plugin == "" || slices.Contains(e.Bundled, plugin) {
		return ""
	}
	return "the plugin " + plugin + " is neither bundled nor a file in the root: give its path, or one of " + strings.Join(e.Bundled, ", ")
}

// interpreterFault looks at a script's #! line, whose faults the system reports as if the script were missing.
func interpreterFault(program string) string {
	file, err := os.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, 256)).ReadString('\n')
	command, isScript := strings.CutPrefix(strings.TrimPrefix(line, "\ufeff"), "#!")
	words := strings.Fields(command)
	switch {
	case !isScript || len(words) == 0 || runtime.GOOS == "windows":
		return ""
	case line[0] != '#' || strings.HasSuffix(line, "\r\n"):
		return program + " was saved with Windows line ends or a byte order mark, and cannot start: run dos2unix on it"
	case !exists(words[0]):
		return program + " needs " + words[0] + ", which is missing: install it, or correct the script's first line"
	}
	return ""
}

// checkInput warns of a script that asks for a file which nothing stages.
func (e *exam) checkInput(entry *config.Entry) {
	if entry.Spec != nil && e.client.Route(entry.Service).Prepare.Kind == config.None &&
		slices.ContainsFunc(entry.Spec.Script.Options, func(o script.Option) bool { return o.Name == "inputpath" || o.Name == "eachinput" }) {
		e.add(entry.Warnf("%s takes an input file, but has no Prepare to stage one: add %s=basic to Service.properties",
			entry.Service, config.RouteKey(entry.Service, "Prepare")))
	}
}

// checkCoverage warns of results that basic Load would refuse.
func (e *exam) checkCoverage(entry *config.Entry) {
	route, last := e.client.Route(entry.Service), entry.Spec
	keys := resultKeys(route)
	if route.Load.Kind == config.Basic && keys == nil && route.SourceTypes != nil && entry.OutputNeeded {
		e.add(e.client.Where(config.RouteKey(entry.Service, "Load")).Warnf("%s has SourceTypes but no Result key, so its requests would fail: add %s",
			entry.Service, config.RouteKey(entry.Service, "Result.EXT=DatasetType,NamedReference,Relation")))
	}
	if last == nil || last.Postprocess != nil || route.Load.Kind != config.Basic || keys == nil {
		return
	}
	for _, extension := range last.OutputExtensions {
		if !slices.ContainsFunc(keys, func(key string) bool {
			return key == "Result.*" || strings.HasSuffix(strings.ToLower(extension), strings.ToLower(key[len("Result"):]))
		}) {
			at := e.client.Where(config.RouteKey(entry.Service, keys[0]))
			e.add(at.Warnf("%s writes %s files, which no Result key covers, so its requests would fail: add %s",
				entry.Service, extension, config.RouteKey(entry.Service, "Result"+extension)))
		}
	}
}

// resultKeys gives a route's Result.EXT keys, sorted.
func resultKeys(route config.Route) (keys []string) {
	for key := range route.Settings {
		if strings.HasPrefix(key, "Result.") {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
