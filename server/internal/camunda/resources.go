package camunda

import (
	"context"
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// DeleteResource deletes a resource. With deleteHistory it must be a process,
// and the batch that deletes its finished instances is returned.
func DeleteResource(ctx context.Context, e *engine.Engine, key engine.Key, deleteHistory bool) (*api.Batch, error) {
	if !deleteHistory {
		return nil, e.DeleteResource(ctx, key)
	}
	if _, err := e.ProcessDefinition(ctx, key); err != nil {
		return nil, fmt.Errorf("deleteHistory is only for processes: %w", err)
	}
	if err := e.DeleteResource(ctx, key); err != nil {
		return nil, err
	}
	instances := engine.BatchFilter{Where: engine.Filter{api.Equal("processDefinitionKey", key)}}
	batch, err := e.StartBatch(ctx, engine.NewBatch{Filter: instances, Delete: true})
	if err != nil {
		// The cause's code could claim that nothing has changed.
		return nil, &engine.Error{Code: engine.Internal, Message: "the process is deleted, but not the history of its instances: " + err.Error()}
	}
	return &batch, nil
}

// RequirementsByFile gives the requirements graph of each DMN file in a deployment,
// since a decision is described together with its graph.
func RequirementsByFile(definitions []api.Definition) map[engine.Key]api.Definition {
	requirements := map[engine.Key]api.Definition{}
	for _, d := range definitions {
		if d.Kind == api.RequirementsKind {
			requirements[d.File] = d
		}
	}
	return requirements
}
