package inspect

import (
	"maps"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
)

// CheckPremise says what has changed, if a premise no longer holds.
func CheckPremise(s *state.State, p api.Premise) error {
	if p.Element == 0 && p.Standing == "" && len(p.Variables) == 0 {
		return nil
	}
	e := s.Element(p.Element)
	if e == nil {
		return refuse.NotFound("no active element instance has the key %d; it may have ended meanwhile", p.Element)
	}
	if p.Standing != "" {
		if now := tokenOf(e).Standing(); now != p.Standing {
			return refuse.With(api.InvalidState, "the step has changed meanwhile, and now %s", now)
		}
	}
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(p.Variables)) {
		switch now, seen := correctable(e, name, p.Local), p.Variables[name]; {
		case now == nil && seen == "", now != nil && api.Digest(now) == seen:
		case seen == "":
			changes = append(changes, "the variable "+name+" exists already")
		default:
			changes = append(changes, "the variable "+name+" has changed meanwhile")
		}
	}
	if len(changes) > 0 {
		return refuse.With(api.InvalidState, "%s", strings.Join(changes, "; "))
	}
	return nil
}

// correctable is the value that writing a variable from an element would replace, or nil.
func correctable(e *state.Element, name string, local bool) []byte {
	if held := e.Payload.Get(name); held != nil {
		return held
	}
	if v := e.Visible(name); v != nil && (!local || v.Element == e) {
		return v.JSON()
	}
	return nil
}
