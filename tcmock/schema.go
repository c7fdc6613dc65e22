package tcmock

// class is a business type.
type class struct {
	name    string
	storage string // className on the wire
	parent  *class
	refTail string // the JSON that follows the uid in a reference
}

func newClass(name, storage string, parent *class) *class {
	tail := append([]byte(`","className":"`+storage+`","type":`), appendString(nil, name)...)
	return &class{name, storage, parent, string(tail)}
}

func (c *class) is(ancestor *class) bool {
	for ; c != nil; c = c.parent {
		if c == ancestor {
			return true
		}
	}
	return false
}

// builtinClasses are the types that every site starts with, less the dataset types, which are objects too.
var builtinClasses = map[string]*class{}

func stored(name string, parent *class) *class {
	builtinClasses[name] = newClass(name, name, parent)
	return builtinClasses[name]
}

func subtype(name string, parent *class) *class {
	builtinClasses[name] = newClass(name, parent.storage, parent)
	return builtinClasses[name]
}

var (
	businessObject = stored("BusinessObject", nil)
	pomObject      = stored("POM_object", businessObject)
	appObject      = stored("POM_application_object", pomObject)
	workspaceClass = stored("WorkspaceObject", appObject)
	itemClass      = stored("Item", workspaceClass)
	revisionClass  = stored("ItemRevision", workspaceClass)
	datasetClass   = stored("Dataset", workspaceClass)
	folderClass    = stored("Folder", workspaceClass)
	homeClass      = subtype("Fnd0HomeFolder", folderClass)
	statusClass    = stored("ReleaseStatus", workspaceClass)
	typeClass      = stored("DatasetType", workspaceClass)
	anchorClass    = stored("RevisionAnchor", appObject)
	fileClass      = stored("ImanFile", appObject)
	requestClass   = stored("DispatcherRequest", appObject)
	relationClass  = stored("ImanRelation", pomObject)
	userClass      = stored("User", pomObject)
	personClass    = stored("Person", pomObject)
	groupClass     = stored("Group", pomObject)
	roleClass      = stored("Role", pomObject)
	memberClass    = stored("GroupMember", pomObject)
	volumeClass    = stored("ImanVolume", pomObject)
	siteClass      = stored("POM_imc", pomObject)

	// These two are the mock's own records, and no SOA call shows them.
	preferenceClass = stored("(preference)", nil)
	uploadClass     = stored("(upload)", nil)

	// A folder's contents are a property in Teamcenter; here they are one more relation.
	contentsRelation = subtype("contents", relationClass)
	specification    = subtype("IMAN_specification", relationClass)
	relationTypes    = []*class{
		specification,
		subtype("IMAN_Rendering", relationClass),
		subtype("IMAN_manifestation", relationClass),
		subtype("IMAN_reference", relationClass),
		subtype("TC_Attaches", relationClass),
	}
)

func init() {
	for _, name := range []string{"Part", "Design", "Document"} {
		stored(name, itemClass)
		stored(name+"Revision", revisionClass)
	}
}

// DatasetType is a kind of dataset, with the named references that it allows.
type DatasetType struct {
	Name       string      `json:"name"`
	References []Reference `json:"references"`
}

// Reference is a named reference of a dataset type. Pattern, such as "*.pdf", is reported and not enforced.
type Reference struct {
	Name    string `json:"name"`
	Pattern string `json:"pattern,omitzero"`
	Text    bool   `json:"text,omitzero"`
}

func binary(name, reference, pattern string) DatasetType {
	return DatasetType{name, []Reference{{Name: reference, Pattern: pattern}}}
}

// The patterns are inferred, as are the references of CATDrawing, Zip and STEP.
var builtinDatasetTypes = []DatasetType{
	{"Text", []Reference{{Name: "Text", Pattern: "*", Text: true}}},
	binary("DirectModel", "JTPART", "*.jt"),
	binary("PDF", "PDF_Reference", "*.pdf"),
	binary("MSWord", "word", "*.doc"),
	binary("MSWordX", "word", "*.docx"),
	binary("MSExcel", "excel", "*.xls"),
	binary("MSExcelX", "excel", "*.xlsx"),
	binary("MSPowerPoint", "powerpoint", "*.ppt"),
	binary("MSPowerPointX", "powerpoint", "*.pptx"),
	binary("Image", "Image", "*"),
	binary("JPEG", "JPEG_Reference", "*.jpg"),
	binary("GIF", "GIF_Reference", "*.gif"),
	binary("Bitmap", "Image", "*.bmp"),
	binary("DXF", "DXF", "*.dxf"),
	binary("DWG", "DWG", "*.dwg"),
	binary("DrawingSheet", "Sheet", "*.cgm"),
	binary("MISC", "MISC_BINARY", "*"),
	binary("UGMASTER", "UGPART", "*.prt"),
	binary("UGPART", "UGPART", "*.prt"),
	binary("CATPart", "catpart", "*.CATPart"),
	binary("CATProduct", "catproduct", "*.CATProduct"),
	binary("CATDrawing", "catdrawing", "*.CATDrawing"),
	binary("Zip", "ZIPFILE", "*.zip"),
	binary("STEP", "STEP", "*"),
}
