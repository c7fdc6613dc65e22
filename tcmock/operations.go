package tcmock

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// operation is one entry of the service list.
type operation struct {
	service, name string
	response      string // the struct's name, or blank if the reply is a bare ServiceData
	qName         string
	noServiceData bool
	parse         func(body []byte) (*parsed, error)
}

// parsed is a call that is ready to run.
type parsed struct {
	header header
	inputs int
	login  *credentials // nil unless it is a login
	run    func(*call)
}

// op makes an operation whose parameters are a T. If T's first field is a list, those are the inputs.
func op[T any](response string, run func(*call, *T)) *operation {
	return &operation{response: response, parse: func(body []byte) (*parsed, error) {
		var envelope struct {
			Header header `json:"header"`
			Body   *T     `json:"body"`
		}
		err := json.Unmarshal(body, &envelope)
		if err == nil && envelope.Body == nil { // the parameters may stand beside the header (recorded)
			envelope.Body = new(T)
			err = json.Unmarshal(body, envelope.Body)
		}
		if errors.As(err, new(*jsontext.SyntacticError)) {
			return nil, refuse(codeBadEnvelope, "the envelope did not parse: %v", err)
		} else if err != nil {
			return nil, refuse(codeBadBody, "the body did not parse: %v", err)
		}
		p := &parsed{header: envelope.Header, run: func(c *call) { run(c, envelope.Body) }}
		if v := reflect.ValueOf(envelope.Body).Elem(); v.NumField() > 0 && v.Field(0).Kind() == reflect.Slice {
			p.inputs = v.Field(0).Len()
		}
		if login, ok := any(envelope.Body).(interface{ credentials() *credentials }); ok {
			p.login = login.credentials()
		}
		return p, nil
	}}
}

func (o *operation) withoutServiceData() *operation {
	o.noServiceData = true
	return o
}

const bare = ""

// services holds the operations by service and name. It is filled by init, since getAvailableServices reads it.
var services map[string]map[string]*operation

