package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/belay-bpmn/belay/api"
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
	sample      []engine.Location
	isInstances bool
}

func (r *request) group() (group, error) {
	switch {
	case r.Query("like") != "":
		return r.incidentsLike(parseKey(r.Query("like")))
	case r.Query("assignee") != "":
		g := group{filter: engine.BatchFilter{Assignee: r.Query("assignee")}, title: "Act on the tasks of " + r.Query("assignee"), back: link{Text: "Tasks", Address: "/tasks"}}
		found, err := r.engine.SearchUserTasks(r.ctx, first(sampleSize, engine.Equal("state", "CREATED"), engine.Equal("assignee", g.filter.Assignee)))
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
		filter: engine.BatchFilter{ProcessID: like.ProcessID, ElementID: like.ElementID, Kind: engine.FailureKind(like.FailureKind), Message: like.Message},
		title:  "Repair the incidents at " + cmp.Or(like.ElementName, like.ElementID), back: link{Text: like.ProcessID, Address: processPath(like.ProcessID)},
	}
	cause := engine.IncidentGroup{ProcessID: like.ProcessID, ElementID: like.ElementID, FailureKind: like.FailureKind, Message: like.Message}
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
	g.title, g.isInstances = "Act on all running instances of "+process, element == ""
	if g.isInstances {
		return g, nil
	}
	found, err := r.engine.SearchElementInstances(r.ctx, first(sampleSize, engine.Equal("state", "ACTIVE"),
		engine.Equal("processDefinitionId", g.filter.ProcessID), engine.Equal("elementId", element), engine.Where("type", engine.Neq, "MULTI_INSTANCE_BODY")))
	for _, active := range found.Items {
		g.sample, element = append(g.sample, active.Location), cmp.Or(active.ElementName, element)
	}
	g.title = fmt.Sprintf("Act on all at %s in %s", element, process)
	return g, err
}

// batch makes the batch for an action. One that concerns whole instances reaches each of them once.
func (r *request) batch(g group, action engine.Action, startedBefore int64) (batch engine.NewBatch, noun string, err error) {
	batch.Filter = g.filter
	batch.Filter.StartedBefore = time.UnixMilli(startedBefore)
	if slices.Contains(api.InstanceActions, action) {
		batch.Command = r.instanceCommand(action, 0)
		return batch, "instance", nil
	}
	noun = "element"
	if action == api.ActionRetry || g.filter.Kind != "" {
		noun = "incident"
	}
	batch.Command, err = r.command(action, 0, 0)
	return batch, noun, err
}

func showGroupRepair(r *request) (v repairView, err error) {
	g, err := r.group()
	if err != nil {
		return v, err
	}
	v = repairView{Title: g.title, Message: g.filter.Message, Back: g.back, StartedBefore: r.Now.UnixMilli() + 1}
	if g.isInstances {
		v.actions = slices.Clone(api.InstanceActions)
	}
	for _, member := range g.sample {
		if remedies, err := r.engine.Remedies(r.ctx, member.ElementKey); err == nil {
			v.addElement(remedies)
		} else if engine.CodeOf(err) != engine.NotFound {
			return v, err
		}
	}
	v.choose(r)
	if len(v.Choices) == 0 {
		return v, nil
	}
	// The count must not depend on what has been typed, which may be faulty.
	batch, noun, _ := (&request{}).batch(g, v.Chosen.Name, v.StartedBefore)
	batch.DryRun = true
	counted, err := r.engine.StartBatch(r.ctx, batch)
	v.Count, v.Noun = counted.Total, noun
	if v.Count == 0 && g.isInstances {
		v.Choices = nil
	}
	return v, err
}

func repairGroup(r *request) (string, error) {
	g, err := r.group()
	if err != nil {
		return "", err
	}
	startedBefore, err := strconv.ParseInt(r.posted.Get("startedBefore"), 10, 64)
	if err != nil {
		return "", refuse.Invalid("confirm the count first")
	}
	batch, _, err := r.batch(g, r.postedAction(), startedBefore)
	if err != nil {
		return "", err
	}
	started, err := r.engine.StartBatch(r.ctx, batch)
	return fmt.Sprint("/batches/", started.Key), err
}
