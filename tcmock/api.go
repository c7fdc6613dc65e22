package tcmock

import "cmp"

// defaultOwner owns what the Go API and seed files add.
const defaultOwner = "alice"

// try runs a step as a transaction.
func try[T any](s *Server, step func(db *store) (T, error)) (result T, err error) {
	err = s.db.transact(func() error {
		result, err = step(s.db)
		return err
	})
	return result, err
}

// get is try for a step whose failure is a mistake in the test.
func get[T any](s *Server, step func(db *store) (T, error)) T {
	result, err := try(s, step)
	s.must(err)
	return result
}

// do is get for a step with no result.
func (s *Server) do(step func(db *store) error) {
	s.must(s.db.transact(func() error { return step(s.db) }))
}

// on is do for a step on one object.
func (s *Server) on(uid string, c *class, step func(db *store, o *object) error) {
	s.do(func(db *store) error {
		o, err := db.find(uid, c)
		if err != nil {
			return err
		}
		return step(db, o)
	})
}

// as returns an actor for the Go API, whom no access rule stops.
func (db *store) as(name string) (actor, error) {
	user, err := db.named(userClass, cmp.Or(name, defaultOwner))
	if err != nil {
		return actor{}, err
	}
	return actor{user, user.User.Volume, true}, nil
}

func (db *store) someone() actor {
	by, _ := db.as(defaultOwner) // always there
	return by
}
