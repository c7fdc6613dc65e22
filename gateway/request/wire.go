package request

import (
	"slices"

	"github.com/tcdispatch/tcdispatch/gateway/soa"
)

// ObjectType is a request's type in Teamcenter.
const ObjectType = "DispatcherRequest"

// ClaimProperties are all that Claim.Check needs.
var ClaimProperties = []string{"currentState", "historyStates", "historyDates", "argumentKeys", "argumentData"}

var (
	// changing is what an update can change.
	changing       = append([]string{"dataFilesKeys", "dataFiles"}, ClaimProperties...)
	changingPolicy = soa.NewPolicy(soa.Type{Name: ObjectType, Properties: changing})
	wholePolicy    = soa.NewPolicy(
		soa.Type{
			Name: ObjectType,
			Properties: append([]string{
				"taskID", "providerName", "serviceName", "type", "priority", "creation_date", "last_mod_date", "startTime", "endTime", "interval",
			}, changing...),
			Follow:  []string{"owning_user", "owning_group"},
			Display: []string{"primaryObjects", "secondaryObjects"},
		},
		soa.Type{Name: "User", Properties: []string{"user_id"}},
		soa.Type{Name: "Group", Properties: []string{"name"}})
)

func (r Request) ref() soa.Ref { return soa.Ref{UID: r.UID, Type: ObjectType} }

// read takes in the properties of either policy.
func (r *Request) read(o soa.Object, data *soa.ServiceData) {
	r.readClaim(o)
	r.DataFiles = map[string]soa.Ref{}
	files := data.Refs(o, "dataFiles")
	for i, key := range o.Strings("dataFilesKeys") {
		if i < len(files) && !files[i].IsNull() { // one vendor's client sends a blank entry
			r.DataFiles[key] = files[i]
		}
	}
	if !o.Has("taskID") {
		return
	}
	r.TaskID, r.Type, r.Priority, r.Interval = o.String("taskID"), o.String("type"), o.Int("priority"), o.Int("interval")
	r.Service = Service{o.String("providerName"), o.String("serviceName")}
	r.Created, r.Modified, r.Start, r.End = o.Time("creation_date"), o.Time("last_mod_date"), o.Time("startTime"), o.Time("endTime")
	r.Owner = data.Objects[o.String("owning_user")].String("user_id")
	r.Group = data.Objects[o.String("owning_group")].String("name")
	r.Primary, r.Secondary = data.Refs(o, "primaryObjects"), data.Refs(o, "secondaryObjects")
	r.PrimaryNames, r.SecondaryNames = names(o, "primaryObjects"), names(o, "secondaryObjects")
}

func (r *Request) readClaim(o soa.Object) {
	r.UID, r.spelling = o.UID, o.String("currentState")
	r.State = StateOf(r.spelling)

	keys, values := o.Strings("argumentKeys"), o.Strings("argumentData")
	r.Args = make(map[string]string, len(keys))
	for i, key := range keys[:min(len(keys), len(values))] {
		r.Args[key] = values[i]
	}

	states, times := o.Strings("historyStates"), o.Times("historyDates")
	r.History = make([]Change, 0, len(states)+1)
	for i, state := range states {
		r.History = append(r.History, Change{State: StateOf(state)})
		if i < len(times) {
			r.History[i].Time = times[i]
		}
	}
	// Whether a real history ends with the current state is unknown.
	if len(r.History) == 0 || r.History[len(r.History)-1].State != r.State {
		r.History = append(r.History, Change{r.State, o.Time("last_mod_date")})
	}
	r.token = r.findToken(keys)
}

// names gives what users call the objects of a property or, failing that, their uids.
func names(o soa.Object, property string) []string {
	i := slices.IndexFunc(o.Props, func(p soa.Property) bool { return p.Name == property })
	if i < 0 || len(o.Props[i].Display) != len(o.Props[i].Values) {
		return o.Strings(property)
	}
	return o.Props[i].Display
}
