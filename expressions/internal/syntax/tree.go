// Package syntax parses FEEL into a tree.
package syntax

import (
	"slices"

	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// Node is one of the pointer types in this file.
type Node any

// The names that the language itself binds.
const (
	Input     = "?"         // in a unary test, the value under test
	CellInput = "cellInput" // Camunda's other name for it
	Item      = "item"      // in a filter, the current item
	Partial   = "partial"   // in a "for", the results so far
)

type (
	// Constant is a literal number, string, boolean, null or temporal value.
	Constant struct{ Value value.Value }

	// Name reads a variable. A decision model may declare a name with a dot in
	// it; where there is no such variable, that is the path Otherwise.
	Name struct {
		Name      string
		Otherwise Node
	}

	// Path is Target.Name.
	Path struct {
		Target     Node
		Name       string
		TargetText string // for messages
	}

	// Filter is Target[Condition]; a numeric condition is a position.
	Filter struct {
		Target, Condition Node
		TargetText        string // for messages
	}

	// Call is Function(Arguments). Names is nil for positional arguments.
	Call struct {
		Function  Node
		Names     []string
		Arguments []Node
	}

	// Negation is -Operand.
	Negation struct{ Operand Node }

	// Arithmetic is a run of operators of one precedence, applied from the left.
	// It is flat so that a long sum is not a deep tree.
	Arithmetic struct {
		Operands  []Node
		Operators []string
	}

	// Comparison is Left = Right, Left < Right and so on.
	Comparison struct {
		Operator    value.Comparison
		Left, Right Node
	}

	// Logic is a run of "and" or of "or".
	Logic struct {
		And      bool
		Operands []Node
	}

	// In applies unary tests to Value. "between" is one too.
	In struct {
		Value Node
		Tests *Tests
	}

	// InstanceOf is "Value instance of Type".
	InstanceOf struct {
		Value Node
		Type  *value.Type
	}

	// If is "if Condition then Then else Else".
	If struct{ Condition, Then, Else Node }

	// Loop is "for … return", "some … satisfies" or "every … satisfies".
	Loop struct {
		Keyword   string
		Iterators []Iterator
		Body      Node
	}

	// List is [Items].
	List struct{ Items []Node }

	// Context is {Keys: Values}. Each value sees the entries before it.
	Context struct {
		Keys   []string
		Values []Node
	}

	// Range is an interval or, with an Operator, a comparison with Start.
	Range struct {
		Start, End                 Node
		StartIncluded, EndIncluded bool
		Operator                   value.Comparison
	}

	// Function is "function(Parameters) Body".
	Function struct {
		Parameters []value.Field
		Body       Node
	}

	// Native is logic that FEEL has no notation for, such as a decision table.
	// The parser never makes one.
	Native struct {
		Evaluate func(scope value.Variables) value.Value
	}
)

// IsPredicate reports whether the condition is sure not to be a position.
func (f *Filter) IsPredicate() bool {
	switch f.Condition.(type) {
	case *Comparison, *Logic, *In, *InstanceOf:
		return true
	}
	return false
}

// Argument returns what the call passes for one of the function's parameters, or nil.
func (c *Call) Argument(parameters []string, name string) Node {
	if c.Names != nil {
		parameters = c.Names
	}
	if i := slices.Index(parameters, name); i >= 0 && i < len(c.Arguments) {
		return c.Arguments[i]
	}
	return nil
}

// Iterator is "Name in Source", or "Name in Source..End".
type Iterator struct {
	Name        string
	Source, End Node
}

// Tests is a list of unary tests, of which one must hold or, if Negated, none.
// The test "-", which everything passes, is the negation of no tests.
type Tests struct {
	Negated bool
	Items   []Test
}

// Test is one unary test.
type Test struct {
	Node      Node
	UsesInput bool // it mentions "?"
}
