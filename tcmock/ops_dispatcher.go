package tcmock

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"
)

type attachments struct {
	Args  list[argument] `json:"keyValueArgs"`
	Files list[struct {
		Key  string `json:"key"`
		File ref    `json:"file"`
	}] `json:"dataFiles"`
}

// files leaves out the entry with a blank key and a null file that one vendor's client sends.
func (a attachments) files() (refs []namedRef) {
	for _, f := range a.Files {
		if f.Key != "" || f.File != "" {
			refs = append(refs, namedRef{f.Key, string(f.File)})
		}
	}
	return refs
}

type newRequest struct {
	Provider  string    `json:"providerName"`
	Service   string    `json:"serviceName"`
	Type      string    `json:"type"`
	Priority  int       `json:"priority"`
	Primary   list[ref] `json:"primaryObjects"`
	Secondary list[ref] `json:"secondaryObjects"`
	Start     string    `json:"startTime"`
	End       string    `json:"endTime"`
	Interval  int       `json:"interval"`
	attachments
}

// primaryObjects keeps a null that stands before an object, since the secondary objects run parallel.
func primaryObjects(refs []ref) []string {
	for len(refs) > 0 && refs[len(refs)-1] == "" {
		refs = refs[:len(refs)-1]
	}
	return uidsOf(refs)
}

func createDispatcherRequest(c *call, in *struct {
	Inputs list[newRequest] `json:"inputs"`
}) {
	for i, r := range each(c, in.Inputs) {
		start, badStart := parseTime("startTime", r.Start, scheduleLayout)
		end, badEnd := parseTime("endTime", r.End, scheduleLayout)
		if c.failed(input{index: i}, cmp.Or(badStart, badEnd)) {
			continue
		}
		o, err := c.db.createRequest(c.by, &requestData{
			Provider: r.Provider, Service: r.Service, Type: r.Type, Priority: r.Priority, Interval: r.Interval, Start: start, End: end,
			Primary: primaryObjects(r.Primary), Secondary: uidsOf(r.Secondary), Files: r.files(),
		}, r.Args)
		if !c.failed(input{index: i}, err) {
			c.created = append(c.created, o)
		}
	}
	c.refs("requestsCreated", c.created)
}

type requestQuery struct {
	Providers  list[string] `json:"providers"`
	Services   list[string] `json:"services"`
	States     list[string] `json:"states"`
	Priorities list[int]    `json:"priorities"`
	Modified   string       `json:"modifiedDate"`
	Primary    list[ref]    `json:"primaryObjects"`
	Tasks      list[string] `json:"taskID"`
	Types      list[string] `json:"type"`
	Unloaded   bool         `json:"unLoaded"`
}

func queryDispatcherRequests(c *call, in *struct {
	Inputs list[requestQuery] `json:"inputs"`
}) {
	c.array("outputObjects")
	for i, q := range each(c, in.Inputs) {
		found, err := c.query(q)
		c.failed(input{index: i}, err)
		if c.switches.ShuffleQueries {
			rand.Shuffle(len(found), func(a, b int) { found[a], found[b] = found[b], found[a] })
		}
		if !q.Unloaded {
			c.plain = append(c.plain, found...)
		}
		c.object("")
		c.refs("queriedRequests", found)
		c.end(1)
	}
	c.end(1)
}

// query finds nothing for an input with no criteria.
func (c *call) query(q requestQuery) ([]*object, error) {
	// The real format is unknown, so these are all that Teamcenter uses elsewhere.
	before, err := parseTime("modifiedDate", q.Modified, time.RFC3339, scheduleLayout, "02-Jan-2006 15:04")
	if err != nil || before == 0 && len(q.Priorities)+len(q.Primary)+len(slices.Concat(q.Providers, q.Services, q.States, q.Tasks, q.Types)) == 0 {
		return nil, err
	}
	wanted := &criteria{
		providers: q.Providers, services: q.Services, states: q.States, priorities: q.Priorities,
		primary: uidsOf(q.Primary), tasks: q.Tasks, types: q.Types, modifiedBefore: before,
	}
	if c.switches.HideFutureRequests {
		wanted.startedBy = c.db.now
	}
	return c.db.requests.query(wanted), nil
}

