package engine

import (
	"context"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
)

// This file has what package connectors needs, and other programs seldom do.

// UseConnectors says that this program runs the connectors. From now on Deploy refuses
// their faults, of which it otherwise warns, and a second process that claims a webhook's path.
func (e *Engine) UseConnectors() { e.usesConnectors.Store(true) }

// Webhooks lists the elements whose webhook has a path, newest version first. Of
// versions that are not the latest, it lists those that publish a message.
func (e *Engine) Webhooks(ctx context.Context, path string) ([]api.Webhook, error) {
	if webhooks, isCached := e.compiled.CachedWebhooks(path); isCached && !e.peers.Possible() {
		return slices.Clone(webhooks), nil
	}
	webhooks, err := loop.Ask(ctx, e.loop, loop.Request{StartsWork: true}, func(t *execution.Tx) ([]api.Webhook, error) { return t.Catalog().Webhooks(path) })
	return slices.Clone(webhooks), err
}

// VisibleVariables reads the named variables as an active element sees them, and as the scope around it does.
func (e *Engine) VisibleVariables(ctx context.Context, element Key, names ...string) (inside, outside Variables, _ error) {
	both, err := loop.Inspect(ctx, e.loop, element, func(s *state.State) (both [2]Variables, _ error) {
		found := s.Element(element)
		if found == nil {
			return both, refuse.NotFound("no active element has the key %d", element)
		}
		if both[0] = copies.Values(found.Fetch(names)); found.FlowScope() != nil {
			both[1] = copies.Values(found.FlowScope().Fetch(names))
		}
		return both, nil
	})
	return both[0], both[1], err
}
