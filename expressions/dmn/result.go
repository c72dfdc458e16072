package dmn

import (
	"fmt"
	"strings"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// Result is the outcome of an evaluation.
type Result struct {
	Output expressions.Value
	// Decisions lists each decision after those that it required. After a
	// failure, the last is the one that failed, as far as it got.
	Decisions []Evaluated
}

// Evaluated is the record of one decision. Only a table has inputs and rules.
type Evaluated struct {
	Decision *Decision
	Output   expressions.Value
	Inputs   []Cell
	Rules    []MatchedRule
}

// Cell is the value of one input or output column. Name is the column's label,
// or else an input's expression or an output's name.
type Cell struct {
	ID, Name string
	Value    expressions.Value
}

// MatchedRule is a rule that contributed to the output. Index counts from 1.
type MatchedRule struct {
	ID      string
	Index   int
	Outputs []Cell
}

// Error is the failure of a decision.
type Error struct {
	// Decision is nil only if a service failed outside of its decisions.
	Decision *Decision
	// RuleIndex counts from 1. It is 0 unless the failure lies within one rule.
	RuleIndex int
	RuleID    string
	// Inputs are those of the table, or the variables that other logic reads.
	Inputs []Cell
	Cause  error
}

func (e *Error) Unwrap() error { return e.Cause }

func (e *Error) Error() string {
	const shownInputs = 20
	text := "the evaluation failed"
	if e.Decision != nil {
		text = fmt.Sprintf("the decision %s failed", e.Decision.label())
	}
	if e.RuleIndex > 0 {
		text += " in rule " + ruleLabel(e.RuleIndex, e.RuleID)
	}
	text += ": " + e.Cause.Error()
	var inputs []string
	for _, input := range e.Inputs[:min(len(e.Inputs), shownInputs)] {
		inputs = append(inputs, value.Brief(input.Name)+" = "+value.Brief(input.Value))
	}
	if len(inputs) > 0 {
		text += "; its inputs were " + strings.Join(inputs, ", ")
	}
	return text
}

func (d *Decision) label() string {
	if d.Name == "" || d.Name == d.ID {
		return value.Brief(d.ID)
	}
	return fmt.Sprintf("%s (%s)", value.Brief(d.Name), value.Shorten(d.ID))
}

func ruleLabel(index int, id string) string {
	if id == "" {
		return fmt.Sprint(index)
	}
	return fmt.Sprintf("%d (%s)", index, value.Shorten(id))
}
