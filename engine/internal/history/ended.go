package history

import (
	"maps"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/persistence"
)

// VariablesAtEnd gives the variables that an element saw when it ended, by name. For one
// that has not ended yet, they are those of now, with the result that it has yet to write.
func VariablesAtEnd(r persistence.Reader, key api.Key) (variables api.Variables, err error) {
	var element *state.Element
	hasEnded := false
	byScope := map[api.Key]map[string]*state.Variable{}
	err = Replay(r, key, func(record state.Record) bool {
		switch entity := record.Entity.(type) {
		case *state.Variable:
			if byScope[entity.Element.Key] == nil {
				byScope[entity.Element.Key] = map[string]*state.Variable{}
			}
			if !entity.Hidden {
				byScope[entity.Element.Key][entity.Name] = entity
			}
		case *state.Element:
			if entity.Key == key {
				element = entity
			}
			if entity.Key == key && entity.Ended() && !hasEnded {
				// The values are copied now, since the replay goes on changing them.
				variables, hasEnded = visibleFrom(entity, byScope), true
			} else if entity.Ended() {
				delete(byScope, entity.Key)
			}
		}
		return !hasEnded
	})
	if err != nil {
		return nil, err
	}
	if element == nil {
		return nil, refuse.NotFound("no element instance has the key %d", key)
	}
	if !hasEnded {
		variables = visibleFrom(element, byScope)
	}
	return variables, nil
}

func visibleFrom(e *state.Element, byScope map[api.Key]map[string]*state.Variable) (variables api.Variables) {
	seen := map[string][]byte{}
	for _, pair := range e.Payload {
		seen[pair.Name] = pair.JSON
	}
	for scope := e; scope != nil && scope.Instance.Key == e.Instance.Key; scope = scope.Scope {
		for name, v := range byScope[scope.Key] {
			if seen[name] == nil {
				seen[name] = v.JSON()
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		variables = append(variables, api.Pair{Name: name, JSON: slices.Clone(seen[name])})
	}
	return variables
}
