package datasets

import "sync"

// adopting holds, by uid, the datasets of other programs that a store of this process is making its own.
// Until its description is written, such a dataset looks free to every source of the same name.
var adopting sync.Map

// adopt reserves the target's dataset, if it needs that. What was read before the reservation
// may be out of date, so the round must then start again.
func (s *store) adopt(t *target) error {
	if _, made := t.before.Origin(); made || t.before.IsNull() || t.origin.String() == "" {
		return nil
	}
	holder, taken := adopting.LoadOrStore(t.before.UID, s)
	if !taken {
		s.adopted = append(s.adopted, t.before.UID)
	} else if holder == s {
		return nil
	}
	return raced(t)
}

func (s *store) endAdoptions() {
	for _, uid := range s.adopted {
		adopting.Delete(uid)
	}
}
