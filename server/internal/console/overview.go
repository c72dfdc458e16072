package console

import (
	"cmp"
	"slices"

	"github.com/belay-bpmn/belay/engine"
)

// maxGroups bounds the groups of incidents on a page.
const maxGroups = 30

type overviewView struct {
	Total     engine.InstanceCount
	Processes []engine.InstanceCount
	Groups    groupsView
	// Unserved lists the job types that have work and no worker.
	Unserved []engine.ReadyJobs
}

// groupsView is open incidents by cause.
type groupsView struct {
	Page   *request
	Groups []engine.IncidentGroup
	// Names has the names of processes, on a page that shows several.
	Names     map[string]string
	Incidents int
	IsCut     bool
}

func (r *request) incidentGroups(filter ...engine.Condition) (groupsView, error) {
	groups, err := r.engine.IncidentGroups(r.ctx, filter, maxGroups)
	v := groupsView{Page: r, Groups: groups, IsCut: len(groups) == maxGroups}
	for _, group := range groups {
		v.Incidents += group.Count
	}
	return v, err
}

func showOverview(r *request) (v overviewView, err error) {
	r.Live = true
	versions, err := r.engine.InstanceCounts(r.ctx, "")
	if err != nil {
		return v, err
	}
	if v.Groups, err = r.incidentGroups(); err != nil {
		return v, err
	}
	v.Groups.Names = map[string]string{}
	for _, version := range versions {
		if v.Groups.Names[version.ProcessID] == "" {
			v.Groups.Names[version.ProcessID] = cmp.Or(version.ProcessName, version.ProcessID)
			v.Processes = append(v.Processes, version)
		} else {
			addCounts(&v.Processes[len(v.Processes)-1], version)
		}
		addCounts(&v.Total, version)
	}
	// Those in trouble come first. Sorting by the counts themselves would move rows at every update.
	slices.SortStableFunc(v.Processes, func(a, b engine.InstanceCount) int { return min(b.WithIncident, 1) - min(a.WithIncident, 1) })
	if v.Unserved, err = r.engine.ReadyJobs(r.ctx); err != nil {
		return v, err
	}
	served, err := r.engine.ServedJobTypes(r.ctx)
	v.Unserved = slices.DeleteFunc(v.Unserved, func(jobs engine.ReadyJobs) bool { return slices.Contains(served, jobs.Type) })
	return v, err
}

func addCounts(sum *engine.InstanceCount, more engine.InstanceCount) {
	sum.Running += more.Running
	sum.WithIncident += more.WithIncident
	sum.Completed += more.Completed
	sum.Terminated += more.Terminated
}
