package execution

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// compileMemory is how long work does not wait a second time for one definition. If
// all that it needs do not fit in memory together, it would otherwise wait for ever.
const compileMemory = 10 * time.Second

// awaitCompiled gives persistence.ErrAway, and has an errand compile a definition, if finding
// that would hold up the loop. It comes before any change, and leaves refusals to the work itself.
func (t *Tx) awaitCompiled(find func(*catalog.Catalog) (*interpreter.Definition, error)) error {
	_, err := find(t.node.catalog.Hurried())
	if err == nil || errors.Is(err, interpreter.ErrMismatch) {
		return nil
	}
	cold, isCold := errors.AsType[*catalog.Cold](err)
	if !isCold {
		return refuse.Unless(err)
	}
	e := &t.node.errands
	if at, was := e.compiledAt[cold.Key()]; was && t.node.Clock.Since(at) < compileMemory {
		return nil
	}
	if !slices.ContainsFunc(e.cold, func(c *catalog.Cold) bool { return c.Key() == cold.Key() }) {
		e.cold = append(e.cold, cold)
	}
	return persistence.ErrAway
}

func (t *Tx) awaitDefinition(key api.Key) error {
	if t.node.Compiled.Cached(key) != nil {
		return nil
	}
	return t.awaitCompiled(func(c *catalog.Catalog) (*interpreter.Definition, error) { return c.Definition(key) })
}

func (t *Tx) awaitLatest(process string) error {
	return t.awaitCompiled(func(c *catalog.Catalog) (*interpreter.Definition, error) { return c.Process(0, process, 0) })
}

// awaitStarts is for starts that share one commit. It refuses those whose diagrams would keep pushing each other out of memory.
func (t *Tx) awaitStarts(events []persistence.StartEvent) error {
	if len(events) > 1 && !t.node.Compiled.FitTogether(events) {
		return refuse.Invalid("the diagrams that would be started are too large to be in memory together (MemoryBytes); use a signal, which starts them one by one")
	}
	for _, event := range events {
		if err := t.awaitDefinition(event.Definition); err != nil {
			return err
		}
	}
	return nil
}

// noteCompiled follows the errand for a definition.
func (n *Node) noteCompiled(key api.Key) {
	e := &n.errands
	e.cold = slices.DeleteFunc(e.cold, func(c *catalog.Cold) bool { return c.Key() == key })
	maps.DeleteFunc(e.compiledAt, func(_ api.Key, at time.Time) bool { return n.Clock.Since(at) >= compileMemory })
	e.compiledAt[key] = n.Clock()
}
