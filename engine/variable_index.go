package engine

import (
	"context"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/persistence"
)

// IndexVariable has searches find the variables with this name by their value, without reading all. The choice is
// stored, and holds for all nodes, which pause while it is made. The index is then built in the background.
// For a name that has one, it does nothing.
func (e *Engine) IndexVariable(ctx context.Context, name string) error {
	return e.loop.Do(ctx, loop.Request{}, func(t *execution.Tx) error { return t.ChooseVariable(name, true) })
}

// RemoveVariableIndex undoes IndexVariable, also in the background.
func (e *Engine) RemoveVariableIndex(ctx context.Context, name string) error {
	return e.loop.Do(ctx, loop.Request{}, func(t *execution.Tx) error { return t.ChooseVariable(name, false) })
}

// VariableIndexes lists the names that have been given to IndexVariable.
func (e *Engine) VariableIndexes(ctx context.Context) (indexes []api.VariableIndex, err error) {
	err = e.loop.Read(ctx, func(r persistence.Reader) (err error) {
		indexes, err = r.Search().VariableIndexes()
		return err
	})
	return indexes, err
}
