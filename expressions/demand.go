package expressions

import "github.com/belay-bpmn/belay/expressions/internal/demand"

// Shape says which values are worth trying in one place, and gives them as Examples.
type Shape = demand.Shape

// ShapeOf asks for these values, each nil, a bool, a string or a Number. With none, it asks for any one.
func ShapeOf(values ...Value) *Shape { return demand.Of(values...) }

// ListShape asks for lists of such items.
func ListShape(item *Shape) *Shape { return demand.ListOf(item) }

// Demand proposes values for the expression's variables, so that it gives each
// of the results that are asked for. The variables are the fields of the answer.
func (e *Expression) Demand(result *Shape) *Shape {
	if e.program == nil {
		return ShapeOf()
	}
	return demand.Variables(e.tree(), result)
}
