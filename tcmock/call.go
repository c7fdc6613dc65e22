package tcmock

import "iter"

// call is one SOA operation in progress, inside a transaction. It writes its output as it goes.
type call struct {
	view
	writer
	switches *Switches
	session  *session
	pool     *pool
	origin   string // the server's address, as the caller knows it
	policy   *policy

	plain, created, updated []*object
	deleted                 []string
	attributes              []string // properties to send with the plain objects, besides the policy's
	partialErrors           []partialError
	failure                 error // fails the whole call

	withProperties, referenced []*object
}

// input says which input an error is about. As in recorded replies, the index is sent only if nothing else tells.
type input struct {
	uid      ref
	clientID string
	index    int
}

type partialError struct {
	input
	err error
}

// failed reports err, if it is not nil, as a partial error.
func (c *call) failed(in input, err error) bool {
	if err != nil && c.switches.FailWholeCall {
		c.failure = err
	} else if err != nil {
		c.partialErrors = append(c.partialErrors, partialError{in, err})
	}
	return err != nil
}

// each yields inputs until the call fails as a whole.
func each[T any](c *call, inputs []T) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for i, in := range inputs {
			if c.failure != nil || !yield(i, in) {
				return
			}
		}
	}
}

// found yields the objects of a class that refs name, and reports the others.
func (c *call) found(refs []ref, class *class) iter.Seq[*object] {
	return func(yield func(*object) bool) {
		for i, uid := range each(c, refs) {
			if o, err := c.db.find(string(uid), class); !c.failed(input{uid: uid, index: i}, err) && !yield(o) {
				return
			}
		}
	}
}

// plainRef writes a reference, and sends the object in the ServiceData.
func (c *call) plainRef(name string, o *object) {
	if c.ref(name, o); o != nil {
		c.plain = append(c.plain, o)
	}
}

// noteCreated reports a new object, and the container that it changed.
func (c *call) noteCreated(at place, o *object) {
	if c.created = append(c.created, o); at.primary != nil {
		c.updated = append(c.updated, at.primary)
	}
}

// visible returns o as this tcserver sees it.
func (c *call) visible(o *object) *object {
	if !c.switches.StaleCache {
		return o
	}
	cache := c.session.server.cache
	if cache[o.UID] == nil {
		cache[o.UID] = o.snapshot()
	}
	return cache[o.UID]
}
