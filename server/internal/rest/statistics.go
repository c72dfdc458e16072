package rest

import (
	"cmp"
	"context"
	"fmt"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

type caller struct {
	instanceReference
	Name string `json:"processDefinitionName"`
}

// callHierarchyOf is empty for an instance that nothing called, as on Camunda.
func callHierarchyOf(instances []api.ProcessInstance) []caller {
	if len(instances) == 1 {
		return nil
	}
	return convert(instances, func(i api.ProcessInstance) caller {
		return caller{instanceReference{key(i.Key), key(i.DefinitionKey)}, cmp.Or(i.ProcessName, i.ProcessID)}
	})
}

type takenFlow struct {
	ID string `json:"sequenceFlowId"`
	instanceReference
	Root      key    `json:"rootProcessInstanceKey"`
	ProcessID string `json:"processDefinitionId"`
	ElementID string `json:"elementId"`
	Tenant    tenant `json:"tenantId"`
}

func (a *service) sequenceFlows(c echo.Context) error {
	instance, err := findByPath(a, c, (*engine.Engine).ProcessInstance)
	if err != nil {
		return err
	}
	flows, err := a.engine.TakenFlows(c.Request().Context(), instance.Key)
	if err != nil {
		return err
	}
	return reply(c, wire.Items[takenFlow]{Items: convert(flows, func(flow api.TakenFlow) takenFlow {
		return takenFlow{
			ID: fmt.Sprintf("%d_%s", instance.Key, flow.ID), instanceReference: instanceReference{key(instance.Key), key(instance.DefinitionKey)},
			Root: key(instance.RootKey), ProcessID: instance.ProcessID, ElementID: flow.ID,
		}
	})})
}

type elementCount struct {
	ElementID string `json:"elementId"`
	Active    int    `json:"active"`
	Incidents int    `json:"incidents"`
	Completed int    `json:"completed"`
	Canceled  int    `json:"canceled"`
}

func elementCountsOf(counts []api.ElementCount) wire.Items[elementCount] {
	return wire.Items[elementCount]{Items: convert(counts, func(c api.ElementCount) elementCount { return elementCount(c) })}
}

func (a *service) definitionStatistics(c echo.Context) error {
	var request struct {
		Filter engine.Filter `json:"filter"`
	}
	if err := a.read(c, &request); err != nil {
		return err
	}
	count := func(e *engine.Engine, ctx context.Context, definition engine.Key) ([]api.ElementCount, error) {
		return e.FilteredElementCounts(ctx, definition, request.Filter)
	}
	return show(count, elementCountsOf)(a, c)
}

type subscriptionCount struct {
	Definition    key    `json:"processDefinitionKey"`
	ProcessID     string `json:"processDefinitionId"`
	Subscriptions int    `json:"activeSubscriptions"`
	Instances     int    `json:"processInstancesWithActiveSubscriptions"`
	Tenant        tenant `json:"tenantId"`
}

func subscriptionCountOf(c api.SubscriptionCount) subscriptionCount {
	return subscriptionCount{Definition: key(c.DefinitionKey), ProcessID: c.ProcessID, Subscriptions: c.Subscriptions, Instances: c.Instances}
}
