package soa

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// sharing cuts a merged reply into one reply for each caller, copying JSON text without decoding it.
type sharing struct {
	*batch
	qname   string
	outputs [][]output // by slot
	errors  [][]string // by slot: partial errors without their braces and their index
	objects map[string]*modelObject
}

type output struct{ raw, value string } // value is the second of a pair

// modelObject is what the reply says about one uid.
type modelObject struct {
	uid, raw string // as JSON
	lists    [len(uidLists)]bool
	errors   []string // that name no input
	refers   []*modelObject
	scanned  bool
	taker    *waiter // the last to be given it
}

// share returns each waiter's answer. It reports false if the reply has an error or an output whose owner cannot
// be told. Those whom that may concern then get ErrOutcomeUnknown.
func (b *batch) share(text string) (answers []answer, clear bool) {
	r := parseReply(text, b.op.output)
	s := sharing{batch: b, qname: r.qname.Raw, outputs: make([][]output, len(b.inputs)), errors: make([][]string, len(b.inputs)), objects: map[string]*modelObject{}}
	if r.objects.IsObject() {
		for uid, v := range r.objects.ForEach {
			s.object(uid.Raw).raw = v.Raw
		}
	}
	for list, uids := range r.lists {
		for _, uid := range elements(uids) {
			s.object(uid.Raw).lists[list] = true
		}
	}
	errs, stray := s.placeErrors(r.errors)
	lined := s.placeOutputs(r.output, errs)
	answers = make([]answer, len(b.waiters))
	for i, w := range b.waiters {
		switch {
		case !lined:
			answers[i].err = errorf(ErrOutcomeUnknown, "Teamcenter's reply to %s does not say which input each result is for", b.op.short())
		case stray != nil && slices.ContainsFunc(b.slots[i], s.inDoubt):
			answers[i].err = errorf(ErrOutcomeUnknown, "Teamcenter's reply to %s does not say which input failed: %v", b.op.short(), stray)
		default:
			answers[i].reply = s.replyFor(w, b.slots[i], len(text)/len(b.waiters))
		}
	}
	return answers, lined && stray == nil
}

func (s *sharing) object(quotedUID string) *modelObject {
	o := s.objects[quotedUID]
	if o == nil {
		o = &modelObject{uid: quotedUID}
		s.objects[quotedUID] = o
	}
	return o
}

// inDoubt reports whether an error that names no input may be this one's.
func (s *sharing) inDoubt(slot int) bool {
	return len(s.outputs[slot]) == 0 || gjson.Get(s.outputs[slot][0].raw, "wasRequestUpdated").Type == gjson.False ||
		s.op.key == "" && parseRef(gjson.Parse(s.outputs[slot][0].raw)).IsNull()
}

func (s *sharing) placeErrors(list gjson.Result) (errs []PartialError, stray error) {
	for _, v := range elements(list) {
		p := parsePartialError(v)
		errs = append(errs, p)
		var members []byte
		for name, value := range v.ForEach {
			if name.Str != "clientIndex" && name.Str != "clienetIndex" {
				members = append(members, name.Raw+":"+value.Raw+","...)
			}
		}
		owners := s.owners(p)
		for _, slot := range owners {
			s.errors[slot] = append(s.errors[slot], string(members))
		}
		if len(owners) > 0 {
			continue
		}
		if o := s.objects[v.Get("uid").Raw]; o != nil && s.op.read {
			o.errors = append(o.errors, v.Raw)
		} else if err := p.Err(); err != nil && !HasCode(err, codeStateMismatch) {
			stray = err
		}
	}
	return errs, stray
}

// owners returns the slots of the inputs that p is about, going by its most exact clue.
func (s *sharing) owners(p PartialError) []int {
	for _, key := range []string{p.ClientID, p.UID} {
		if slot, ok := s.byKey[key]; ok {
			return []int{slot}
		}
	}
	if slots := s.mentioning(p.ClientID); len(slots) == 1 {
		return slots
	}
	if p.Index >= 0 && p.Index < len(s.inputs) {
		return []int{p.Index}
	}
	// That several writes name an object does not show that all of them failed.
	if slots := s.mentioning(p.UID); len(slots) == 1 || s.op.read {
		return slots
	}
	return nil
}

