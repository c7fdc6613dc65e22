package tcmock

import (
	"cmp"
	"mime"
	"path"
	"strconv"
	"strings"
)

// properties holds each class's own properties. Subtypes inherit them.
var properties = func() map[*class]map[string]*property {
	all := map[*class]map[string]*property{
		businessObject: {"object_string": derived(plainKind, func(v *view, o *object) string { return v.db.title(o) })},
		appObject: {
			"creation_date": date(func(o *object) int64 { return o.Created }),
			"last_mod_date": date(func(o *object) int64 { return o.Modified }),
			"owning_user":   reference(func(o *object) string { return o.Owner }),
			"owning_group":  reference(func(o *object) string { return o.Group }),
			"last_mod_user": reference(func(o *object) string { return o.ModifiedBy }),
		},
		workspaceClass: workspaceProperties(),
		itemClass: {
			"item_id":       text(func(o *object) string { return o.ID }),
			"revision_list": array(refKind, func(o *object) []string { return o.Children }),
		},
		revisionClass: {
			"item_id":             derived(plainKind, func(v *view, o *object) string { return v.db.parent(o).ID }),
			"item_revision_id":    text(func(o *object) string { return o.ID }),
			"items_tag":           reference(func(o *object) string { return o.Parent }),
			"sequence_id":         constant(plainKind, "1"),
			"structure_revisions": array(refKind, func(*object) []string { return nil }),
		},
		folderClass:  {"contents": related(contentsRelation)},
		datasetClass: datasetProperties(),
		fileClass:    fileProperties(),
		requestClass: requestProperties(),
		relationClass: {
			"primary_object":   reference(func(o *object) string { return o.Parent }),
			"secondary_object": reference(func(o *object) string { return o.Secondary }),
		},
		statusClass: {"name": text(nameOf), "date_released": date(func(o *object) int64 { return o.Created })},
		userClass: {
			"user_id": text(nameOf), "userid": text(nameOf), "user_name": text(nameOf), "os_username": text(nameOf),
			"person":          reference(func(o *object) string { return o.User.Person }),
			"home_folder":     reference(func(o *object) string { return o.User.Home }),
			"volume":          reference(func(o *object) string { return o.User.Volume }),
			"default_group":   reference(func(o *object) string { return o.Group }),
			"last_login_time": date(func(o *object) int64 { return o.User.LastLogin }),
		},
		personClass: {"user_name": text(nameOf)},
		groupClass:  {"name": text(nameOf)},
		roleClass:   {"role_name": text(nameOf)},
		volumeClass: {"volume_name": text(nameOf)},
		siteClass:   {"name": text(nameOf)},
		typeClass:   {"datasettype_name": text(nameOf)},
	}
	for _, relation := range relationTypes {
		for _, c := range []*class{itemClass, revisionClass, datasetClass} {
			all[c][relation.name] = related(relation)
		}
	}
	for _, own := range all {
		for name, p := range own {
			p.name = name
		}
	}
	return all
}()

func nameOf(o *object) string { return o.Name }

func related(relation *class) *property {
	return column(refKind, func(o *object) []*object { return o.primaryIn },
		func(r *object) (string, bool) { return r.Secondary, r.class == relation })
}

func heldNames() *property {
	return column(plainKind, (*object).held, func(r namedRef) (string, bool) { return r.Name, true })
}

func heldObjects() *property {
	return column(refKind, (*object).held, func(r namedRef) (string, bool) { return r.UID, true })
}

func lastStatus(o *object) string {
	if len(o.Statuses) == 0 {
		return ""
	}
	return o.Statuses[len(o.Statuses)-1]
}

func workspaceProperties() map[string]*property {
	return map[string]*property{
		"object_name": text(nameOf).settable(nameLimit, func(o *object, name string) { o.Name = name }),
		"object_desc": text(func(o *object) string { return o.Description }).
			settable(descriptionLimit, func(o *object, description string) { o.Description = description }),
		"object_type":         text(func(o *object) string { return o.Type }),
		"revision_number":     constant(plainKind, "0"),
		"revision_limit":      constant(plainKind, "1"),
		"release_status_list": array(refKind, func(o *object) []string { return o.Statuses }),
		"last_release_status": reference(lastStatus),
		"process_stage_list":  array(refKind, func(*object) []string { return nil }),
		"checked_out_user":    reference(func(o *object) string { return o.CheckedOutBy }),
		"checked_out": text(func(o *object) string {
			if o.CheckedOutBy != "" {
				return "Y"
			}
			return ""
		}),
		"date_released": derived(dateKind, func(v *view, o *object) string {
			if status := v.db.objects[lastStatus(o)]; status != nil {
				return formatDate(status.Created)
			}
			return ""
		}),
		"is_modifiable": derived(boolKind, func(v *view, o *object) string { return formatBool(v.by.mayChange(o) == nil) }),
	}
}

