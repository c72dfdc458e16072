package dmn

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/expressions/internal/builtins"
	"github.com/belay-bpmn/belay/expressions/internal/compile"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// The hit policies, as a file spells them.
const (
	unique      = "UNIQUE"
	first       = "FIRST"
	priority    = "PRIORITY"
	anyRule     = "ANY"
	collect     = "COLLECT"
	ruleOrder   = "RULE ORDER"
	outputOrder = "OUTPUT ORDER"
)

type table struct {
	hitPolicy string
	aggregate *builtins.Builtin // for COLLECT; may be nil
	inputs    []inputColumn
	outputs   []outputColumn
	rules     []rule
}

type inputColumn struct {
	id, label  string
	expression *compile.Program
}

type outputColumn struct {
	id, label, name string
	priorities      *compile.Tests   // may be nil
	fallback        *compile.Program // the output if no rule matches; may be nil
}

type rule struct {
	id      string
	tests   []*compile.Tests // nil where any input passes
	outputs []*compile.Program
}

// evaluate fills in the record's inputs and rules as it goes, so that they are
// there after a failure too.
func (t *table) evaluate(scope *compile.Scope, record *Evaluated) value.Value {
	r := scope.Run()
	r.Allocate(len(t.inputs) * value.EntryBytes)
	for _, column := range t.inputs {
		record.Inputs = append(record.Inputs, Cell{column.id, column.label, storable(r, column.expression.Run(scope))})
	}
	t.match(scope, record)
	if len(record.Rules) == 0 {
		return t.fallback(scope)
	}
	switch t.hitPolicy {
	case priority:
		t.sortByPriority(scope, record.Rules)
		record.Rules = record.Rules[:1]
	case outputOrder:
		t.sortByPriority(scope, record.Rules)
	}
	outputs := make([]value.Value, len(record.Rules))
	for i, matched := range record.Rules {
		outputs[i] = t.output(matched.Outputs)
	}
	return t.combine(r, outputs, record)
}

func (t *table) match(scope *compile.Scope, record *Evaluated) {
	r, index := scope.Run(), 0
	defer func() {
		if r.Err == nil {
			return
		}
		// The innermost table is where the fault is.
		if failure := asError(r.Err); failure.Decision == nil && failure.Inputs == nil && failure.RuleIndex == 0 {
			failure.RuleIndex, failure.RuleID, failure.Inputs = index+1, t.rules[index].id, record.Inputs
			r.Err = failure
		}
	}()
	for ; index < len(t.rules); index++ {
		candidate := &t.rules[index]
		if !candidate.matches(scope, record.Inputs) {
			continue
		}
		r.Allocate((1 + len(t.outputs)) * value.EntryBytes)
		matched := MatchedRule{ID: candidate.id, Index: index + 1, Outputs: make([]Cell, len(t.outputs))}
		for i, column := range t.outputs {
			matched.Outputs[i] = Cell{column.id, column.label, storable(r, candidate.outputs[i].Run(scope))}
		}
		record.Rules = append(record.Rules, matched)
		if t.hitPolicy == first {
			return
		}
	}
}

func (candidate *rule) matches(scope *compile.Scope, inputs []Cell) bool {
	for i, tests := range candidate.tests {
		scope.Run().Step(1)
		if tests != nil && tests.Apply(scope, inputs[i].Value) != true {
			return false
		}
	}
	return true
}

// output is the value of a single column, or else a context of them all.
func (t *table) output(cells []Cell) value.Value {
	if len(cells) == 1 {
		return cells[0].Value
	}
	context := value.NewContext(len(cells))
	for i, cell := range cells {
		context.Set(t.outputs[i].name, cell.Value)
	}
	return context
}

func (t *table) fallback(scope *compile.Scope) value.Value {
	cells, found := make([]Cell, len(t.outputs)), false
	for i, column := range t.outputs {
		if column.fallback != nil {
			cells[i].Value, found = column.fallback.Run(scope), true
		}
	}
	return value.OrNull(t.output(cells), found)
}

// sortByPriority orders rules by where their outputs stand among each column's
// listed values, from the leftmost column on.
func (t *table) sortByPriority(scope *compile.Scope, rules []MatchedRule) {
	scope.Run().Step(len(rules) * bits.Len(uint(len(rules))))
	ranks := make(map[int][]int, len(rules))
	for _, matched := range rules {
		for i, column := range t.outputs {
			if column.priorities != nil {
				ranks[matched.Index] = append(ranks[matched.Index], column.priorities.Rank(scope, matched.Outputs[i].Value))
			}
		}
	}
	slices.SortStableFunc(rules, func(a, b MatchedRule) int { return slices.Compare(ranks[a.Index], ranks[b.Index]) })
}

// combine applies the hit policy to the outputs of the matched rules.
func (t *table) combine(r *value.Run, outputs []value.Value, record *Evaluated) value.Value {
	violated := func(how string) {
		r.Fail(&Error{Inputs: record.Inputs, Cause: fmt.Errorf("%s; %s", how, matchedRules(record.Rules))})
	}
	switch t.hitPolicy {
	case unique:
		if len(outputs) > 1 {
			violated("the hit policy UNIQUE allows only one rule to match")
		}
	case anyRule:
		if slices.ContainsFunc(outputs, func(output value.Value) bool { return !value.Same(r, output, outputs[0]) }) {
			violated("the hit policy ANY needs all matching rules to have the same output")
		}
	case collect, ruleOrder, outputOrder:
		if t.aggregate == nil {
			return outputs
		}
		total := t.aggregate.Call(r, nil, []value.Value{outputs})
		if total == nil {
			violated("the outputs " + value.Brief(outputs) + " cannot be aggregated")
		}
		return total
	}
	return outputs[0]
}

func matchedRules(rules []MatchedRule) string {
	const shown = 10
	var labels []string
	for _, matched := range rules[:min(len(rules), shown)] {
		labels = append(labels, ruleLabel(matched.Index, matched.ID))
	}
	if len(rules) > shown {
		labels = append(labels, fmt.Sprintf("and %d more", len(rules)-shown))
	}
	return "these rules match: " + strings.Join(labels, ", ")
}