func (s *sharing) mentioning(id string) (slots []int) {
	quoted := `"` + id + `"`
	for slot, in := range s.inputs {
		if id != "" && strings.Contains(in.raw, quoted) {
			slots = append(slots, slot)
		}
	}
	return slots
}

func (s *sharing) placeOutputs(list gjson.Result, errs []PartialError) bool {
	if s.op.key == "" {
		outputs, ok := byPosition(list, len(s.inputs), errs)
		for slot, v := range outputs {
			if v.Exists() {
				s.outputs[slot] = []output{{raw: v.Raw}}
			}
		}
		return ok
	}
	var values []gjson.Result
	if s.op.pairs {
		list, values = list.Get("0"), list.Get("1").Array()
	}
	for i, v := range elements(list) {
		out := output{raw: v.Raw, value: `""`}
		if i < len(values) {
			out.value = values[i].Raw
		}
		key := v.Get(s.op.outputKey).Str
		if slot, ok := s.byKey[key]; ok {
			s.outputs[slot] = append(s.outputs[slot], out)
		} else if key != "" && key != nullUID {
			return false
		}
	}
	return true
}

// replyFor writes the reply that w would have had alone: its outputs and errors, and the objects that its inputs
// and outputs lead to.
func (s *sharing) replyFor(w *waiter, slots []int, size int) []byte {
	var outputs, values, errs []string
	var objects []*modelObject
	take := func(o *modelObject) {
		if o != nil && o.taker != w {
			o.taker, objects = w, append(objects, o)
		}
	}
	for i, slot := range slots {
		for text := range stringValues(s.inputs[slot].raw) {
			take(s.objects[text])
		}
		for _, out := range s.outputs[slot] {
			outputs, values = append(outputs, out.raw), append(values, out.value)
			for text := range stringValues(out.raw) {
				take(s.objects[text])
			}
		}
		for _, members := range s.errors[slot] {
			errs = append(errs, "{"+members+`"clientIndex":`+strconv.Itoa(i)+"}")
		}
	}
	for i := 0; i < len(objects); i++ {
		for _, o := range s.refers(objects[i]) {
			take(o)
		}
		errs = append(errs, objects[i].errors...)
	}

	out := append(append(make([]byte, 0, size+512), `{".QName":`...), s.qname...)
	if s.op.pairs {
		outputs = []string{"[" + strings.Join(outputs, ",") + "]", "[" + strings.Join(values, ",") + "]"}
	}
	out = appendArray(out, s.op.output, outputs)
	whole := strings.HasSuffix(s.qname, `Base.ServiceData"`)
	if out = append(out, ','); !whole {
		out = append(out, `"ServiceData":{`...)
	}
	out = append(out, `"modelObjects":{`...)
	var lists [len(uidLists)][]string
	for _, o := range objects {
		if o.raw != "" {
			if out[len(out)-1] != '{' {
				out = append(out, ',')
			}
			out = append(append(append(out, o.uid...), ':'), o.raw...)
		}
		for list, in := range o.lists {
			if in {
				lists[list] = append(lists[list], o.uid)
			}
		}
	}
	out = append(out, '}')
	for list, name := range uidLists {
		out = appendArray(out, name, lists[list])
	}
	if out = appendArray(out, "partialErrors", errs); !whole {
		out = append(out, '}')
	}
	return append(out, '}')
}

func (s *sharing) refers(o *modelObject) []*modelObject {
	if !o.scanned {
		o.scanned = true
		for text := range stringValues(o.raw) {
			if other := s.objects[text]; other != nil && other != o {
				o.refers = append(o.refers, other)
			}
		}
	}
	return o.refers
}

// appendArray adds a member to an object that already has one. Like Teamcenter, it leaves an empty array out.
func appendArray(out []byte, name string, items []string) []byte {
	if len(items) == 0 {
		return out
	}
	out = append(append(append(out, `,"`...), name...), `":[`...)
	for _, item := range items {
		out = append(append(out, item...), ',')
	}
	out[len(out)-1] = ']'
	return out
}

// stringValues yields the strings of valid JSON, quotes included, skipping names that a colon follows at once.
// Nothing on the wire marks a property as a reference, so any string that is an object's uid counts as one.
func stringValues(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < len(text); i++ {
			if text[i] != '"' {
				continue
			}
			start := i
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			if i >= len(text) || (i+1 == len(text) || text[i+1] != ':') && !yield(text[start:i+1]) {
				return
			}
		}
	}
}
