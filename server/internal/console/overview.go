package console

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// groupsPerStep is how many groups of incidents a page shows at first.
const groupsPerStep = 30

type overviewView struct {
	Total     api.InstanceCount
	Processes []api.InstanceCount
	Groups    groupsView
	// Unserved lists the job types that have work and no worker.
	Unserved []api.ReadyJobs
}

// groupsView is open incidents by cause.
type groupsView struct {
	Page   *request
	Groups []api.IncidentGroup
	// Names has the names of processes, on a page that shows several.
	Names map[string]string
	// Incidents also counts those in the groups that are not shown. More is the address that shows more of them.
	Incidents total
	More      string
}

func (r *request) incidentGroups(filter ...engine.Condition) (groupsView, error) {
	asked, _ := strconv.Atoi(r.Query("groups"))
	shown := min(max(asked, groupsPerStep), api.MaxLimit-1)
	groups, err := r.engine.IncidentGroups(r.ctx, filter, shown+1)
	v := groupsView{Page: r, Groups: groups[:min(shown, len(groups))]}
	for _, group := range groups {
		v.Incidents.N += group.Count
	}
	if len(groups) > shown {
		var all total
		all, err = countOf(r, r.engine.SearchIncidents, append(filter, api.Equal("state", "ACTIVE")))
		v.Incidents, v.More = total{max(all.N, v.Incidents.N), all.HasMore}, r.Here("groups", 4*shown)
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
	slices.SortStableFunc(v.Processes, func(a, b api.InstanceCount) int { return min(b.WithIncident, 1) - min(a.WithIncident, 1) })
	if v.Unserved, err = r.engine.ReadyJobs(r.ctx); err != nil {
		return v, err
	}
	served, err := r.engine.ServedJobTypes(r.ctx)
	v.Unserved = slices.DeleteFunc(v.Unserved, func(jobs api.ReadyJobs) bool { return slices.Contains(served, jobs.Type) })
	return v, err
}

func addCounts(sum *api.InstanceCount, more api.InstanceCount) {
	sum.Running += more.Running
	sum.WithIncident += more.WithIncident
	sum.Suspended += more.Suspended
	sum.Completed += more.Completed
	sum.Terminated += more.Terminated
}
