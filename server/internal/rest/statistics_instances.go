package rest

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
)

// Camunda's statistics of running instances. The engine gives each list whole, so it is sorted and cut here.

// orders holds a comparison for each field that a list can be sorted by.
type orders[T any] map[string]func(a, b T) int

func by[T any, V cmp.Ordered](value func(T) V) func(a, b T) int {
	return func(a, b T) int { return cmp.Compare(value(a), value(b)) }
}

// counts is the handler for such a list. F is its filter.
func counts[F, T any](list func(*engine.Engine, context.Context, F) ([]T, error), fields orders[T]) handler {
	return func(a *service, c echo.Context) error {
		var request struct {
			Filter F           `json:"filter"`
			Sort   []api.Order `json:"sort"`
			Page   struct {
				From  int `json:"from"`
				Limit int `json:"limit"`
			} `json:"page"`
		}
		if err := a.read(c, &request); err != nil {
			return err
		}
		from, limit := request.Page.From, cmp.Or(request.Page.Limit, api.DefaultLimit)
		if from < 0 || limit < 0 || limit > api.MaxLimit {
			return refuse.Invalid("from must not be negative, and limit must be between 1 and %d", api.MaxLimit)
		}
		items, err := list(a.engine, c.Request().Context(), request.Filter)
		if err == nil {
			err = fields.sort(items, request.Sort)
		}
		if err != nil {
			return err
		}
		rest := items[min(from, len(items)):]
		return replyPage(c, api.Page[T]{Items: rest[:min(limit, len(rest))], Total: len(items)}, func(item T) T { return item })
	}
}

func (o orders[T]) sort(items []T, wanted []api.Order) error {
	for _, order := range wanted {
		if o[order.Field] == nil {
			return refuse.Invalid("these statistics cannot be sorted by %.60q; supported are %s", order.Field, excerpt.List(slices.Sorted(maps.Keys(o))))
		}
	}
	// A field that is named again decides nothing, so the work is bounded by the number of fields.
	seen := map[string]bool{}
	wanted = slices.DeleteFunc(wanted, func(order api.Order) (isRepeated bool) {
		isRepeated, seen[order.Field] = seen[order.Field], true
		return isRepeated
	})
	for _, order := range slices.Backward(wanted) {
		slices.SortStableFunc(items, func(a, b T) int {
			if order.Descending {
				a, b = b, a
			}
			return o[order.Field](a, b)
		})
	}
	return nil
}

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
