package trust

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
)

// Entry is an invited member.
type Entry struct {
	Member
	// Node is the address that a scheduler was invited to have.
	Node    string `json:"node,omitempty"`
	Revoked bool   `json:"revoked,omitempty"`
}

// ledger is a scheduler node's list of the invited. Entries are never removed and
// a revocation is never undone, so nodes can merge their lists in any order.
type ledger struct {
	versioned
	Members []Entry `json:"members"`
}

// Members lists the credentials that were given out, as this root's scheduler knows them.
func Members(root string) ([]Entry, error) {
	l, err := readFile[ledger](ledgerFile(root), "restore it from a backup or from another node, or delete it, which lets revoked machines back in")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return l.Members, err
}

func editLedger(root string, edit func([]Entry) ([]Entry, error)) error {
	return locked(root, func() error {
		members, err := Members(root)
		if err != nil {
			return err
		}
		if members, err = edit(members); err != nil {
			return err
		}
		return writeFile(ledgerFile(root), ledger{versioned{format}, members})
	})
}

// Merge adds what another node knows to the root's list.
func Merge(root string, theirs []Entry) error {
	ours, err := Members(root)
	if err != nil {
		return err
	}
	if _, changed := merge(ours, theirs); !changed {
		return nil
	}
	return editLedger(root, func(ours []Entry) ([]Entry, error) {
		merged, _ := merge(ours, theirs)
		return merged, nil
	})
}

func merge(ours, theirs []Entry) (merged []Entry, changed bool) {
	index := make(map[string]int, len(ours))
	for i, entry := range ours {
		index[entry.ID] = i
	}
	for _, entry := range theirs {
		if i, known := index[entry.ID]; !known {
			ours, changed = append(ours, entry), true
		} else if entry.Revoked && !ours[i].Revoked {
			ours[i].Revoked, changed = true, true
		}
	}
	return ours, changed
}

// Revoke withdraws the credential of that name. A running scheduler sees it within
// a second, ends the holder's connections and tells the other nodes.
func Revoke(root, name string) (revoked Entry, err error) {
	id, err := Find(root)
	if err != nil {
		return Entry{}, err
	}
	if id.Joined && id.Part != queue.Scheduler {
		return Entry{}, fmt.Errorf("this root joined as a %s: revoke on the scheduler's machine", id.Part)
	}
	err = editLedger(root, func(members []Entry) ([]Entry, error) {
		var names []string
		for i, entry := range members {
			if entry.Name == name {
				members[i].Revoked = true
				revoked = members[i]
			} else if !entry.Revoked {
				names = append(names, entry.Name)
			}
		}
		switch {
		case revoked.Revoked:
			return members, nil
		case len(names) == 0:
			return nil, fmt.Errorf("no credential is named %q: none is in force", name)
		default:
			slices.Sort(names)
			return nil, fmt.Errorf("no credential is named %q: those in force are %s", name, strings.Join(names, ", "))
		}
	})
	return revoked, err
}
