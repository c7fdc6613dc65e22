package tcmock

import (
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
)

// policy says which properties come back with the objects of each type.
type policy struct {
	Modifiers list[modifier] `json:"modifiers"`
	Types     list[struct {
		Name       string         `json:"name"`
		Modifiers  list[modifier] `json:"modifiers"`
		Properties list[struct {
			Name      string         `json:"name"`
			Modifiers list[modifier] `json:"modifiers"`
		}] `json:"properties"`
	}] `json:"types"`

	resolved map[*class][]selection // used inside transactions only
}

type modifier struct {
	Name  string `json:"name"`
	Value string `json:"Value"`
}

type modifiers struct {
	withProperties, excludeUIValues, uiValueOnly, includeIsModifiable, excludeParentProperties bool
}

func (m modifiers) with(changes []modifier) modifiers {
	for _, change := range changes {
		switch on := change.Value == "true"; change.Name {
		case "withProperties":
			m.withProperties = on
		case "excludeUiValues":
			m.excludeUIValues = on
		case "uIValueOnly":
			m.uiValueOnly = on
		case "includeIsModifiable":
			m.includeIsModifiable = on
		case "excludeIsModifiable":
			m.includeIsModifiable = m.includeIsModifiable && !on
		case "excludeParentProperties":
			m.excludeParentProperties = on
		}
	}
	return m
}

// selection is a property to send, and how.
type selection struct {
	*property
	modifiers
}

func selects(selected []selection, p *property) bool {
	return slices.ContainsFunc(selected, func(s selection) bool { return s.property == p })
}

// of returns what the policy selects for class c. The nearest type's entry for a property wins, and names that the
// class lacks are ignored (both inferred).
func (p *policy) of(c *class) []selection {
	selected, known := p.resolved[c]
	if known {
		return selected
	}
	for level, inherit := c, true; level != nil && inherit; level = level.parent {
		for _, t := range p.Types {
			if t.Name != level.name {
				continue
			}
			ofType := modifiers{}.with(p.Modifiers).with(t.Modifiers)
			inherit = inherit && !ofType.excludeParentProperties
			for _, entry := range t.Properties {
				if found, err := c.property(entry.Name); err == nil && !selects(selected, found) {
					selected = append(selected, selection{found, ofType.with(entry.Modifiers)})
				}
			}
		}
	}
	p.resolved[c] = selected
	return selected
}

// everything selects all the properties of class c.
func everything(c *class) (selected []selection) {
	for ; c != nil; c = c.parent {
		for _, name := range slices.Sorted(maps.Keys(properties[c])) {
			if p := properties[c][name]; !selects(selected, p) {
				selected = append(selected, selection{property: p})
			}
		}
	}
	return selected
}

// policyCache spares parsing the few policies that a client sends again and again.
type policyCache struct {
	mu     sync.Mutex
	byText map[string]*policy
}

func (pc *policyCache) parse(text []byte) (*policy, error) {
	pc.mu.Lock()
	defer pc.mu.Unlock()
	if p := pc.byText[string(text)]; p != nil {
		return p, nil
	}
	p := &policy{}
	if len(text) > 0 {
		if err := json.Unmarshal(text, p); err != nil {
			return nil, refuse(codeBadEnvelope, "the policy did not parse: %v", err)
		}
	}
	p.resolved = map[*class][]selection{}
	if pc.byText == nil || len(pc.byText) >= 256 {
		pc.byText = map[string]*policy{}
	}
	pc.byText[string(text)] = p
	return p, nil
}
