package search

import (
	"time"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// BatchFilter chooses what a batch acts on. All fields that are set must hold.
type BatchFilter struct {
	// These choose process instances. Where is any filter of their search.
	ProcessID                   string
	Version                     int
	StartedAfter, StartedBefore time.Time
	Instances                   []state.Key
	Where                       Filter

	// These choose active elements in them. Kind and Message are those of an open incident.
	ElementID, JobType, Assignee string
	Kind                         bpmn.FailureKind
	Message                      string
}

// Target is what a batch's command is addressed to.
type Target int

// The targets.
const (
	OpenIncidents Target = iota
	// ActiveElements are found as their incidents if the filter asks about those.
	ActiveElements
	RunningInstances
	// RunningRoots and FinishedRoots are matches that are roots themselves, RootsAbove the roots of any match.
	RunningRoots
	FinishedRoots
	RootsAbove
)

// Match is the key of a target, with its instance and the root of that.
type Match struct{ Key, Instance, Root state.Key }

func (f BatchFilter) ofInstances() Filter {
	filter := append(Filter{}, f.Where...)
	add := func(isSet bool, c Condition) {
		if isSet {
			filter = append(filter, c)
		}
	}
	add(f.ProcessID != "", Equal("processDefinitionId", f.ProcessID))
	add(f.Version != 0, Equal("processDefinitionVersion", f.Version))
	add(!f.StartedAfter.IsZero(), Where("startDate", Gte, f.StartedAfter))
	add(!f.StartedBefore.IsZero(), Where("startDate", Lt, f.StartedBefore))
	add(f.Instances != nil, In("processInstanceKey", f.Instances...))
	return filter
}

func (f BatchFilter) asksForIncidents() bool { return f.Kind != "" || f.Message != "" }

func (f BatchFilter) asksForElements() bool {
	return f.asksForIncidents() || f.ElementID != "" || f.JobType != "" || f.Assignee != ""
}

// Matches lists what passes a filter, in the order of the keys. A filter that tests nothing is refused.
func (t Tables) Matches(target Target, f BatchFilter) ([]Match, error) {
	if err := t.checkBatchFilter(target, f); err != nil {
		return nil, err
	}
	filter := f.ofInstances()
	if target == FinishedRoots {
		filter = append(filter, Where("state", Neq, "ACTIVE"))
	} else {
		filter = append(filter, Equal("state", "ACTIVE"))
	}
	instances, err := ProcessInstances.Keys(t, filter)
	if err != nil {
		return nil, err
	}
	found := compose("SELECT key, key AS instance FROM (%s) chosen", instances)
	if target == OpenIncidents || f.asksForElements() {
		found = f.places(target == OpenIncidents || f.asksForIncidents(), instances)
	}
	const root = "coalesce(i.root, i.key)"
	columns, only := "i.key, i.key", ""
	switch target {
	case OpenIncidents, ActiveElements:
		columns = "found.key, i.key"
	case RootsAbove:
		columns = root + ", " + root
	case RunningRoots, FinishedRoots:
		only = " AND i.root IS NULL"
	}
	s := compose("SELECT DISTINCT "+columns+", "+root+" FROM (%s) found CROSS JOIN belay_instance i WHERE i.key = found.instance"+only+" ORDER BY 1", found)
	return collect(t, s, func(m *Match) []any { return []any{&m.Key, &m.Instance, &m.Root} })
}

func (t Tables) checkBatchFilter(target Target, f BatchFilter) error {
	if f.Kind != "" {
		if _, err := bpmn.ParseFailureKind(string(f.Kind)); err != nil {
			return invalid("%v", err)
		}
	}
	if f.asksForElements() {
		return nil
	}
	// A condition may be there and still test nothing, such as a field given as null.
	chosen, err := ProcessInstances.Keys(t, f.ofInstances())
	all, _ := ProcessInstances.Keys(t, nil)
	switch {
	case err != nil:
		return err
	case chosen.SQL == all.SQL:
		return invalid("the filter is empty, so the batch would act on everything; name at least a process")
	case target == ActiveElements:
		return invalid("the action is for elements, so the filter must name an element, a job type, an assignee, a failure kind or a message")
	}
	return nil
}

// places selects the key and the instance of the open incidents, or else the active elements, that pass the filter.
func (f BatchFilter) places(ofIncidents bool, instances Statement) Statement {
	conditions := []Statement{plain("x.state = 0")}
	add := func(format, value string) {
		if value != "" {
			conditions = append(conditions, compose(format, argument(value)))
		}
	}
	table, element := "belay_element", "x.key"
	if ofIncidents {
		table, element = "belay_incident", "x.element"
		add("x.kind = %s", string(f.Kind))
		add("x.message = %s", f.Message)
		add("x.job_type = %s", f.JobType)
		add("EXISTS (SELECT 1 FROM belay_node n WHERE n.key = x.node AND n.id = %s)", f.ElementID)
	} else {
		add("x.key IN (SELECT element FROM belay_job WHERE state <> 1 AND ended = 0 AND type = %s)", f.JobType)
		// A multi-instance body has the id of its iterations, which do the work.
		add("EXISTS (SELECT 1 FROM belay_node n WHERE n.key = x.node AND n.wrapper = 0 AND n.id = %s)", f.ElementID)
	}
	add(element+" IN (SELECT element FROM belay_user_task WHERE state <> 1 AND ended IS NULL AND assignee = %s)", f.Assignee)
	within := "x.instance IN (%s)"
	if ofIncidents && f.ProcessID == "" && f.Version == 0 {
		// An instance also has the incidents of those that it called, as in a search.
		within = "x.key IN (SELECT incident FROM belay_blocked WHERE element IN (%s))"
	}
	return compose("SELECT x.key, x.instance FROM "+table+" x WHERE %s", and(append(conditions, compose(within, instances))...))
}

// Age is the place of an instance in the order of their starts.
type Age struct {
	Started int64
	Key     state.Key
}

// EndedBy lists root instances that had ended by a time, from a place on, in the order of their starts.
func (t Tables) EndedBy(at int64, after Age, limit int) ([]Age, error) {
	return collect(t, compose(`SELECT started, key FROM belay_instance WHERE (started, key) > (%s, %s) AND started <= %s AND ended <= %s AND root IS NULL
		ORDER BY started, key LIMIT %s`, argument(after.Started), argument(int64(after.Key)), argument(at), argument(at), plain("%d", limit)),
		func(a *Age) []any { return []any{&a.Started, &a.Key} })
}
