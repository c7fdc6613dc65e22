package soa

import "strings"

// operation says how calls of one operation are merged, and how the reply is shared out again.
type operation struct {
	name string
	read bool   // changes nothing that matters, so it may be sent twice
	list string // the parameter that holds the inputs; blank if calls are never merged
	// key is the path, in an input, of the uid or client id by which outputs and errors name it. It is blank if
	// outputs go by position.
	key       string
	output    string // the reply's member that holds the outputs; blank if there is only ServiceData
	outputKey string // the path of the key in an output
	pairs     bool   // the output is a map with object keys: two parallel arrays
	// subject is the path, in a write's input, of something that is the same when its caller tries again. It
	// defaults to key.
	subject string
	secrets string // the path, in the body, of what must not come back in an error's text
}

const (
	self       = "@this"
	dispatcher = "Internal-Core-2008-06-DispatcherManagement/"
)

// operations is the one table that the pool goes by. An operation that is not in it is a write, and is sent alone.
var operations = map[string]*operation{}

var (
	opLogin       = define(operation{name: "Core-2011-06-Session/login", read: true, secrets: "credentials.password"})
	opLogout      = define(operation{name: "Core-2006-03-Session/logout"})
	opSessionInfo = define(operation{name: "Core-2007-01-Session/getTCSessionInfo", read: true})
	opServices    = define(operation{name: "Core-2006-03-Session/getAvailableServices", read: true, output: "serviceNames"})
	opPreferences = define(operation{name: "Administration-2012-09-PreferenceManagement/getPreferences", read: true, output: "response"})

	opLoad            = define(operation{name: "Core-2007-09-DataManagement/loadObjects", read: true, list: "uids", key: self})
	opGetProperties   = define(operation{name: "Core-2006-03-DataManagement/getProperties", read: true, list: "objects", key: "uid"})
	opExpandPrimary   = define(operation{name: "Core-2007-09-DataManagement/expandGRMRelationsForPrimary", read: true, list: "primaryObjects", key: "uid", output: "output", outputKey: "inputObject.uid"})
	opExpandSecondary = define(operation{name: "Core-2007-09-DataManagement/expandGRMRelationsForSecondary", read: true, list: "secondaryObjects", key: "uid", output: "output", outputKey: "inputObject.uid"})
	opGetItem         = define(operation{name: "Core-2007-01-DataManagement/getItemFromId", read: true, output: "output"})
	opDatasetTypes    = define(operation{name: "Core-2007-06-DataManagement/getDatasetTypeInfo", read: true, output: "infos"})
	opSetProperties   = define(operation{name: "Core-2010-09-DataManagement/setProperties", list: "info", key: "object.uid"})
	opCreateItems     = define(operation{name: "Core-2006-03-DataManagement/createItems", list: "properties", key: "clientId", output: "output", outputKey: "clientId", subject: "name"})
	opCreateDatasets  = define(operation{name: "Core-2010-04-DataManagement/createDatasets", list: "input", key: "clientId", output: "datasetOutput", outputKey: "clientId", subject: "name"})
	opCreateRelations = define(operation{name: "Core-2006-03-DataManagement/createRelations", list: "input", key: "clientId", output: "output", outputKey: "clientId", subject: "secondaryObject.uid"})
	opDeleteRelations = define(operation{name: "Core-2006-03-DataManagement/deleteRelations", list: "input", key: "clientId", subject: "secondaryObject.uid"})
	opDelete          = define(operation{name: "Core-2006-03-DataManagement/deleteObjects", list: "objects", key: "uid"})
	opRemoveReference = define(operation{name: "Core-2007-09-DataManagement/removeNamedReferenceFromDataset", list: "inputs", key: "dataset.uid"})
	opChangeOwner     = define(operation{name: "Core-2006-03-DataManagement/changeOwnership", list: "input", key: "object.uid"})
	opSetStatus       = define(operation{name: "Workflow-2007-06-Workflow/setReleaseStatus", list: "input", key: "objects.0.uid"})

	// A ticket that is never used changes nothing, so asking for one counts as a read.
	opReadTickets    = define(operation{name: "Core-2006-03-FileManagement/getFileReadTickets", read: true, list: "files", key: "uid", output: "tickets", outputKey: "uid", pairs: true})
	opWriteTickets   = define(operation{name: "Core-2006-03-FileManagement/getDatasetWriteTickets", read: true, list: "inputs", key: "dataset.uid", output: "commitInfo", outputKey: "dataset.uid"})
	opCommit         = define(operation{name: "Core-2006-03-FileManagement/commitDatasetFiles", list: "commitInput", key: "dataset.uid", secrets: "commitInput.#.datasetFileTicketInfos.#.ticket|@flatten"})
	opRegularTickets = define(operation{name: "Internal-Core-2008-06-FileManagement/getRegularFileTicketsForUpload", read: true, output: "writeTickets"})
	opCommitRegular  = define(operation{name: "Internal-Core-2008-06-FileManagement/commitRegularFiles", output: "files", secrets: "inputs.#.fileTicket"})

	opCreateRequests = define(operation{name: "Core-2008-06-DispatcherManagement/createDispatcherRequest", list: "inputs", output: "requestsCreated", subject: self})
	opQueryRequests  = define(operation{name: dispatcher + "queryDispatcherRequests", read: true, list: "inputs", output: "outputObjects"})
	opUpdateRequests = define(operation{name: dispatcher + "updateDispatcherRequests", list: "inputs", key: "requestToUpdate.uid", output: "outputObjects", outputKey: "requestUpdated.uid"})
)

func define(op operation) *operation {
	if op.subject == "" {
		op.subject = op.key
	}
	operations[op.name] = &op
	return &op
}

// short is the operation's name without its service.
func (op *operation) short() string { return op.name[strings.LastIndexByte(op.name, '/')+1:] }
