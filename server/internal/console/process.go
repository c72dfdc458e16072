package console

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

type processView struct {
	Model model
	// Versions has the latest first, and Shown is the one in the picture.
	Versions  []engine.InstanceCount
	Shown     engine.InstanceCount
	Picture   picture
	Groups    groupsView
	States    []link
	Instances listing[engine.ProcessInstance]
}

// versions lists those of the process in the path, and picks the one that the address names, or the latest.
func (r *request) versions() (versions []engine.InstanceCount, chosen engine.InstanceCount, err error) {
	id := r.http.Param("id")
	if unescaped, err := url.PathUnescape(id); err == nil {
		id = unescaped
	}
	if versions, err = r.engine.InstanceCounts(r.ctx, id); err != nil {
		return nil, chosen, err
	}
	for _, version := range versions {
		if wanted := r.Query("version"); wanted == "" || wanted == strconv.Itoa(version.Version) {
			return versions, version, nil
		}
	}
	return nil, chosen, refuse.NotFound("the process %q has not been deployed, or not in that version", id)
}

func showProcess(r *request) (v processView, err error) {
	r.Live = true
	if v.Versions, v.Shown, err = r.versions(); err != nil {
		return v, err
	}
	if v.Model, err = r.model(v.Shown.DefinitionKey); err != nil {
		return v, err
	}
	// Without a version the page is about all of them, drawn on the latest.
	covered, scope := v.Versions, engine.Equal("processDefinitionId", v.Shown.ProcessID)
	if r.Query("version") != "" {
		covered, scope = []engine.InstanceCount{v.Shown}, engine.Equal("processDefinitionKey", v.Shown.DefinitionKey)
	}
	marks, err := r.processMarks(covered)
	if err != nil {
		return v, err
	}
	v.Picture, v.States = r.draw(v.Model, marks, processLegend), r.stateLinks(covered)
	incidents := engine.Filter{scope}
	if element := r.Query("element"); element != "" {
		if marks[element].Active+marks[element].Incidents == 0 {
			return v, nil // a search would go through all elements of all running instances to find that out
		}
		incidents = append(incidents, engine.Equal("elementId", element))
	}
	if v.Groups, err = r.incidentGroups(incidents...); err != nil {
		return v, err
	}
	v.Instances, err = newestFirst(r, r.engine.SearchProcessInstances, "startDate", append(r.instanceFilter(), scope))
	return v, err
}

func (r *request) processMarks(versions []engine.InstanceCount) (map[string]diagram.Mark, error) {
	marks := map[string]diagram.Mark{}
	for _, version := range versions {
		if version.Running == 0 {
			continue
		}
		counts, err := r.engine.DefinitionElementCounts(r.ctx, version.DefinitionKey)
		if err != nil {
			return nil, err
		}
		for _, c := range counts {
			mark := marks[c.ElementID]
			marks[c.ElementID] = diagram.Mark{Active: mark.Active + c.Active, Incidents: mark.Incidents + c.Incidents}
		}
	}
	return marks, nil
}

func (r *request) stateLinks(versions []engine.InstanceCount) (links []link) {
	var sum engine.InstanceCount
	for _, version := range versions {
		addCounts(&sum, version)
	}
	add := func(state, text string, n int) {
		address := r.Here("state", state)
		if state == "completed" || state == "terminated" {
			address = r.Here("state", state, "element", "") // an instance that has ended is at no element
		}
		links = append(links, link{fmt.Sprint(text, " ", count(n)), address, r.Query("state") == state})
	}
	add("", "All", sum.Running+sum.Completed+sum.Terminated)
	add("failed", "With incident", sum.WithIncident)
	add("active", "Running", sum.Running)
	add("completed", "Completed", sum.Completed)
	add("terminated", "Terminated", sum.Terminated)
	return links
}

func (r *request) instanceFilter() (filter engine.Filter) {
	if state := r.Query("state"); state == "failed" {
		filter = append(filter, engine.Equal("hasIncident", true))
	} else if state != "" {
		filter = append(filter, engine.Equal("state", strings.ToUpper(state)))
	}
	if element := r.Query("element"); element != "" {
		filter = append(filter, engine.Equal("state", "ACTIVE"), engine.Equal("elementId", element), engine.Equal("elementInstanceState", "ACTIVE"))
	}
	if name := r.Query("variable"); name != "" {
		// People leave the quotes off text.
		filter = append(filter, engine.HasVariable("variables", name, engine.OneOf, r.Query("value"), strconv.Quote(r.Query("value"))))
	}
	return filter
}
