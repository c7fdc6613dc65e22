package soa

import (
	"iter"

	"github.com/tidwall/gjson"
)

// uidLists are the members of ServiceData that list uids.
var uidLists = [...]string{"plain", "created", "updated", "deleted"}

// reply is a reply cut into its members, none of them decoded yet.
type reply struct {
	qname   gjson.Result
	output  gjson.Result
	lists   [len(uidLists)]gjson.Result
	objects gjson.Result
	errors  gjson.Result
}

// parseReply finds the named output member, and the ServiceData whether that is a member or the whole reply.
func parseReply(text, output string) (r reply) {
	r.read(gjson.Parse(text), output)
	return r
}

func (r *reply) read(v gjson.Result, output string) {
	for key, member := range v.ForEach {
		switch key.Str {
		case ".QName":
			if !r.qname.Exists() {
				r.qname = member
			}
		case output:
			r.output = member
		// Recorded traffic says ServiceData; for the Dispatcher operations that is inferred, so take the declared names too.
		case "ServiceData", "serviceData", "svcData", "servData", "data":
			if member.IsObject() {
				r.read(member, "")
			}
		case "modelObjects":
			r.objects = member
		case "partialErrors":
			r.errors = member
		default:
			for i, name := range uidLists {
				if key.Str == name {
					r.lists[i] = member
				}
			}
		}
	}
}

func (r reply) data() *ServiceData {
	d := &ServiceData{Plain: texts(r.lists[0]), Created: texts(r.lists[1]), Updated: texts(r.lists[2]), Deleted: texts(r.lists[3])}
	if r.objects.IsObject() {
		d.Objects = map[string]Object{}
		for uid, v := range r.objects.ForEach {
			d.Objects[uid.Str] = parseObject(uid.Str, v)
		}
	}
	for _, v := range elements(r.errors) {
		d.PartialErrors = append(d.PartialErrors, parsePartialError(v))
	}
	return d
}

// elements walks a JSON array. Anything else is empty: Teamcenter leaves empty arrays out, or sends "" or {}.
func elements(array gjson.Result) iter.Seq2[int, gjson.Result] {
	return func(yield func(int, gjson.Result) bool) {
		if array.IsArray() {
			array.ForEach(func(i, v gjson.Result) bool { return yield(int(i.Num), v) })
		}
	}
}

func texts(array gjson.Result) []string {
	var values []string
	for _, v := range elements(array) {
		values = append(values, v.String())
	}
	return values
}

// byKey indexes an operation's outputs by the member that names their input.
func byKey(op *operation, output gjson.Result) map[string]gjson.Result {
	outputs := map[string]gjson.Result{}
	for _, v := range elements(output) {
		outputs[v.Get(op.outputKey).Str] = v
	}
	return outputs
}

// byPosition lines outputs up with n inputs where nothing names them. An input that failed may have no output; its
// place is then left empty. It reports false if the outputs cannot be lined up.
func byPosition(output gjson.Result, n int, errs []PartialError) ([]gjson.Result, bool) {
	var outputs []gjson.Result
	if output.IsArray() {
		outputs = output.Array()
	}
	if len(outputs) == n {
		return outputs, true
	}
	lined, failed := make([]gjson.Result, n), map[int]bool{}
	if len(outputs) == 0 {
		return lined, true
	}
	for _, p := range errs {
		if p.Index >= 0 && p.Index < n && p.Err() != nil {
			failed[p.Index] = true
		}
	}
	if len(outputs)+len(failed) != n {
		return nil, false
	}
	for i := range lined {
		if !failed[i] {
			lined[i], outputs = outputs[0], outputs[1:]
		}
	}
	return lined, true
}
