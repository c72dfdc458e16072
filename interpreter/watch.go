package interpreter

import (
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// Watcher is a Catalog that wants to know how its diagrams' expressions are used.
type Watcher interface {
	// Watch is shown an expression before it is evaluated, with the variables that it
	// will see. For a decision it is shown the expression of its id. e is the element
	// whose step is running, or nil. It must change nothing.
	Watch(e *state.Element, expression *expressions.Expression, variables expressions.Variables)
}

func (x *run) show(variables expressions.Variables, expression *expressions.Expression) {
	if watcher, ok := x.Catalog.(Watcher); ok {
		watcher.Watch(x.state.Element(x.current), expression, withInstance(variables))
	}
}
