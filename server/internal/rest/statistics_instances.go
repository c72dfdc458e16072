package rest

import (
	"cmp"
	"context"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// Camunda's statistics of running instances.

type runningCounts struct {
	ProcessID string `json:"processDefinitionId"`
	Tenant    tenant `json:"tenantId"`
	Sound     int    `json:"activeInstancesWithoutIncidentCount"`
	Failing   int    `json:"activeInstancesWithIncidentCount"`
}

type processCounts struct {
	runningCounts
	Name        optional `json:"latestProcessDefinitionName"`
	HasVersions bool     `json:"hasMultipleVersions"`
}

var processCountOrders = orders[processCounts]{
	"processDefinitionId":                 by(func(c processCounts) string { return c.ProcessID }),
	"activeInstancesWithIncidentCount":    by(func(c processCounts) int { return c.Failing }),
	"activeInstancesWithoutIncidentCount": by(func(c processCounts) int { return c.Sound }),
}

func listProcessCounts(e *engine.Engine, ctx context.Context, _ struct{}) (items []processCounts, _ error) {
	versions, err := e.InstanceCounts(ctx, "")
	for _, v := range slices.DeleteFunc(versions, isDeletedVersion) {
		isFurther := len(items) > 0 && items[len(items)-1].ProcessID == v.ProcessID
		if !isFurther {
			items = append(items, processCounts{runningCounts: runningCounts{ProcessID: v.ProcessID}, Name: optional(v.ProcessName)})
		}
		item := &items[len(items)-1]
		item.HasVersions, item.Sound, item.Failing = isFurther, item.Sound+v.Running-v.WithIncident, item.Failing+v.WithIncident
	}
	return items, err
}

func isDeletedVersion(v api.InstanceCount) bool { return v.Deleted }

type versionCounts struct {
	runningCounts
	Definition key      `json:"processDefinitionKey"`
	Name       optional `json:"processDefinitionName"`
	Version    int      `json:"processDefinitionVersion"`
}

var versionCountOrders = orders[versionCounts]{
	"processDefinitionId":                 by(func(c versionCounts) string { return c.ProcessID }),
	"processDefinitionKey":                by(func(c versionCounts) key { return c.Definition }),
	"processDefinitionName":               by(func(c versionCounts) optional { return c.Name }),
	"processDefinitionVersion":            by(func(c versionCounts) int { return c.Version }),
	"activeInstancesWithIncidentCount":    by(func(c versionCounts) int { return c.Failing }),
	"activeInstancesWithoutIncidentCount": by(func(c versionCounts) int { return c.Sound }),
}

type versionsFilter struct {
	ProcessID string `json:"processDefinitionId"`
	Tenant    tenant `json:"tenantId"`
}

func listVersionCounts(e *engine.Engine, ctx context.Context, filter versionsFilter) ([]versionCounts, error) {
	if filter.ProcessID == "" {
		return nil, refuse.Invalid(`"filter.processDefinitionId" is required`)
	}
	versions, err := e.InstanceCounts(ctx, filter.ProcessID)
	return convert(slices.DeleteFunc(versions, isDeletedVersion), func(v api.InstanceCount) versionCounts {
		running := runningCounts{ProcessID: v.ProcessID, Sound: v.Running - v.WithIncident, Failing: v.WithIncident}
		return versionCounts{running, key(v.DefinitionKey), optional(v.ProcessName), v.Version}
	}), err
}

type errorCounts struct {
	Hash      int32  `json:"errorHashCode"`
	Message   string `json:"errorMessage"`
	Instances int    `json:"activeInstancesWithErrorCount"`
}

var errorCountOrders = orders[errorCounts]{
	"errorMessage":                  by(func(c errorCounts) string { return c.Message }),
	"activeInstancesWithErrorCount": by(func(c errorCounts) int { return c.Instances }),
}

// listErrorCounts has the commonest first.
func listErrorCounts(e *engine.Engine, ctx context.Context, _ struct{}) (items []errorCounts, _ error) {
	found, err := e.ErrorCounts(ctx)
	for _, c := range found {
		if len(items) == 0 || items[len(items)-1].Message != c.Message {
			items = append(items, errorCounts{Hash: c.Hash, Message: c.Message})
		}
		items[len(items)-1].Instances += c.Instances
	}
	slices.SortStableFunc(items, func(a, b errorCounts) int { return b.Instances - a.Instances })
	return items, err
}

type definitionErrorCounts struct {
	Definition key    `json:"processDefinitionKey"`
	ProcessID  string `json:"processDefinitionId"`
	Name       string `json:"processDefinitionName"`
	Version    int    `json:"processDefinitionVersion"`
	Tenant     tenant `json:"tenantId"`
	Instances  int    `json:"activeInstancesWithErrorCount"`
}

var definitionErrorCountOrders = orders[definitionErrorCounts]{
	"processDefinitionKey":          by(func(c definitionErrorCounts) key { return c.Definition }),
	"activeInstancesWithErrorCount": by(func(c definitionErrorCounts) int { return c.Instances }),
	"tenantId":                      func(_, _ definitionErrorCounts) int { return 0 },
}

type errorFilter struct {
	Hash *int32 `json:"errorHashCode"`
}

func listDefinitionErrorCounts(e *engine.Engine, ctx context.Context, filter errorFilter) ([]definitionErrorCounts, error) {
	if filter.Hash == nil {
		return nil, refuse.Invalid(`"filter.errorHashCode" is required`)
	}
	found, err := e.ErrorCounts(ctx)
	found = slices.DeleteFunc(found, func(c api.ErrorCount) bool { return c.Hash != *filter.Hash })
	return convert(found, func(c api.ErrorCount) definitionErrorCounts {
		return definitionErrorCounts{Definition: key(c.DefinitionKey), ProcessID: c.ProcessID, Name: cmp.Or(c.ProcessName, c.ProcessID), Version: c.Version, Instances: c.Instances}
	}), err
}
