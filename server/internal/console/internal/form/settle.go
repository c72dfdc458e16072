package form

import (
	"strings"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/jsonparts"
)

// maxPasses bounds the passes over a form. One more is needed for each expression that reads a later one.
const maxPasses = 25

// settle evaluates conditions, options and computed values until they agree with each other.
// It runs first without what was typed, to learn which fields were open to begin with.
func (s *Sheet) settle(withTyped bool) {
	for range maxPasses {
		if !s.pass(s.top.parts, false, withTyped) || !s.goesOn() {
			return
		}
	}
	s.fault("its conditions and computed values depend on each other in a circle")
}

func (s *Sheet) pass(parts []*part, isHidden, withTyped bool) (changed bool) {
	for _, p := range parts {
		if !s.goesOn() {
			return false
		}
		before := encode(p.current)
		if p.Type.isField() {
			// A field's own expressions see it as it was typed and before it is computed, so that it cannot chase itself.
			p.isHidden = p.isHidden && p.wasHiddenAtFirst
			s.assign(p, withTyped)
		}
		p.isHidden = isHidden || s.holds(p.Conditional.Hide, p.scope)
		p.isLocked = p.Disabled || s.holds(p.ReadOnly, p.scope)
		if !withTyped {
			p.wasLockedAtFirst, p.wasHiddenAtFirst = p.isLocked, p.isHidden
		}
		if p.Type == computed && s.followsTyping(p) && !p.isHidden {
			s.compute(p)
		} else if p.Type.isField() {
			p.options, p.allowsMany = s.optionsOf(p), s.resolve(p.Multiple, s.in(p.scope)) == true
			s.assign(p, withTyped)
		}
		changed = s.pass(p.children, p.isHidden, withTyped) || changed || encode(p.current) != before
		for _, row := range p.rows {
			changed = s.pass(row.parts, p.isHidden, withTyped) || changed
		}
	}
	return changed
}

func (s *Sheet) followsTyping(p *part) bool {
	follows := p.ComputeOn == "" || p.ComputeOn == "change"
	if !follows && p.ComputeOn != "presubmit" {
		s.fault("%s is never computed, since its computeOn is %q, and not change or presubmit", p.Key, p.ComputeOn)
	}
	return follows
}

// assign gives a field the value that expressions see.
func (s *Sheet) assign(p *part, withTyped bool) {
	p.current, p.unreadable = p.initial, nil
	if withTyped && p.takesTyped() && p.Type != computed {
		p.current, p.unreadable = p.parse(s.Now)
	}
	p.current = p.amongOptions(p.current)
	put(p.scope.data, p.path, p.current)
}

// compute goes through JSON, so that later expressions see what the variable will hold.
func (s *Sheet) compute(p *part) {
	code := encode(s.resolve(p.Expression, s.in(p.scope)))
	s.weigh(p, jsonparts.DecodedBytes([]byte(code)))
	p.current = decode(code)
	put(p.scope.data, p.path, p.current)
}

// holds is false for an expression that does not compile, so that a mistake hides nothing.
func (s *Sheet) holds(c condition, sc *scope) bool {
	v := s.resolve(c.setting, s.in(sc))
	return (v == true || v == nil && c.formula != nil && c.formula.err == nil) != c.isNegated
}

func (s *Sheet) resolve(setting setting, names expressions.Variables) value {
	if setting.formula == nil {
		return setting.constant
	}
	return s.evaluate(setting.formula, names)
}

func (s *Sheet) evaluate(f *formula, names expressions.Variables) (v value) {
	err := f.err
	if err == nil && s.goesOn() {
		v, err = f.expression.Evaluate(expressions.Env{Variables: names, Now: s.Now, Limits: expressionLimits})
	}
	if err != nil {
		s.fault("the expression %s fails: %v", strings.TrimSpace(f.source), err)
		return nil
	}
	return v
}

// scopeNames is what an expression sees in a scope: the form's data, and this, parent and i.
// A variable may hide those three, so each also has a name between underscores.
type scopeNames struct {
	data  *object
	scope *scope
}

func (s *Sheet) in(scope *scope) scopeNames { return scopeNames{s.top.data, scope} }

func (n scopeNames) Lookup(name string) (value, bool) {
	if v, found := n.data.Get(name); found {
		return v, true
	}
	switch name {
	case "this", "_this_":
		return n.scope.data, true
	case "i", "_i_":
		return append([]value{}, n.scope.indexes...), true
	case "parent", "_parent_":
		return n.scope.parent.asParent(), true
	}
	return nil, false
}

func (sc *scope) asParent() value {
	if sc == nil {
		return nil
	}
	return withNames(sc.data, sc.data, sc.parent.asParent())
}

// withNames is an object's members, with this and parent beside them.
func withNames(members *object, this, parent value) *object {
	all := expressions.NewContext()
	for _, name := range []string{"this", "_this_"} {
		all.Set(name, this)
	}
	for _, name := range []string{"parent", "_parent_"} {
		all.Set(name, parent)
	}
	if members != nil {
		for name, v := range members.All() {
			all.Set(name, v)
		}
	}
	return all
}
