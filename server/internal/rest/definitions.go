package rest

import (
	"bytes"
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/wire"
	"github.com/belay-bpmn/belay/server/internal/camunda"
)

type processDefinition struct {
	Key          key      `json:"processDefinitionKey"`
	ID           string   `json:"processDefinitionId"`
	Name         optional `json:"name"`
	Version      int      `json:"version"`
	VersionTag   optional `json:"versionTag"`
	FileName     string   `json:"resourceName"`
	HasStartForm bool     `json:"hasStartForm"`
	State        string   `json:"state"`
	IsDeleted    bool     `json:"isDeleted"`
	Tenant       tenant   `json:"tenantId"`
}

func processDefinitionOf(d api.ProcessDefinition) processDefinition {
	return processDefinition{
		Key: key(d.Key), ID: d.ID, Name: optional(d.Name), Version: d.Version, VersionTag: optional(d.VersionTag),
		FileName: d.ResourceName, HasStartForm: d.StartFormID != "", State: d.State, IsDeleted: d.State == "DELETED",
	}
}

type decisionDefinition struct {
	wire.DeployedDecision
	RequirementsName    string `json:"decisionRequirementsName"`
	RequirementsVersion int    `json:"decisionRequirementsVersion"`
}

func decisionDefinitionOf(d api.DecisionDefinition) decisionDefinition {
	graph := d.Requirements
	return decisionDefinition{
		wire.DeployedDecision{Key: key(d.Key), ID: d.ID, Name: d.Name, Version: d.Version, RequirementsKey: key(graph.Key), RequirementsID: graph.ID},
		graph.Name, graph.Version,
	}
}

func decisionRequirementsOf(d api.DecisionRequirements) wire.DecisionRequirements {
	return wire.DecisionRequirements{Key: key(d.Key), ID: d.ID, Name: d.Name, Version: d.Version, FileName: d.ResourceName}
}

type resource struct {
	wire.DeployedResource
	VersionTag optional `json:"versionTag"`
}

func resourceOf(s engine.Source) resource {
	return resource{deployedResourceOf(s.Definition), optional(s.VersionTag)}
}

// source finds definitions of one kind. Only a process stays readable once it is
// deleted, since the history of its instances shows it.
func source(kind api.DefinitionKind) finder[engine.Source] {
	return func(e *engine.Engine, ctx context.Context, definition engine.Key) (engine.Source, error) {
		found, err := e.Source(ctx, kind, definition)
		if found.Deleted && kind != api.ProcessKind {
			err = refuse.NotFound("the %s with the key %d has been deleted", kind, definition)
		}
		return found, err
	}
}

// file is the handler that sends a definition's file as it was deployed.
func file(kind api.DefinitionKind, contentType string) handler {
	return func(a *service, c echo.Context) error {
		found, err := findByPath(a, c, source(kind))
		if err != nil {
			return err
		}
		// XML can hold scripts, which a browser would run with the rights of the console.
		c.Response().Header().Set(echo.HeaderContentSecurityPolicy, "sandbox; default-src 'none'")
		c.Response().Header().Set(echo.HeaderXContentTypeOptions, "nosniff")
		return send(c, http.StatusOK, []string{contentType}, bytes.NewReader(found.Content))
	}
}

type form struct {
	Key     key    `json:"formKey"`
	ID      string `json:"formId"`
	Version int    `json:"version"`
	Schema  string `json:"schema"`
	Tenant  tenant `json:"tenantId"`
}

// showForm is the handler for a form, which is 204 if there is none.
func showForm(find finder[engine.Source]) handler {
	return func(a *service, c echo.Context) error {
		found, err := findByPath(a, c, find)
		if err != nil || found.Key == 0 {
			return replyNothing(c, err)
		}
		schema, err := engine.ReadText(found.Content)
		if err != nil {
			return err
		}
		return reply(c, form{Key: key(found.Key), ID: found.ID, Version: found.Version, Schema: string(schema)})
	}
}

func taskForm(e *engine.Engine, ctx context.Context, task engine.Key) (engine.Source, error) {
	found, err := e.UserTask(ctx, task)
	if err != nil || found.FormKey == 0 {
		return engine.Source{}, err
	}
	return e.Source(ctx, api.FormKind, found.FormKey)
}

type deletedResource struct {
	Key   key           `json:"resourceKey"`
	Batch *startedBatch `json:"batchOperation"`
}

func (a *service) deleteResource(c echo.Context) error {
	var r struct {
		referenced
		DeleteHistory bool `json:"deleteHistory"`
	}
	target, err := a.readKeyed(c, &r)
	if err != nil {
		return err
	}
	started, err := camunda.DeleteResource(c.Request().Context(), a.engine, target, r.DeleteHistory)
	if err != nil {
		return err
	}
	result := deletedResource{Key: key(target)}
	if started != nil {
		result.Batch = new(startedBatchOf(*started))
	}
	return reply(c, result)
}
