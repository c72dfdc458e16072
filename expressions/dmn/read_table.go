package dmn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/expressions/internal/builtins"
	"github.com/belay-bpmn/belay/expressions/internal/compile"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

var (
	hitPolicies  = []string{unique, first, priority, anyRule, collect, ruleOrder, outputOrder}
	aggregations = []string{"SUM", "MIN", "MAX", "COUNT"}
)

// table ignores the types of columns: Modeler makes each one "string", and
// tables whose authors left it so run in Camunda.
func (r *reader) table(e *etree.Element) *table {
	t := &table{}
	for output := range r.children(e, "output") {
		t.outputs = append(t.outputs, r.outputColumn(output))
	}
	inputs := slices.Collect(r.children(e, "input"))
	for i, input := range inputs {
		expression := r.child(input, "inputExpression")
		t.inputs = append(t.inputs, inputColumn{
			id:         attr(input, "id"),
			label:      cmp.Or(attr(input, "label"), r.text(expression)),
			expression: compile.Expression(r.literal(expression, fmt.Sprintf("the expression of input %d", i+1))),
		})
	}
	for row := range r.children(e, "rule") {
		t.rules = append(t.rules, r.rule(row, len(t.rules)+1, t))
	}
	for i, input := range inputs {
		if r.text(r.child(input, "inputExpression")) == "" {
			r.warnAt(input, "has no expression for input %d, which is therefore always null; name a variable there", i+1)
		}
		r.adviseInputVariable(e, input, i)
	}
	r.readHitPolicy(e, t)
	r.checkOutputs(e, t)
	return t
}

func (r *reader) outputColumn(e *etree.Element) outputColumn {
	column := outputColumn{id: attr(e, "id"), name: attr(e, "name"), label: cmp.Or(attr(e, "label"), attr(e, "name"))}
	column.priorities = r.tests(r.child(e, "outputValues"), "the values of an output")
	if fallback := r.child(e, "defaultOutputEntry"); r.text(fallback) != "" {
		column.fallback = compile.Expression(r.literal(fallback, "a default output"))
	}
	return column
}

func (r *reader) rule(e *etree.Element, index int, t *table) rule {
	parsed := rule{id: attr(e, "id")}
	place := func(column string, before int) string {
		return fmt.Sprintf("rule %s, %s %d", ruleLabel(index, parsed.id), column, before+1)
	}
	for entry := range r.children(e, "inputEntry") {
		parsed.tests = append(parsed.tests, compileOnce(r, r.testCells, entry, func() *compile.Tests {
			return r.tests(entry, place("input", len(parsed.tests)))
		}))
	}
	for entry := range r.children(e, "outputEntry") {
		parsed.outputs = append(parsed.outputs, compileOnce(r, r.outputCells, entry, func() *compile.Program {
			return compile.Expression(r.literal(entry, place("output", len(parsed.outputs))))
		}))
	}
	if len(parsed.tests) != len(t.inputs) || len(parsed.outputs) != len(t.outputs) {
		r.errorAt(e, "has %d input and %d output entries in rule %s, but %d input and %d output columns",
			len(parsed.tests), len(parsed.outputs), ruleLabel(index, parsed.id), len(t.inputs), len(t.outputs))
	}
	return parsed
}

// compileOnce shares cells of the same text. A faulty one is reported each time.
func compileOnce[T any](r *reader, cells map[string]T, e *etree.Element, compileCell func() T) T {
	key, problems := attr(e, "expressionLanguage")+"\x00"+r.text(e), len(r.problems)
	cell, ok := cells[key]
	if !ok {
		cell = compileCell()
		if len(r.problems) == problems {
			cells[key] = cell
		}
	}
	return cell
}

func (r *reader) readHitPolicy(e *etree.Element, t *table) {
	t.hitPolicy = cmp.Or(attr(e, "hitPolicy"), unique)
	if !slices.Contains(hitPolicies, t.hitPolicy) {
		r.errorAt(e, "has the hit policy %s; use one of %s", value.Brief(t.hitPolicy), strings.Join(hitPolicies, ", "))
	}
	switch aggregation := attr(e, "aggregation"); {
	case aggregation == "" || t.hitPolicy != collect:
	case !slices.Contains(aggregations, aggregation):
		r.errorAt(e, "has the aggregation %s; use one of %s", value.Brief(aggregation), strings.Join(aggregations, ", "))
	case len(t.outputs) > 1 && aggregation != "COUNT":
		r.errorAt(e, "has the aggregation %s, which needs a table with one output", aggregation)
	default:
		t.aggregate = builtins.Lookup(strings.ToLower(aggregation))
	}
}

func (r *reader) checkOutputs(e *etree.Element, t *table) {
	if len(t.outputs) == 0 {
		r.errorAt(e, "has a table without an output; add an output column")
	}
	ranked, names := false, map[string]bool{"": true}
	for i, column := range t.outputs {
		if len(t.outputs) > 1 && names[column.name] {
			r.errorAt(e, "has a table with several outputs; give output %d a name of its own", i+1)
		}
		ranked, names[column.name] = ranked || column.priorities != nil, true
	}
	if !ranked && (t.hitPolicy == priority || t.hitPolicy == outputOrder) {
		r.warnAt(e, "has the hit policy %s but no output lists its values, so rule order decides; list them, highest priority first", t.hitPolicy)
	}
}
