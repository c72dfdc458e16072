package console

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

type processView struct {
	Model model
	// Versions has the latest first, and Shown is the one in the picture.
	Versions []api.InstanceCount
	Shown    api.InstanceCount
	// Definition says who has deployed the one that is shown.
	Definition api.ProcessDefinition
	// Running counts the instances of all the versions that the page is about.
	Running int
	// Migration is the address at which instances move to the latest version, if the page is about any that could.
	Migration string
	Picture   picture
	// Undrawn has the elements of other versions that hold tokens, and that the picture lacks.
	Undrawn   []link
	Groups    groupsView
	Instances instanceList
}

// versions lists those of the process in the path, and picks the one that the address names, or else
// the latest that has not been deleted.
func (r *request) versions() (versions []api.InstanceCount, chosen api.InstanceCount, err error) {
	id := r.http.Param("id")
	if unescaped, err := url.PathUnescape(id); err == nil {
		id = unescaped
	}
	if versions, err = r.engine.InstanceCounts(r.ctx, id); err != nil {
		return nil, chosen, err
	}
	wanted := r.Query("version")
	for _, version := range versions {
		if wanted == "" && !version.Deleted || wanted == strconv.Itoa(version.Version) {
			return versions, version, nil
		}
	}
	if wanted == "" && len(versions) > 0 {
		return versions, versions[0], nil
	}
	return nil, chosen, refuse.NotFound("the process %q has not been deployed, or not in that version", id)
}

func showProcess(r *request) (v *processView, err error) {
	r.Live, v = true, &processView{}
	if v.Versions, v.Shown, err = r.versions(); err != nil {
		return v, err
	}
	if v.Model, err = r.model(v.Shown.DefinitionKey); err != nil {
		return v, err
	}
	if v.Definition, err = r.engine.ProcessDefinition(r.ctx, v.Shown.DefinitionKey); err != nil {
		return v, err
	}
	// Without a version the page is about all of them, drawn on the latest.
	covered, scope := v.Versions, api.Equal("processDefinitionId", v.Shown.ProcessID)
	if r.Query("version") != "" {
		covered, scope = []api.InstanceCount{v.Shown}, api.Equal("processDefinitionKey", v.Shown.DefinitionKey)
	}
	if r.CanWrite {
		v.offerMigration(covered)
	}
	marks, err := v.findTokens(r, covered)
	if err != nil {
		return v, err
	}
	counts, incidents := sumOf(covered), engine.Filter{scope}
	if element := r.Query("element"); element != "" {
		if marks[element].Active+marks[element].Incidents == 0 {
			counts = api.InstanceCount{} // a search would go through all elements of all running instances to find that out
		}
		incidents = append(incidents, api.In("elementId", v.Model.within(element)...))
	}
	v.Picture, v.Running = r.draw(v.Model, marks, processLegend), counts.Running
	if v.Groups, err = r.incidentGroups(incidents...); err != nil {
		return v, err
	}
	v.Instances, err = r.instances(engine.Filter{scope}, counts)
	return v, err
}

func (v *processView) offerMigration(covered []api.InstanceCount) {
	latest := slices.IndexFunc(v.Versions, func(c api.InstanceCount) bool { return !c.Deleted })
	behind := slices.IndexFunc(covered, func(c api.InstanceCount) bool {
		return latest >= 0 && c.Running > 0 && c.Version != v.Versions[latest].Version
	})
	if behind >= 0 {
		v.Migration = address(processPath(v.Shown.ProcessID)+"/migrate", "from", covered[behind].Version, "to", v.Versions[latest].Version)
	}
}

func (v *processView) findTokens(r *request, versions []api.InstanceCount) (map[string]diagram.Mark, error) {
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
			if tokens := c.Active + c.Incidents; tokens > 0 && v.Model.Nodes[c.ElementID] == nil {
				other, err := r.model(version.DefinitionKey)
				if err != nil {
					return nil, err
				}
				text := fmt.Sprintf("%s at %s in v%d", plural(tokens, "token"), other.Label(c.ElementID), version.Version)
				v.Undrawn = append(v.Undrawn, link{Text: text, Address: r.Here("version", version.Version, "element", c.ElementID)})
			}
		}
	}
	return marks, nil
}

// GroupAddress is that of the page which acts on all the running instances that pass this page's filters.
func (r *request) GroupAddress(process string) string {
	return withQuery("/repair", r.lasting(), []any{"process", process, "after", "", "plane", "", "groups", ""})
}
