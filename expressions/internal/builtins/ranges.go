package builtins

import (
	"cmp"
	"slices"

	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// bound is an end of a range on the line of values. An excluded start lies just
// after its value and an excluded end just before, so that every relation
// between ranges is a plain comparison of bounds.
type bound struct {
	at    Value
	nudge int
}

// span is a range or, with both bounds the same, a point.
type span struct{ start, end bound }

func (a bound) cmp(b bound) int {
	order, _ := value.Compare(nil, a.at, b.at)
	return cmp.Or(order, cmp.Compare(a.nudge, b.nudge))
}

func init() {
	const points, pointRange, rangePoint, ranges = "point1, point2", "point, range", "range, point", "range1, range2"
	before := func(a, b span) bool { return a.end.cmp(b.start) < 0 }
	meets := func(a, b span) bool { return a.end.cmp(b.start) == 0 }
	overlaps := func(a, b span) bool { return !before(a, b) && !before(b, a) }
	overlapsBefore := func(a, b span) bool { return a.start.cmp(b.start) < 0 && !before(a, b) && a.end.cmp(b.end) <= 0 }
	during := func(a, b span) bool { return a.start.cmp(b.start) >= 0 && a.end.cmp(b.end) <= 0 }
	starts := func(a, b span) bool { return a.start.cmp(b.start) == 0 && during(a, b) }
	finishes := func(a, b span) bool { return a.end.cmp(b.end) == 0 && during(a, b) }
	coincides := func(a, b span) bool { return during(a, b) && during(b, a) }
	converse := func(holds func(a, b span) bool) func(a, b span) bool {
		return func(a, b span) bool { return holds(b, a) }
	}
	relation := func(name string, holds func(a, b span) bool, forms ...string) {
		for _, form := range forms {
			defineRelation(name+"("+form+")", form == rangePoint || form == ranges, form == pointRange || form == ranges, holds)
		}
	}
	relation("before", before, points, pointRange, rangePoint, ranges)
	relation("after", converse(before), points, pointRange, rangePoint, ranges)
	relation("meets", meets, ranges)
	relation("met by", converse(meets), ranges)
	relation("overlaps", overlaps, ranges)
	relation("overlaps before", overlapsBefore, ranges)
	relation("overlaps after", converse(overlapsBefore), ranges)
	relation("finishes", finishes, pointRange, ranges)
	relation("finished by", converse(finishes), rangePoint, ranges)
	relation("during", during, pointRange, ranges)
	relation("includes", converse(during), rangePoint, ranges)
	relation("starts", starts, pointRange, ranges)
	relation("started by", converse(starts), rangePoint, ranges)
	relation("coincides", coincides, points, ranges)

	define1("range(from)", parseRange).orElse(`is not a range of literals, such as "[1..5)"`)
}

func defineRelation(header string, firstIsRange, secondIsRange bool, holds func(a, b span) bool) {
	define(header, func(r *Run, arguments []Value) (Value, bool) {
		a, aOK := spanOf(arguments[0], firstIsRange)
		b, bOK := spanOf(arguments[1], secondIsRange)
		// Camunda relates numbers and temporal values, but not strings.
		if !aOK || !bOK || value.KindOf(a.start.at) == value.StringKind {
			return nil, false
		}
		for _, other := range []bound{a.end, b.start, b.end} {
			if _, ok := value.Compare(r, a.start.at, other.at); !ok {
				return nil, false
			}
		}
		return holds(a, b), true
	})
}

func spanOf(v Value, wantRange bool) (span, bool) {
	g, isRange := v.(*value.Range)
	if !isRange {
		return span{bound{at: v}, bound{at: v}}, !wantRange
	}
	s := span{bound{at: g.Start}, bound{at: g.End}}
	if !g.StartIncluded {
		s.start.nudge = 1
	}
	if !g.EndIncluded {
		s.end.nudge = -1
	}
	return s, wantRange && g.Operator == ""
}

func parseRange(r *Run, text string) Value {
	r.Step(4 * len(text))
	tree, _ := syntax.Parse(text, nil)
	node, ok := tree.(*syntax.Range)
	if !ok || node.Operator != "" {
		return nil
	}
	start, end := literal(r, node.Start), literal(r, node.End)
	order, ok := value.Compare(r, start, end)
	return value.OrNull(&value.Range{Start: start, End: end, StartIncluded: node.StartIncluded, EndIncluded: node.EndIncluded}, ok && order <= 0)
}

// literal returns the value of a constant or of a call such as date("2020-04-06").
func literal(r *Run, node syntax.Node) Value {
	switch node := node.(type) {
	case *syntax.Constant:
		return node.Value
	case *syntax.Call:
		name, ok := node.Function.(*syntax.Name)
		if ok && len(node.Arguments) == 1 && slices.Contains([]string{"date", "time", "date and time", "duration"}, name.Name) {
			return Lookup(name.Name).Call(r, node.Names, []Value{literal(r, node.Arguments[0])})
		}
	}
	return nil
}