type requestUpdate struct {
	Request ref    `json:"requestToUpdate"`
	Current string `json:"currentState"`
	Next    string `json:"nextState"`
	attachments
}

// updateDispatcherRequests compares and swaps. Inferred: the swap is atomic across tcservers, a blank currentState
// matches any, a blank nextState keeps the state, and no transition is refused.
func updateDispatcherRequests(c *call, in *struct {
	Inputs list[requestUpdate] `json:"inputs"`
}) {
	c.array("outputObjects")
	for i, u := range each(c, in.Inputs) {
		about, files := input{uid: u.Request, index: i}, u.files()
		o, err := c.db.find(string(u.Request), requestClass)
		if c.failed(about, err) || c.failed(about, cmp.Or(c.by.mayChange(o), c.db.checkAttachments(u.Args, files))) {
			continue
		}
		won := u.Current == "" || u.Current == o.Request.state()
		if won {
			c.db.updateRequest(c.by, o, u.Next, u.Args, files)
			c.updated = append(c.updated, o)
		} else if !c.lose(o, u, about) {
			continue
		}
		c.object("")
		c.ref("requestUpdated", o)
		c.boolean("wasRequestUpdated", won)
		c.end(1)
	}
	c.end(1)
}

// lose reports a swap whose state did not match, and tells whether it still gets an output.
func (c *call) lose(o *object, u requestUpdate, about input) bool {
	if c.switches.LoserWritesArguments {
		c.db.updateRequest(c.by, o, "", u.Args, nil)
	}
	err := refuse(codeStateMismatch, "request %s is %s, not %s", o.UID, o.Request.state(), u.Current)
	switch c.switches.LostClaim {
	case LostAsPartialError:
		c.failed(about, err)
	case LostAsException:
		c.failure = err
	case LostAsMissingOutput:
	default:
		c.plain = append(c.plain, o)
		return true
	}
	return false
}

func createDatasetOfVersion(c *call, in *struct {
	Inputs list[struct {
		Revision ref    `json:"itemRevision"`
		Name     string `json:"datasetName"`
		Type     string `json:"typeName"`
		Version  int    `json:"version"`
	}] `json:"inputs"`
}) {
	for i, d := range each(c, in.Inputs) {
		about := input{uid: d.Revision, index: i}
		_, badRevision := c.db.find(string(d.Revision), revisionClass)
		at, err := c.db.place(c.by, string(d.Revision), "") // the real relation is unknown
		if c.failed(about, cmp.Or(badRevision, err, checkVersion(d.Version))) {
			continue
		}
		if dataset, err := c.db.createDataset(c.by, at, d.Type, d.Name, "", d.Version); !c.failed(about, err) {
			c.noteCreated(at, dataset)
		}
	}
	c.refs("createdDatasets", c.created)
}

func checkVersion(number int) error {
	if number < 1 {
		return refuse(codeBadParameter, "a version number starts at 1, and this is %d", number)
	}
	return nil
}

func insertDatasetVersion(c *call, in *struct {
	Inputs list[struct {
		Dataset ref `json:"dataset"`
		Version int `json:"versionNumber"`
	}] `json:"inputs"`
}) {
	c.array("datasetTags")
	for i, v := range each(c, in.Inputs) {
		about := input{uid: v.Dataset, index: i}
		dataset, err := c.db.versionZero(string(v.Dataset))
		if c.failed(about, err) || c.failed(about, cmp.Or(c.by.mayChange(dataset), checkVersion(v.Version))) {
			continue
		}
		if _, taken := c.db.versionIndex(dataset, v.Version); taken {
			c.failed(about, refuse(codeBadParameter, "dataset %s already has a version %d", dataset.UID, v.Version))
			continue
		}
		version := c.db.addVersion(c.by, dataset, v.Version)
		c.created, c.updated = append(c.created, version), append(c.updated, dataset)
		c.ref("", version)
		c.ref("", dataset)
	}
	c.end(1)
}
