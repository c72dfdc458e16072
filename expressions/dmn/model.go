// Package dmn reads and evaluates decision models, DMN 1.1 to 1.5.
//
// Read makes an immutable Model, which any number of goroutines may evaluate.
// Boxed expressions become FEEL trees, so that they share FEEL's compiler and
// limits; only decision tables have an evaluator of their own.
package dmn

import (
	"github.com/belay-bpmn/belay/expressions/internal/compile"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// Model is one DMN file, which Camunda calls a decision requirements graph.
type Model struct {
	ID, Name, Namespace string
	Decisions           []*Decision
	Services            []*Service
	// Imports names the other files that the model needs, directly or not.
	// Reading it again takes these and no others.
	Imports []string
}

// Decision returns the decision with that id, or nil.
func (m *Model) Decision(id string) *Decision {
	for _, decision := range m.Decisions {
		if decision.ID == id {
			return decision
		}
	}
	return nil
}

// Type is the form of a decision's logic, by Camunda's name for it.
type Type string

// The types. Unknown covers the boxed expressions that Camunda lacks.
const (
	DecisionTable     Type = "DECISION_TABLE"
	LiteralExpression Type = "LITERAL_EXPRESSION"
	Context           Type = "CONTEXT"
	Invocation        Type = "INVOCATION"
	List              Type = "LIST"
	Relation          Type = "RELATION"
	Unknown           Type = "UNKNOWN"
)

// Decision is a decision that can be evaluated.
type Decision struct {
	ID, Name, VersionTag string
	Type                 Type
	// Model is the file that it stands in, which may be one that another imports.
	Model *Model

	variable
	requirements []requirement
	table        *table           // if that is its logic
	program      *compile.Program // otherwise; nil if it has no logic
	reads        []string         // the program's variables, for messages
}

// Service is a decision service: a function whose result is that of its output decisions.
type Service struct {
	ID, Name string

	variable
	inputs     []element // input data, then input decisions
	outputs    []*Decision
	resultType *value.Type
}

// knowledge is a business knowledge model: a function that decisions call.
type knowledge struct {
	variable
	requirements []requirement
	parameters   []value.Field
	body         *compile.Program
	isBlank      bool // it is only drawn, and nothing sees it
}

// inputData is a variable of the caller's, with a type.
type inputData struct{ variable }

// element is a part of a model that others can require.
type element interface {
	declared() *variable
	// evaluate is called at most once in each evaluation.
	evaluate(e *evaluation) value.Value
}

// variable is the name and type under which an element's value is known.
type variable struct {
	name     string
	typ      *value.Type
	typeName string
}

func (v *variable) declared() *variable { return v }

// requirement makes an element's value visible to another's logic.
type requirement struct {
	element element
	// alias is a second name, which hides no other; it may be empty.
	alias string
	// importName is the context that holds the names, if the element is imported.
	importName string
}
