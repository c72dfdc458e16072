package console

import (
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

func showTasks(r *request) (listing[engine.UserTask], error) {
	r.Live = true
	filter := engine.Filter{engine.Equal("state", "CREATED")}
	switch r.Query("show") {
	case "unclaimed":
		filter = append(filter, engine.Where("assignee", engine.Exists, false))
	case "completed":
		filter = engine.Filter{engine.Equal("state", "COMPLETED")}
	}
	for _, field := range []string{"assignee", "candidateGroup"} {
		if value := r.Query(field); value != "" {
			filter = append(filter, engine.Equal(field, value))
		}
	}
	return newestFirst(r, r.engine.SearchUserTasks, "userTaskKey", filter)
}

var taskActions = actions{"claim": claimTask, "release": releaseTask, "begin": startTask, "complete": completeTask}

type taskView struct {
	engine.UserTask
	IsOpen        bool
	Documentation string
	Variables     []engine.Variable
	Form          entryForm
}

func showTask(r *request) (v taskView, err error) {
	if v.UserTask, err = r.engine.UserTask(r.ctx, r.key()); err != nil {
		return v, err
	}
	v.IsOpen, r.Live = v.State == "CREATED", v.EndedAt.IsZero()
	if !v.IsOpen {
		return v, nil
	}
	scopes, err := r.engine.Scopes(r.ctx, v.ElementKey)
	if err != nil || len(scopes) == 0 {
		return v, err
	}
	node := scopes[len(scopes)-1].Node
	v.Variables, v.Documentation = visible(scopes), node.Documentation
	var source engine.Source
	if v.FormKey != 0 {
		if source, err = r.engine.Source(r.ctx, api.FormKind, v.FormKey); err != nil {
			return v, err
		}
	}
	v.Form = r.readForm(r.Form("complete", 0), source.Content)
	switch {
	case v.ExternalForm != "":
		v.Form.Why = "it is outside Belay, at " + v.ExternalForm
	case v.FormKey == 0:
		model, err := r.model(v.DefinitionKey)
		if err != nil {
			return v, err
		}
		if drawn := model.Nodes[node.ID]; drawn != nil && drawn.UserTask != nil && drawn.UserTask.FormKey != "" {
			v.Form = r.readKeyedForm(v.Form.htmlForm, drawn.Process, drawn.UserTask.FormKey)
		}
	}
	values, err := r.fieldValues(v)
	v.Form.fill(values)
	return v, err
}

// fieldValues reads the form's variables in full, since a field sends back what it shows.
func (r *request) fieldValues(v taskView) ([]engine.Variable, error) {
	var names []string
	for _, field := range v.Form.Fields {
		if field.HasValue() {
			names = append(names, field.Key)
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	found, err := r.engine.SearchVisibleVariables(r.ctx, v.ElementKey, first(len(names), engine.In("name", names...)))
	if err != nil {
		return nil, err
	}
	return found.Items, r.engine.CompleteValues(r.ctx, found.Items)
}

func claimTask(r *request) (string, error) {
	assignee := strings.TrimSpace(r.posted.Get("assignee"))
	if assignee == "" {
		return "", refuse.Invalid("say who claims the task")
	}
	return r.Here(), r.engine.Do(r.ctx, engine.AssignTask{Task: r.key(), Assignee: assignee, Claim: true})
}

func releaseTask(r *request) (string, error) {
	return r.Here(), r.engine.Do(r.ctx, engine.AssignTask{Task: r.key()})
}

func startTask(r *request) (string, error) {
	return r.Here(), r.engine.Do(r.ctx, engine.StartTask{Task: r.key()})
}

func completeTask(r *request) (string, error) {
	v, err := showTask(r)
	if err != nil {
		return "", err
	}
	variables, err := r.entered(v.Form)
	if err != nil {
		return "", err
	}
	return address(instancePath(v.InstanceKey), "done", "complete"), r.engine.Do(r.ctx, engine.CompleteTask{Task: v.Key, Variables: variables})
}
