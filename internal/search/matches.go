package search

import (
	"cmp"
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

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
	// These are the RootsAbove that can be resumed, and those that can be suspended.
	SuspendedRootsAbove
	UnsuspendedRootsAbove
)

// Match is the key of a target, with its instance and the root of that.
type Match struct{ Key, Instance, Root state.Key }

func ofInstances(f api.BatchFilter) api.Filter {
	filter := append(api.Filter{}, f.Where...)
	add := func(isSet bool, c api.Condition) {
		if isSet {
			filter = append(filter, c)
		}
	}
	add(f.ProcessID != "", api.Equal("processDefinitionId", f.ProcessID))
	add(f.Version != 0, api.Equal("processDefinitionVersion", f.Version))
	add(!f.StartedAfter.IsZero(), api.Where("startDate", api.Gte, f.StartedAfter))
	add(!f.StartedBefore.IsZero(), api.Where("startDate", api.Lt, f.StartedBefore))
	add(f.Instances != nil, api.In("processInstanceKey", f.Instances...))
	return filter
}

func asksForIncidents(f api.BatchFilter) bool {
	return f.Kind != "" || f.Message != "" || f.Cause != ""
}

func asksForElements(f api.BatchFilter) bool {
	return asksForIncidents(f) || f.ElementID != "" || f.JobType != "" || f.Assignee != ""
}

// MaxMatches bounds a batch, whose matches are in memory until they are stored.
const MaxMatches = 2_000_000

// Matches lists what passes a filter, in the order of the keys. A filter that tests nothing is refused.
func (t Tables) Matches(target Target, f api.BatchFilter) ([]Match, error) {
	if err := cmp.Or(t.conn.Enter(sqldb.Searching), t.checkBatchFilter(target, f)); err != nil {
		return nil, err
	}
	filter := ofInstances(f)
	if target == FinishedRoots {
		filter = append(filter, api.Where("state", api.Neq, "ACTIVE"))
	} else {
		filter = append(filter, api.Equal("state", "ACTIVE"))
	}
	instances, err := ProcessInstances.Keys(t, filter)
	if err != nil {
		return nil, err
	}
	found := compose("SELECT key, key AS instance FROM (%s) chosen", instances)
	if target == OpenIncidents || asksForElements(f) {
		found = places(f, target == OpenIncidents || asksForIncidents(f), instances)
	}
	const root = "coalesce(i.root, i.key)"
	columns, only := "i.key, i.key", ""
	switch target {
	case OpenIncidents, ActiveElements:
		columns = "found.key, i.key"
	case RootsAbove:
		columns = root + ", " + root
	case SuspendedRootsAbove, UnsuspendedRootsAbove:
		columns = root + ", " + root
		only = fmt.Sprintf(" AND (SELECT suspended FROM belay_instance WHERE key = %s) = %d", root, sqldb.Flag(target == SuspendedRootsAbove))
	case RunningRoots, FinishedRoots:
		only = " AND i.root IS NULL"
	}
	s := compose("SELECT DISTINCT "+columns+", "+root+" FROM (%s) found CROSS JOIN belay_instance i WHERE i.key = found.instance"+only+" ORDER BY 1", found)
	count := 0
	isFew := func(*Match) error {
		if count++; count > MaxMatches {
			return refuse.Invalid("the filter has more than %d matches, which is the limit for a batch; narrow it, as by a time, and start several", MaxMatches)
		}
		return nil
	}
	return collectWhile(t, isFew, s, func(m *Match) []any { return []any{&m.Key, &m.Instance, &m.Root} })
}

func (t Tables) checkBatchFilter(target Target, f api.BatchFilter) error {
	if f.Kind != "" {
		if _, err := bpmn.ParseFailureKind(string(f.Kind)); err != nil {
			return refuse.Invalid("%v", err)
		}
	}
	if asksForElements(f) {
		return nil
	}
	// A condition may be there and still test nothing, such as a field given as null.
	chosen, err := ProcessInstances.Keys(t, ofInstances(f))
	all, _ := ProcessInstances.Keys(t, nil)
	switch {
	case err != nil:
		return err
	case chosen.SQL == all.SQL:
		return refuse.Invalid("the filter is empty, so the batch would act on everything; name at least a process")
	case target == ActiveElements:
		return refuse.Invalid("the action is for elements, so the filter must name an element, a job type, an assignee, a failure kind or a message")
	}
	return nil
}

// places selects the key and the instance of the open incidents, or else the active elements, that pass the filter.
func places(f api.BatchFilter, ofIncidents bool, instances Statement) Statement {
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
		add("x.cause = %s", api.CauseOf(f.Cause))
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
