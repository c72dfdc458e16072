package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server/internal/access"
)

type taskView struct {
	task
	// Person is who looks at the task: the one signed in or, on a server without credentials, the name that was typed.
	Person string
	// token is the task's element while that is active.
	token api.Token
	node  *bpmn.Node
	// overwritten has the digests of the variables that a completion replaces, as they were read.
	overwritten map[string]string

	Form      entryForm
	Variables []api.Variable
	// WasMine is set if the person has had the task at some time since they opened the page.
	WasMine bool
	// HasUnsent is set if the task has ended while the person was filling it in.
	HasUnsent bool
	// Denial is the latest job of the task's listeners, if that has denied a change.
	Denial *api.Job
}

// IsOthers reports whether somebody else has the task.
func (v taskView) IsOthers() bool { return v.Assignee != "" && v.Assignee != v.Person }

// IsIdle reports whether the task is open, and no change to it waits for a listener.
func (v taskView) IsIdle() bool { return v.State == "CREATED" }

// Documentation is what the diagram says about the task.
func (v taskView) Documentation() string { return v.node.Documentation }

// Wait says what a change to the task waits for.
func (v taskView) Wait() string {
	job := v.token.Job
	switch {
	case job == nil && v.token.Incident != nil:
		return "Its listener has an incident, which an operator must repair."
	case job == nil:
		return "Its listener runs when the instance goes on."
	}
	status := "No worker has taken that job yet."
	if v.token.Incident != nil {
		status = "That job has failed, and an operator must repair it."
	} else if job.State == api.JobLocked {
		status = fmt.Sprintf("The worker %q is at it.", job.Worker)
	} else if job.State == api.JobBackingOff {
		status = "That job has failed, and will be tried again."
	}
	return fmt.Sprintf("It waits for its %s listener, a job of the type %q. %s", words(job.Event), job.Type, status)
}

func showTask(r *request) (v taskView, err error) {
	if v, err = r.readTask(); err != nil {
		return v, err
	}
	if err = r.readTaskForm(&v); err != nil {
		return v, err
	}
	if id := r.Query("document"); id != "" {
		return v, r.sendDocument(id, v.Form.input.Variables)
	}
	// The script of the form keeps the page up to date for those who may post it.
	r.Live = v.IsOpen() && !r.CanWrite
	v.WasMine = v.Person != "" && (v.Assignee == v.Person || r.posted.Get("mine") == v.Person)
	if v.HasUnsent = !v.IsOpen() && r.posted != nil && (v.State != "COMPLETED" || !r.posted.Has("completing")); !v.IsOpen() && !v.HasUnsent {
		v.Form.input.Posted, v.Form.JSON = nil, ""
	}
	r.drawForm(&v.Form)
	if v.IsIdle() && len(v.node.Listeners) > 0 {
		v.Denial, err = r.latestDenial(v.ElementKey)
	}
	return v, err
}

// readTask finds the task in the page's path.
func (r *request) readTask() (v taskView, err error) {
	found := make([]task, 1)
	found[0].UserTask, err = r.engine.UserTask(r.ctx, r.key())
	if api.CodeOf(err) == api.NotFound {
		jobs, jobErr := r.latestJobs(1, taskJobs(api.Equal("elementInstanceKey", r.key())))
		if len(jobs) > 0 {
			found[0], err = taskOfJob(jobs[0]), nil
		} else if jobErr != nil {
			err = jobErr
		}
	}
	if api.CodeOf(err) == api.NotFound && !access.May(r.ctx, access.Reading) {
		return v, access.NoSuchTask(r.key())
	} else if err == nil && !access.SeesTask(r.ctx, found[0].UserTask) {
		return v, r.refuseUnseen(found[0])
	}
	if err == nil {
		r.CanWrite = r.CanWrite && access.DoesTask(r.ctx, found[0].UserTask)
		err = r.addInstances(found)
	}
	if v.task, v.Person = found[0], r.Actor; err != nil {
		return v, err
	}
	if v.Person == "" {
		if v.Person = v.Assignee; r.posted.Has("assignee") {
			v.Person = strings.TrimSpace(r.posted.Get("assignee"))
		}
	}
	remedies, err := r.engine.Remedies(r.ctx, v.ElementKey)
	if v.token = remedies.Token; api.CodeOf(err) == api.NotFound {
		err = nil
	}
	return v, err
}

func (r *request) latestDenial(element api.Key) (*api.Job, error) {
	jobs, err := r.latestJobs(1, engine.Filter{api.Equal("elementInstanceKey", element), api.Equal("kind", "TASK_LISTENER")})
	if len(jobs) == 0 || !jobs[0].IsDenied {
		return nil, err
	}
	return &jobs[0], nil
}

func (r *request) readTaskForm(v *taskView) error {
	m, err := r.model(v.DefinitionKey)
	if err != nil {
		return err
	}
	if v.node = m.Nodes[v.ElementID]; v.node == nil {
		v.node = &bpmn.Node{}
	}
	switch spec := v.node.UserTask; {
	case v.FormKey != 0:
		source, err := r.engine.Source(r.ctx, api.FormKind, v.FormKey)
		if err != nil {
			return err
		}
		v.Form = r.readForm(source.Content)
	case v.ExternalForm != "":
		v.Form = r.withoutForm("it is outside Belay, at " + v.ExternalForm)
	case spec != nil && spec.FormKey != "":
		v.Form = r.readEmbeddedForm(m.Process, spec.FormKey)
	default:
		v.Form = r.readForm(nil)
	}
	variables, err := r.taskVariables(v)
	if err == nil {
		v.Form.input, err = r.formInput(variables, !r.CanWrite || !v.IsIdle())
	}
	return err
}

const (
	// maxShownVariables bounds those that are listed beside a task. Its form sees all, which are read a page at a time.
	maxShownVariables = 100
	variablesPage     = 1000
)

// taskVariables gives the whole values for the task's form: those of now or, from its completion on, those that it left.
func (r *request) taskVariables(v *taskView) (variables api.Variables, err error) {
	if !v.IsOpen() || v.State == "COMPLETING" {
		variables, err = r.engine.VariablesAtEnd(r.ctx, v.ElementKey)
		for _, pair := range variables[:min(len(variables), maxShownVariables)] {
			v.Variables = append(v.Variables, api.Variable{Name: pair.Name, Value: string(pair.JSON)})
		}
		return variables, err
	}
	var all []api.Variable
	for query := first(variablesPage); len(all)%variablesPage == 0; {
		found, err := r.engine.SearchVisibleVariables(r.ctx, v.ElementKey, query)
		if err != nil {
			return nil, err
		} else if len(found.Items) == 0 {
			break
		}
		all, query.Page.After = append(all, found.Items...), found.EndCursor
	}
	v.Variables = slices.Clone(all[:min(len(all), maxShownVariables)])
	all = slices.DeleteFunc(all, func(variable api.Variable) bool {
		return variable.IsTruncated && (v.Form.form == nil || !v.Form.form.Mentions(variable.Name))
	})
	err = r.engine.CompleteValues(r.ctx, all)
	for _, variable := range all {
		variables = append(variables, api.Pair{Name: variable.Name, JSON: []byte(variable.Value)})
	}
	return variables, err
}
