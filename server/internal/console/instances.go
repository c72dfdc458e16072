package console

import (
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// instanceList is the instances that the address chooses, with a tab for each state.
type instanceList struct {
	Page   *request
	States []link
	listing[api.ProcessInstance]
}

// instanceState is a tab of an instanceList.
type instanceState struct {
	name, text string
	filter     engine.Filter
	of         func(api.InstanceCount) int
}

var instanceStates = []instanceState{
	{"", "All", nil, func(c api.InstanceCount) int { return c.Running + c.Completed + c.Terminated }},
	{"failed", "With incident", engine.Filter{api.Equal("hasIncident", true)}, func(c api.InstanceCount) int { return c.WithIncident }},
	{"suspended", "Suspended", engine.Filter{api.Equal("isSuspended", true)}, func(c api.InstanceCount) int { return c.Suspended }},
	{"active", "Running", engine.Filter{api.Equal("state", "ACTIVE")}, func(c api.InstanceCount) int { return c.Running }},
	{"completed", "Completed", engine.Filter{api.Equal("state", "COMPLETED")}, func(c api.InstanceCount) int { return c.Completed }},
	{"terminated", "Terminated", engine.Filter{api.Equal("state", "TERMINATED")}, func(c api.InstanceCount) int { return c.Terminated }},
}

// hasEnded reports whether the state has instances that have ended, of which there may be many.
func (s instanceState) hasEnded() bool {
	return s.of(api.InstanceCount{Completed: 1, Terminated: 1}) > 0
}

func (r *request) chosenState() instanceState {
	return instanceStates[max(0, slices.IndexFunc(instanceStates, func(s instanceState) bool { return s.name == r.Query("state") }))]
}

// timeFields are the parameters that bound the start and the end of instances. Their times are UTC.
var timeFields = []struct {
	parameter, field string
	operator         api.Operator
}{{"startedFrom", "startDate", api.Gte}, {"startedTo", "startDate", api.Lt}, {"endedFrom", "endDate", api.Gte}, {"endedTo", "endDate", api.Lt}}

// narrowing is what the address says of instances, apart from their process, element and state.
func (r *request) narrowing() (engine.Filter, error) {
	filter, err := r.trailFilter()
	if err != nil {
		return nil, err
	}
	for _, p := range [][2]string{{"businessId", "businessId"}, {"caller", "parentProcessInstanceKey"}, {"call", "parentElementInstanceKey"}} {
		if value := strings.TrimSpace(r.Query(p[0])); value != "" {
			filter = append(filter, api.Equal(p[1], value))
		}
	}
	for _, bound := range timeFields {
		if at, err := r.time(bound.parameter); err != nil {
			return nil, err
		} else if !at.IsZero() {
			filter = append(filter, api.Where(bound.field, bound.operator, at))
		}
	}
	if name := strings.TrimSpace(r.Query("variable")); name != "" {
		// People leave the quotes off text.
		filter = append(filter, api.HasVariable("variables", name, api.OneOf, r.Query("value"), strconv.Quote(r.Query("value"))))
	}
	return filter, nil
}

// HasTimes reports whether the address bounds the start or the end of instances.
func (r *request) HasTimes() bool {
	for _, bound := range timeFields {
		if r.Query(bound.parameter) != "" {
			return true
		}
	}
	return false
}

// instances lists those within a scope, which has these counts, that pass the address's filters.
func (r *request) instances(scope engine.Filter, counts api.InstanceCount) (list instanceList, err error) {
	list.Page = r
	narrowing, err := r.narrowing()
	if element := r.Query("element"); element != "" {
		narrowing = append(narrowing, api.Equal("state", "ACTIVE"), api.Equal("elementId", element), api.Equal("elementInstanceState", "ACTIVE"))
	}
	chosen := r.chosenState()
	for _, state := range instanceStates {
		tab := link{state.text, r.Here("state", state.name), state.name == chosen.name}
		isAtNoElement := state.name != "" && state.hasEnded() && r.Query("element") != ""
		switch n := state.of(counts); {
		case err != nil:
			return list, err
		case isAtNoElement:
			tab.Address = r.Here("state", state.name, "element", "")
		case len(narrowing) == 0 || n == 0:
			tab.Text += " " + count(n)
		case !state.hasEnded() || chosen.name == "" || tab.IsCurrent:
			// Whoever keeps to the running ones is spared a look through all that have ended.
			var matches total
			matches, err = countOf(r, r.engine.SearchProcessInstances, slices.Concat(scope, narrowing, state.filter))
			tab.Text += " " + matches.String()
		}
		list.States = append(list.States, tab)
	}
	if err == nil && chosen.of(counts) > 0 {
		list.listing, err = newestFirst(r, r.engine.SearchProcessInstances, "startDate", slices.Concat(scope, narrowing, chosen.filter))
	}
	return list, err
}

func sumOf(versions []api.InstanceCount) (sum api.InstanceCount) {
	for _, version := range versions {
		addCounts(&sum, version)
	}
	return sum
}

// showInstances lists the instances of all processes. Asked for that of a call activity, it goes there.
func showInstances(r *request) (instanceList, error) {
	r.Live = true
	versions, err := r.engine.InstanceCounts(r.ctx, "")
	if err != nil {
		return instanceList{}, err
	}
	list, err := r.instances(nil, sumOf(versions))
	if r.Query("call") != "" && len(list.Items) == 1 {
		return list, elsewhere(instancePath(list.Items[0].Key))
	}
	return list, err
}
