package soa

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

var operationName = regexp.MustCompile(`^[\w-]+/\w+$`)

// kind is what calls must have in common to be merged.
type kind struct {
	name   string
	policy Policy
	state  State
	shared string // the parameters other than the list, each followed by a comma
	alone  bool
}

// waiter is one caller's call.
type waiter struct {
	kind
	ctx    context.Context
	op     *operation
	body   []byte
	inputs []input
	since  time.Time
	done   chan answer
}

type input struct{ raw, key string }

type answer struct {
	reply json.RawMessage
	err   error
}

// newWaiter checks a call, which may come from a plugin, so that a malformed one cannot spoil a batch.
func newWaiter(ctx context.Context, call Call, merge bool) (*waiter, error) {
	op := operations[call.Operation]
	switch {
	case op == nil && !operationName.MatchString(call.Operation):
		return nil, errorf("", "%q is not an operation's name, such as %s", call.Operation, opLoad.name)
	case op == opLogin || op == opLogout:
		return nil, errorf("", "%s cannot be called: the pool logs in and out by itself", op.short())
	case op == nil:
		op = &operation{name: call.Operation}
	}
	body := gjson.ParseBytes(call.Body)
	if len(call.Body) > 0 && (!body.IsObject() || !gjson.ValidBytes(call.Body)) {
		return nil, errorf("", "the parameters of %s are not a JSON object", op.short())
	}
	w := &waiter{kind: kind{name: op.name, policy: call.Policy, state: call.State}, ctx: ctx, op: op, body: call.Body, since: time.Now(), done: make(chan answer, 1)}
	if op.list != "" && len(call.Body) > 0 {
		for name, value := range body.ForEach {
			if name.Str != op.list {
				w.shared += name.Raw + ":" + value.Raw + ","
				continue
			}
			for _, v := range elements(value) {
				in := input{raw: v.Raw}
				if op.key != "" {
					// A reference may be a bare uid.
					if in.key = v.Str; v.IsObject() {
						in.key = v.Get(op.key).Str
					}
					merge = merge && in.key != ""
				}
				w.inputs = append(w.inputs, in)
			}
		}
	}
	w.alone = !merge || len(w.inputs) == 0
	return w, ctx.Err()
}

func (w *waiter) subjects() []suspect {
	subjects := make([]suspect, len(w.inputs))
	for i, in := range w.inputs {
		subjects[i] = suspect{w.name, in.raw}
		if w.op.subject != "" {
			subjects[i].subject = gjson.Get(in.raw, w.op.subject).Raw
		}
	}
	return subjects
}

// batch is calls of one kind, sent as one.
type batch struct {
	kind
	op      *operation
	waiters []*waiter
	inputs  []input
	slots   [][]int        // for each waiter, where its inputs are in inputs
	byKey   map[string]int // where each key is in inputs
	bytes   int
}

func newBatch(waiters []*waiter) *batch {
	b := &batch{kind: waiters[0].kind, op: waiters[0].op, byKey: map[string]int{}}
	for _, w := range waiters {
		b.add(w)
	}
	return b
}

// clashes reports whether w names an object that the batch already does, so that the reply could not be shared out.
// Equal inputs of a read do not clash: they are sent once.
func (b *batch) clashes(w *waiter) bool {
	return slices.ContainsFunc(w.inputs, func(in input) bool {
		slot, ok := b.byKey[in.key]
		return ok && (!b.op.read || b.inputs[slot].raw != in.raw)
	})
}

func (b *batch) add(w *waiter) {
	slots := make([]int, len(w.inputs))
	for i, in := range w.inputs {
		slot, ok := b.byKey[in.key]
		if !ok || !b.op.read || b.inputs[slot].raw != in.raw {
			slot, b.inputs = len(b.inputs), append(b.inputs, in)
			if in.key != "" {
				b.byKey[in.key] = slot
			}
		}
		slots[i] = slot
	}
	b.waiters, b.slots, b.bytes = append(b.waiters, w), append(b.slots, slots), b.bytes+len(w.body)
}

func (b *batch) body() []byte {
	if len(b.waiters) == 1 {
		return b.waiters[0].body
	}
	body := append(make([]byte, 0, b.bytes), "{"+b.shared+`"`+b.op.list+`":[`...)
	for _, in := range b.inputs {
		body = append(append(body, in.raw...), ',')
	}
	return append(body[:len(body)-1], "]}"...)
}

func (b *batch) fail(err error) []answer {
	return slices.Repeat([]answer{{err: err}}, len(b.waiters))
}
