package compile

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/expressions/internal/temporal"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// iterationSteps is what making a scope costs.
const iterationSteps = 3

func (c *compiler) filter(n *syntax.Filter) ast.Node {
	condition, mayBePosition, targetText := c.program(n.Condition), !n.IsPredicate(), n.TargetText
	return c.call1(func(s *Scope, target Value) Value {
		r := s.Run()
		list, ok := target.([]Value)
		if !ok {
			return r.Null("%s is %s, not a list", excerpt(targetText), value.About(target))
		}
		if mayBePosition {
			if position, ok := condition.Run(s).(value.Number); ok {
				return itemAt(r, list, position, targetText)
			}
		}
		return selectItems(s, list, condition)
	}, c.compile(n.Target))
}

func itemAt(r *value.Run, list []Value, position value.Number, listText string) Value {
	switch i, found := value.Offset(position, len(list)); {
	case !found:
		return r.Null("%s is %s, which has no position %s", excerpt(listText), value.About(list), value.Show(position))
	case list[i] == nil:
		return r.Null("%s[%s] is null", excerpt(listText), position)
	default:
		return list[i]
	}
}

func selectItems(s *Scope, list []Value, condition *Program) []Value {
	selected, binder := []Value{}, rebinder{outer: s, name: syntax.Item}
	for _, item := range list {
		inner := binder.bind(item)
		if entries, ok := item.(*value.Context); ok {
			inner.entries = entries
		}
		if condition.Run(inner) == true {
			s.Run().Allocate(value.ItemBytes)
			selected = append(selected, item)
		}
	}
	return selected
}

// rebinder gives a name one value after another. It keeps one scope for all of
// them, unless a function has been made that may still refer to it.
type rebinder struct {
	outer, inner *Scope
	name         string
	closures     int // the machine's count when inner was made
}

func (b *rebinder) bind(v Value) *Scope {
	m := b.outer.machine
	if b.inner == nil || b.closures != m.closures {
		m.Step(iterationSteps)
		b.inner, b.closures = b.outer.Bind(b.name, nil), m.closures
	}
	b.inner.value, b.inner.entries = v, nil
	return b.inner
}

// loop is a compiled "for", "some" or "every".
type loop struct {
	iterators []iterator
	body      *Program
}

type iterator struct {
	name        string
	source, end *Program // end is nil unless it counts from source to end
}

func (c *compiler) loop(n *syntax.Loop) ast.Node {
	l := &loop{body: c.program(n.Body)}
	for _, it := range n.Iterators {
		compiled := iterator{name: it.Name, source: c.program(it.Source)}
		if it.End != nil {
			compiled.end = c.program(it.End)
		}
		l.iterators = append(l.iterators, compiled)
	}
	switch n.Keyword {
	case "some":
		return c.call0(func(s *Scope) Value { return l.quantify(s, false, value.Or) })
	case "every":
		return c.call0(func(s *Scope) Value { return l.quantify(s, true, value.And) })
	}
	return c.call0(l.collect)
}

func (l *loop) collect(s *Scope) Value {
	results := []Value{}
	finished := iterate(s, l.iterators, func(inner *Scope) bool {
		s.Run().Step(iterationSteps)
		s.Run().Allocate(value.ItemBytes)
		results = append(results, l.body.Run(inner.Bind(syntax.Partial, slices.Clip(results))))
		return true
	})
	return value.OrNull(slices.Clip(results), finished)
}

// quantify combines the body's results until one of them decides.
func (l *loop) quantify(s *Scope, ifEmpty bool, combine func(a, b Value) Value) Value {
	result := Value(ifEmpty)
	finished := iterate(s, l.iterators, func(inner *Scope) bool {
		result = combine(result, truth(s, l.body.Run(inner)))
		return result != !ifEmpty
	})
	return value.OrNull(result, finished || result == !ifEmpty)
}

// iterate visits a scope for each combination of the iterators' values. It
// reports false if visit stopped it, or if there was something it could not walk.
func iterate(s *Scope, iterators []iterator, visit func(*Scope) bool) bool {
	if len(iterators) == 0 {
		return visit(s)
	}
	r, it := s.Run(), iterators[0]
	r.Descend()
	defer r.Ascend()
	binder := rebinder{outer: s, name: it.name}
	next := func(item Value) bool {
		r.Step(1)
		return iterate(binder.bind(item), iterators[1:], visit)
	}
	source := it.source.Run(s)
	if it.end != nil {
		return count(r, source, it.end.Run(s), next)
	}
	list, ok := source.([]Value)
	if !ok {
		r.Null("cannot iterate over %s", value.About(source))
	}
	return ok && !slices.ContainsFunc(list, func(item Value) bool { return !next(item) })
}

var oneDay, _ = temporal.ParseDuration("P1D")

// count visits the whole numbers or the dates from first to last, up or down.
func count(r *value.Run, first, last Value, visit func(Value) bool) bool {
	var step Value
	switch first := first.(type) {
	case value.Number:
		if last, ok := last.(value.Number); ok && first.IsInteger() && last.IsInteger() {
			step = value.Int(1)
		}
	case value.Date:
		step = oneDay
	}
	direction, ok := value.Compare(r, last, first)
	if !ok || step == nil {
		r.Null("cannot count from %s to %s", value.About(first), value.About(last))
		return false
	}
	if direction < 0 {
		step = value.Negate(r, step)
	}
	for current := first; visit(current); current = value.Add(r, current, step) {
		if value.Same(r, current, last) {
			return true
		}
	}
	return false
}
