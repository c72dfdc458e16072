package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// sampleSize is the number of a group's members whose remedies are offered. A
// batch lists the members that then refuse the action.
const sampleSize = 5

// group is the elements or instances that an address chooses.
type group struct {
	filter engine.BatchFilter
	title  string
	back   link
	// sample has some of the elements. It is empty for a group of whole instances.
	sample      []api.Location
	isInstances bool
}

func (r *request) group() (group, error) {
	switch {
	case r.Query("like") != "":
		return r.incidentsLike(parseKey(r.Query("like")))
	case r.Query("assignee") != "":
		g := group{filter: engine.BatchFilter{Assignee: r.Query("assignee")}, title: "Act on the tasks of " + r.Query("assignee"), back: link{Text: "Tasks", Address: "/tasks"}}
		found, err := r.engine.SearchUserTasks(r.ctx, first(sampleSize, api.Equal("state", "CREATED"), api.Equal("assignee", g.filter.Assignee)))
		for _, task := range found.Items {
			g.sample = append(g.sample, task.Location)
		}
		return g, err
	case r.Query("process") != "":
		return r.runningIn(r.Query("process"), r.Query("element"))
	}
	return group{}, refuse.Invalid("the address chooses no group")
}

// incidentsLike is the open incidents that have the cause of a given one, which may itself be resolved.
func (r *request) incidentsLike(key engine.Key) (group, error) {
	like, err := r.engine.Incident(r.ctx, key)
	if err != nil {
		return group{}, err
	}
	g := group{
		filter: engine.BatchFilter{ProcessID: like.ProcessID, ElementID: like.ElementID, Kind: engine.FailureKind(like.FailureKind), Cause: api.CauseOf(like.Message)},
		title:  "Repair the incidents at " + cmp.Or(like.ElementName, like.ElementID), back: link{Text: like.ProcessID, Address: processPath(like.ProcessID)},
	}
	cause := api.IncidentGroup{ProcessID: like.ProcessID, ElementID: like.ElementID, FailureKind: like.FailureKind, Cause: g.filter.Cause}
	found, err := r.engine.SearchIncidents(r.ctx, first(sampleSize, cause.Filter()...))
	for _, incident := range found.Items {
		g.sample = append(g.sample, incident.Location)
	}
	return g, err
}

func (r *request) runningIn(process, element string) (g group, err error) {
	g = group{filter: engine.BatchFilter{ProcessID: process, ElementID: element}, back: link{Text: process, Address: processPath(process)}}
	if version := r.Query("version"); version != "" {
		if g.filter.Version, err = strconv.Atoi(version); err != nil || g.filter.Version < 1 {
			return g, refuse.Invalid("%q is not a version", version)
		}
		process += " version " + version
	}
	if g.filter.Where, err = r.narrowing(); err != nil {
		return g, err
	}
	if state := r.chosenState(); state.name != "active" {
		g.filter.Where = append(g.filter.Where, state.filter...)
	}
	if len(g.filter.Where) > 0 {
		process += " that pass the filter"
	}
	g.title, g.isInstances = "Act on all running instances of "+process, element == ""
	if g.isInstances {
		return g, nil
	}
	found, err := r.engine.SearchElementInstances(r.ctx, first(sampleSize, api.Equal("state", "ACTIVE"),
		api.Equal("processDefinitionId", g.filter.ProcessID), api.Equal("elementId", element), api.Where("type", api.Neq, "MULTI_INSTANCE_BODY")))
	for _, active := range found.Items {
		g.sample, element = append(g.sample, active.Location), cmp.Or(active.ElementName, element)
	}
	g.title = fmt.Sprintf("Act on all at %s in %s", element, process)
	return g, err
}

// batch makes the batch for an action. One that concerns whole instances reaches each of them once.
func (r *request) batch(g group, action engine.Action, variables engine.Variables) (batch engine.NewBatch, noun string) {
	if slices.Contains(api.InstanceActions, action) {
		return engine.NewBatch{Filter: g.filter, Command: r.instanceCommand(action, 0)}, "instance"
	}
	noun = "element"
	if action == api.ActionRetry || g.filter.Kind != "" {
		noun = "incident"
	}
	return engine.NewBatch{Filter: g.filter, Command: r.command(action, 0, 0, variables)}, noun
}

// countFor counts the matches of an action.
func (r *request) countFor(g group, action engine.Action) (api.Batch, string, error) {
	// The count must not depend on what has been typed, which may be faulty.
	batch, noun := (&request{posted: url.Values{"reason": {"counted"}}}).batch(g, action, nil)
	batch.DryRun = true
	counted, err := r.engine.StartBatch(r.ctx, batch)
	return counted, noun, err
}

// addGroup takes what applies to a sample of a group's elements, or to any of its instances.
func (o *offers) addGroup(r *request, g group) error {
	for _, member := range g.sample {
		if remedies, err := r.engine.Remedies(r.ctx, member.ElementKey); err == nil {
			o.addElement(remedies)
		} else if engine.CodeOf(err) != engine.NotFound {
			return err
		}
	}
	if !g.isInstances {
		return nil
	}
	// Each running instance takes one of these two.
	for _, action := range []engine.Action{api.ActionResume, bpmn.ActionSuspend} {
		counted, _, err := r.countFor(g, action)
		if err != nil {
			return err
		}
		if counted.Total > 0 {
			o.actions = append(o.actions, action, bpmn.ActionCompensate, bpmn.ActionTerminate)
		}
	}
	return nil
}

func showGroupRepair(r *request) (v repairView, err error) {
	g, err := r.group()
	if err != nil {
		return v, err
	}
	v = repairView{Title: g.title, Message: g.filter.Cause, Back: g.back}
	if err := v.addGroup(r, g); err != nil {
		return v, err
	}
	if v.choose(r); v.Chosen.Name == "" {
		return v, nil
	}
	counted, noun, err := r.countFor(g, v.Chosen.Name)
	v.Count, v.Counted, v.Noun = counted.Total, counted.Counted, noun
	return v, err
}

func repairGroup(r *request) (string, error) {
	g, err := r.group()
	if err != nil {
		return "", err
	}
	variables, err := r.typedVariables()
	if err != nil {
		return "", err
	}
	batch, _ := r.batch(g, r.postedAction(), variables)
	if batch.Counted = r.posted.Get("counted"); batch.Counted == "" {
		return "", refuse.Invalid("confirm the count first")
	}
	started, err := r.engine.StartBatch(r.ctx, batch)
	return fmt.Sprint("/batches/", started.Key), err
}