// Few names of response structs are known. The others follow their pattern.
func init() {
	services = map[string]map[string]*operation{
		"Core-2006-03-Session": {
			"login":                op("LoginResponse", oldLogin),
			"logout":               op(bare, logout),
			"getAvailableServices": op("GetAvailableServicesResponse", getAvailableServices).withoutServiceData(),
		},
		"Core-2007-01-Session": {
			"getTCSessionInfo": op("GetTCSessionInfoResponse", getTCSessionInfo),
			"getPreferences":   op("MultiPreferencesResponse", getScopedPreferences),
		},
		"Core-2007-06-Session": {"refreshPOMCachePerRequest": op("RefreshPOMCachePerRequestOutput", refreshPOMCachePerRequest).withoutServiceData()},
		"Core-2007-12-Session": {"setUserSessionState": op(bare, setUserSessionState)},
		"Core-2008-06-Session": {"login": op("LoginResponse", oldLogin)},
		"Core-2011-06-Session": {
			"login":    op("LoginResponse", login).withoutServiceData(),
			"loginSSO": op("LoginResponse", login).withoutServiceData(),
		},
		"Core-2023-12-Session":                        {"logout": op("LogoutOutput", logoutClients).withoutServiceData()},
		"Administration-2012-09-PreferenceManagement": {"getPreferences": op("GetPreferencesResponse", getPreferences)},

		"Core-2008-06-DispatcherManagement": {"createDispatcherRequest": op("CreateDispatcherRequestResponse", createDispatcherRequest)},
		"Internal-Core-2008-06-DispatcherManagement": {
			"queryDispatcherRequests":  op("QueryDispatcherRequestsResponse", queryDispatcherRequests),
			"updateDispatcherRequests": op("UpdateDispatcherRequestResponse", updateDispatcherRequests),
			"createDatasetOfVersion":   op("CreateDatasetOfVersionResponse", createDatasetOfVersion),
			"insertDatasetVersion":     op("InsertDatasetVersionResponse", insertDatasetVersion),
		},

		"Core-2006-03-DataManagement": {
			"getProperties":   op(bare, getProperties),
			"createItems":     op("CreateItemsResponse", createItems),
			"createDatasets":  op("CreateDatasetsResponse", createDatasets),
			"createRelations": op("CreateRelationsResponse", createRelations),
			"deleteRelations": op(bare, deleteRelations),
			"deleteObjects":   op(bare, deleteObjects),
			"changeOwnership": op(bare, changeOwnership),
		},
		"Core-2006-03-Reservation": {"checkout": op(bare, checkout), "checkin": op(bare, checkin)},
		"Core-2007-01-DataManagement": {
			"refreshObjects": op(bare, refreshObjects),
			"setProperties":  op(bare, setSameProperties),
			"getItemFromId":  op("GetItemFromIdResponse", getItems),
		},
		"Core-2007-06-DataManagement": {
			"expandGRMRelationsForPrimary":   op("ExpandGRMRelationsResponse", expansion{old: true}.forPrimary),
			"expandGRMRelationsForSecondary": op("ExpandGRMRelationsResponse", expansion{old: true}.forSecondary),
			"getDatasetTypeInfo":             op("GetDatasetTypeInfoResponse", getDatasetTypeInfo),
		},
		"Core-2007-09-DataManagement": {
			"loadObjects":                     op(bare, loadObjects),
			"expandGRMRelationsForPrimary":    op("ExpandGRMRelationsResponse2", expansion{}.forPrimary),
			"expandGRMRelationsForSecondary":  op("ExpandGRMRelationsResponse2", expansion{}.forSecondary),
			"removeNamedReferenceFromDataset": op(bare, removeNamedReferenceFromDataset),
		},
		"Core-2008-06-DataManagement": {"createDatasets2": op("CreateDatasetsResponse", createDatasets)},
		"Core-2009-10-DataManagement": {"getItemFromAttribute": op("GetItemFromAttributeResponse", getItems)},
		"Core-2010-04-DataManagement": {"createDatasets": op("CreateDatasetsResponse", createDatasetsWithTickets)},
		"Core-2010-09-DataManagement": {"setProperties": op("SetPropertyResponse", setProperties)},
		"Core-2012-10-DataManagement": {"refreshObjects2": op(bare, refreshObjects)},
		"Workflow-2007-06-Workflow":   {"setReleaseStatus": op("SetReleaseStatusResponse", setReleaseStatus)},

		"Core-2006-03-FileManagement": {
			"getFileReadTickets":     op("FileTicketsResponse", getFileReadTickets),
			"getDatasetWriteTickets": op("GetDatasetWriteTicketsResponse", getDatasetWriteTickets),
			"commitDatasetFiles":     op(bare, commitDatasetFiles),
		},
		"Core-2017-05-FileManagement": {"commitDatasetFilesInBulk": op(bare, commitDatasetFiles)},
		"Internal-Core-2008-06-FileManagement": {
			"getRegularFileTicketsForUpload": op("GetRegularFileWriteTicketsResponse", getRegularFileTicketsForUpload),
			"commitRegularFiles":             op("CommitUploadedRegularFilesResponse", commitRegularFiles),
		},
	}
	for service, operations := range services {
		parts := strings.Split(service, "-") // [Internal] Library YYYY MM Service
		n := len(parts)
		namespace := schemas + strings.Join(parts[:n-3], "/") + "/" + parts[n-3] + "-" + parts[n-2] + "/" + parts[n-1]
		for name, o := range operations {
			if o.service, o.name, o.qName = service, name, namespace+"."+o.response; o.response == bare {
				o.qName = schemas + "Soa/2006-03/Base.ServiceData"
			}
		}
	}
}

func isInternal(service string) bool { return strings.HasPrefix(service, "Internal-") }

func findOperation(path string, switches *Switches) (*operation, error) {
	service, name, _ := strings.Cut(path, "/")
	operations := services[service]
	if operations == nil || switches.NoInternalServices && isInternal(service) {
		return nil, refuse(codeNoService, "there is no service %q", service)
	}
	if operations[name] == nil {
		return nil, refuse(codeNoOperation, "the service %s has no operation %q", service, name)
	}
	return operations[name], nil
}

// checkOperation catches a misspelt name in a fault or a hold, which would otherwise never strike.
func checkOperation(name string) error {
	for _, operations := range services {
		if operations[name] != nil || isTransfer(name) {
			return nil
		}
	}
	return fmt.Errorf("there is no operation %q: give a bare name such as commitDatasetFiles, or %s, %s or %s", name, Upload, Download, Rollback)
}

// respond runs a call and writes its whole reply.
func (o *operation) respond(c *call, run func(*call)) {
	c.object("")
	c.text(".QName", o.qName)
	run(c)
	switch {
	case c.failure != nil || o.noServiceData:
	case o.response == bare:
		c.writeServiceData()
	default:
		if c.switches.SvcData && strings.HasSuffix(o.service, "DispatcherManagement") {
			c.object("svcData")
		} else {
			c.object("ServiceData")
		}
		c.writeServiceData()
		c.end(1)
	}
	c.end(1)
}
