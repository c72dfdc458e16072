package engine

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/inspect"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/internal/state"
)

// Position shows up to limit active elements of a process instance, with those of the instances that it called.
func (e *Engine) Position(ctx context.Context, instance Key, limit int) (api.Position, error) {
	return loop.Ask(ctx, e.loop, loop.Request{Key: instance}, func(t *execution.Tx) (api.Position, error) { return t.Position(instance, orAll(limit)) })
}

// orAll reads a caller's limit.
func orAll(limit int) int { return cmp.Or(max(limit, 0), math.MaxInt) }

// Remedies says what can be done to an active element or process instance.
func (e *Engine) Remedies(ctx context.Context, element Key) (api.Remedies, error) {
	return loop.Inspect(ctx, e.loop, element, func(s *state.State) (api.Remedies, error) { return inspect.Remedies(s, element) })
}

// Scope is an active element and its own variables.
type Scope struct {
	Key  Key
	Node api.Node
	// Iteration counts from 1.
	Iteration int
	Variables []api.Variable
	// More is set if it has more variables than are shown.
	More bool
	// Held is the result of the element's work while a failure, such as that of belay.ensure, keeps it from
	// being taken over. Writing one of these names from the element corrects the result. They have no keys.
	Held []api.Variable
}

// Scopes shows active elements of one root instance, each after the scopes
// around it in its process. Those that have ended are left out.
func (e *Engine) Scopes(ctx context.Context, element Key, others ...Key) ([]Scope, error) {
	keys := append([]Key{element}, others...)
	return loop.Inspect(ctx, e.loop, element, func(s *state.State) (scopes []Scope, _ error) {
		seen := map[Key]bool{}
		for _, key := range keys {
			at := len(scopes)
			for found := s.Element(key); found != nil && !seen[found.Key]; found = found.FlowScope() {
				scope := Scope{Key: found.Key, Node: inspect.NodeOf(found), Iteration: found.Index, Held: inspect.HeldResult(found)}
				scope.Variables, scope.More = inspect.OwnVariables(s, found)
				seen[found.Key], scopes = true, slices.Insert(scopes, at, scope)
			}
		}
		return scopes, nil
	})
}