func datasetProperties() map[string]*property {
	return map[string]*property{
		"ref_list":  heldObjects(),
		"ref_names": heldNames(),
		// 2 is AE_PART_OF, as far as is known.
		"ref_types":        column(plainKind, (*object).held, func(namedRef) (string, bool) { return "2", true }),
		"dataset_type":     derived(refKind, func(v *view, o *object) string { return v.db.names[nameKey{typeClass, o.Type}].UID }),
		"tool_used":        constant(refKind, ""),
		"rev_chain_anchor": reference(func(o *object) string { return o.Dataset.Anchor }),
		// That version 0 shows the number of the latest version, and heads revisions_prop, is inferred.
		"revision_number":  number(func(o *object) int { return o.Dataset.Version }),
		"highest_rev_prop": derived(plainKind, func(v *view, o *object) string { return strconv.Itoa(v.db.parent(o).Dataset.Version) }),
		"keep_limit_prop":  constant(plainKind, strconv.Itoa(keepLimit)),
		"revisions_prop": {kind: refKind, array: true, get: func(v *view, o *object) []string {
			return append([]string{v.db.parent(o).UID}, v.db.parent(o).Children...)
		}},
	}
}

func mimeType(fileName string) string {
	return cmp.Or(mime.TypeByExtension(path.Ext(fileName)), "application/octet-stream")
}

func fileProperties() map[string]*property {
	return map[string]*property{
		"original_file_name": text(nameOf).settable(argumentLimit, func(o *object, name string) { o.Name = name }),
		"file_name":          text(func(o *object) string { return o.File.Blob }),
		"file_ext":           text(func(o *object) string { return strings.TrimPrefix(path.Ext(o.Name), ".") }),
		"mime_type":          text(func(o *object) string { return mimeType(o.Name) }),
		"text_flag":          text(func(o *object) string { return formatBool(o.File.Text) }),
		"volume_tag":         reference(func(o *object) string { return o.File.Volume }),
		"byte_size":          text(func(o *object) string { return strconv.FormatInt(o.File.Size, 10) }),
		"file_size":          text(func(o *object) string { return strconv.FormatInt(o.File.Size, 10) + " bytes" }),
	}
}

func requestProperties() map[string]*property {
	return map[string]*property{
		"providerName":     text(func(o *object) string { return o.Request.Provider }),
		"serviceName":      text(func(o *object) string { return o.Request.Service }),
		"taskID":           text(func(o *object) string { return o.ID }),
		"type":             text(func(o *object) string { return o.Request.Type }),
		"currentState":     text(func(o *object) string { return o.Request.state() }),
		"priority":         number(func(o *object) int { return o.Request.Priority }),
		"interval":         number(func(o *object) int { return o.Request.Interval }),
		"mode":             constant(plainKind, "0"),
		"primaryObjects":   array(refKind, func(o *object) []string { return o.Request.Primary }),
		"secondaryObjects": array(refKind, func(o *object) []string { return o.Request.Secondary }),
		"argumentKeys":     array(plainKind, func(o *object) []string { return o.Request.Keys }),
		"argumentData":     array(plainKind, func(o *object) []string { return o.Request.Values }),
		"dataFilesKeys":    heldNames(),
		"dataFiles":        heldObjects(),
		"historyStates":    array(plainKind, func(o *object) []string { return o.Request.States }),
		"historyDates": column(dateKind, func(o *object) []int64 { return o.Request.Dates },
			func(nanos int64) (string, bool) { return formatDate(nanos), true }),
		"startTime": date(func(o *object) int64 { return o.Request.Start }),
		"endTime":   date(func(o *object) int64 { return o.Request.End }),
	}
}
