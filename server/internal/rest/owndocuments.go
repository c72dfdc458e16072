package rest

import (
	"context"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/server/internal/access"
)

func seesAllDocuments(ctx context.Context) bool {
	return access.May(ctx, access.Reading) || access.May(ctx, access.Working)
}

// checkDocumentIsOwn refuses a document that none of the caller's open tasks refers to, as it does one that is not there.
// The hash comes first, so that only somebody who has seen the reference can have their tasks looked through.
func (a *service) checkDocumentIsOwn(c echo.Context, d api.Document) error {
	if ctx := c.Request().Context(); d.Hash != "" && d.Hash == c.QueryParam("contentHash") {
		filters := []engine.Filter{{isOpenTask}}
		if d.Metadata.Instance != 0 { // the likeliest first
			filters = append([]engine.Filter{{isOpenTask, api.Equal("processInstanceKey", d.Metadata.Instance)}}, filters...)
		}
		for _, filter := range filters {
			isOwn, err := hasMatch(filter,
				func(q engine.Query) (api.Page[api.UserTask], error) { return searchOwnTasks(a.engine, ctx, q) },
				func(task api.UserTask) (bool, error) { return a.refersTo(ctx, task, d) })
			if isOwn || err != nil {
				return err
			}
		}
	}
	return refuse.NotFound("none of your open tasks has a document %.200q with this contentHash", documentID(c))
}

// refersTo goes by the hash, which stands for the content and, unlike the id, has one spelling in JSON.
func (a *service) refersTo(ctx context.Context, task api.UserTask, d api.Document) (bool, error) {
	return hasMatch(nil,
		func(q engine.Query) (api.Page[api.Variable], error) {
			return a.engine.SearchVisibleVariables(ctx, task.ElementKey, q)
		},
		func(v api.Variable) (_ bool, err error) {
			whole := []api.Variable{v}
			if v.IsTruncated {
				err = a.engine.CompleteValues(ctx, whole)
			}
			return strings.Contains(whole[0].Value, `"`+d.Hash+`"`), err
		})
}

// hasMatch goes through a search's pages until an item matches.
func hasMatch[T any](filter engine.Filter, search func(engine.Query) (api.Page[T], error), matches func(T) (bool, error)) (bool, error) {
	for query := (engine.Query{Filter: filter}); ; {
		page, err := search(query)
		if err != nil || len(page.Items) == 0 {
			return false, err
		}
		for _, item := range page.Items {
			if found, err := matches(item); found || err != nil {
				return found, err
			}
		}
		query.Page.After = page.EndCursor
	}
}
