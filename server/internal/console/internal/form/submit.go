package form

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/api"
)

// Submit checks the form, and gives the variables to write or else its errors, which the sheet then shows.
//
// A field writes only if it was touched, is computed, or has no variable yet.
// It changes only its own member of an object or a list.
func (s *Sheet) Submit(ctx context.Context) (api.Variables, []Error, error) {
	defer s.resume(ctx)()
	walk(s.top.parts, func(p *part) {
		if p.Type == computed && p.ComputeOn == "presubmit" && !p.isHidden {
			s.compute(p)
		}
	})
	s.submitted, s.isChecked = true, true
	if errors := s.check(true); len(errors) > 0 || s.err != nil {
		return nil, errors, s.err
	}
	variables, err := s.changes()
	return variables, nil, err
}

func (s *Sheet) changes() (api.Variables, error) {
	stored, err := readExact(s.Variables.JSON())
	if err != nil {
		return nil, err
	}
	all, changed := s.top.result(stored)
	var variables api.Variables
	for name, v := range all.All() {
		if changed[name] {
			variables = append(variables, api.Pair{Name: name, JSON: appendExact(nil, v)})
		}
	}
	return variables, nil
}

// result is what a scope holds after the submission, and which of its members were written.
// It takes what the scope held before, as readExact gives it.
func (sc *scope) result(stored value) (all *object, changed map[string]bool) {
	all, changed = copyOrNew(stored), map[string]bool{}
	walk(sc.parts, func(p *part) {
		if p.scope != sc || p.isHidden || p.Disabled {
			return
		}
		if v, writes := p.written(stored); writes {
			put(all, p.path, v)
			changed[p.path[0]] = true
		}
	})
	return all, changed
}

func (p *part) written(stored value) (v value, writes bool) {
	switch {
	case p.isList():
		return p.writtenList(member[[]value](stored, p.path...))
	case p.Type == computed:
		return p.current, !p.isStored || encode(p.current) != encode(p.stored)
	case p.Type.takesMany() && p.takesTyped():
		v, _ = p.parseChoices()
		return v, true
	case p.Type == number && p.takesTyped() && !p.AsText && p.current != nil:
		return jsontext.Value(numberJSON(at(p.typed, 0))), true
	}
	return p.current, p.Type.isField() && (p.takesTyped() || !p.isStored)
}

func (p *part) writtenList(stored []value) (v value, writes bool) {
	items := []value{}
	for _, row := range p.rows {
		before := row.itemOf(stored)
		item, changed := row.result(before)
		if writes = writes || len(changed) > 0; len(changed) > 0 || before == nil {
			items = append(items, item)
		} else {
			items = append(items, before)
		}
	}
	return items, writes || p.takesTyped()
}
