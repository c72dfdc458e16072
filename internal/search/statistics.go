package search

import (
	"cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// collect reads each row of a query into the places that a function names.
func collect[T any](t Tables, s Statement, places func(*T) []any) ([]T, error) {
	return collectWhile(t, func(*T) error { return nil }, s, places)
}

// collectWhile is collect that ends with the first error of check.
func collectWhile[T any](t Tables, check func(*T) error, s Statement, places func(*T) []any) ([]T, error) {
	items := []T{}
	err := t.conn.Query(s.SQL, s.Args, func(scan sqldb.Scan) error {
		var item T
		err := scan(places(&item)...)
		items = append(items, item)
		return cmp.Or(err, check(&item))
	})
	return items, err
}

// elementCounts sums rows of node, active, completed and terminated with the
// incidents that pass a condition on blocked b or node n.
func (t Tables) elementCounts(counts, incidents Statement) ([]api.ElementCount, error) {
	return collect(t, compose(`SELECT n.id, sum(active * (1 - wrapper)), sum(incidents), sum(completed * (1 - wrapper)), sum(terminated * (1 - wrapper))
		FROM (SELECT node, active, completed, terminated, 0 AS incidents FROM (%s) passed
			UNION ALL SELECT n.key, -count(DISTINCT e.key), 0, 0, count(DISTINCT b.element)
			FROM belay_blocked b LEFT JOIN belay_element e ON e.key = b.element
			CROSS JOIN belay_node n WHERE n.key = coalesce(e.node, (SELECT node FROM belay_incident WHERE key = b.incident)) AND b.direct = 1 AND %s GROUP BY n.key
		) counts CROSS JOIN belay_node n WHERE n.key = counts.node AND n.type NOT IN ('PROCESS', '`+flowType+`')
		GROUP BY n.id HAVING sum(incidents + (active + completed + terminated) * (1 - wrapper)) > 0 ORDER BY n.id`, counts, incidents),
		func(c *api.ElementCount) []any {
			return []any{&c.ElementID, &c.Active, &c.Incidents, &c.Completed, &c.Canceled}
		})
}

func tallied(owner state.Key) Statement {
	return compose("SELECT node, active, completed, terminated FROM belay_tally WHERE owner = %s", argument(int64(owner)))
}

// InstanceElementCounts counts the elements of one process instance, by id.
func (t Tables) InstanceElementCounts(instance state.Key) ([]api.ElementCount, error) {
	if err := t.require("belay_instance", instance, "process instance"); err != nil {
		return nil, err
	}
	owner := argument(int64(instance))
	counts := compose("%s UNION ALL %s", tallied(instance), nearElements("node, "+is("state = 0")+", "+is("state = 1")+", "+is("state = 2"), owner))
	return t.elementCounts(counts, compose("b.instance = %s", owner))
}

// DefinitionElementCounts counts the elements of all instances of a process definition, by id.
func (t Tables) DefinitionElementCounts(definition state.Key) ([]api.ElementCount, error) {
	if err := t.require("belay_node", definition, "process definition"); err != nil {
		return nil, err
	}
	return t.elementCounts(tallied(definition), compose("n.definition = %s", argument(int64(definition))))
}

// FilteredElementCounts is DefinitionElementCounts for the instances that pass a filter. It reads their elements.
func (t Tables) FilteredElementCounts(definition state.Key, filter api.Filter) ([]api.ElementCount, error) {
	if len(filter.Fields()) == 0 {
		return t.DefinitionElementCounts(definition)
	}
	if err := cmp.Or(t.conn.Enter(sqldb.Searching), t.require("belay_node", definition, "process definition")); err != nil {
		return nil, err
	}
	instances, err := ProcessInstances.Keys(t, append(api.Filter{api.Equal("processDefinitionKey", definition)}, filter...))
	if err != nil {
		return nil, err
	}
	owner := plain("chosen.key")
	part := func(table string, link Statement) Statement {
		return compose("SELECT e.node, e.state FROM (%s) chosen CROSS JOIN "+table+" e WHERE %s", instances, link)
	}
	counts := compose("SELECT node, "+is("state = 0")+" AS active, "+is("state = 1")+" AS completed, "+is("state = 2")+" AS terminated FROM (%s UNION ALL %s UNION ALL %s) own",
		part("belay_element", withinBlock("e", "instance", owner)), part("belay_element", beyondBlock("e", "instance", owner)), part(packedElements, plain("e.instance = chosen.key")))
	return t.elementCounts(counts, compose("b.instance IN (%s)", instances))
}

// ErrorCounts has an entry for each message of an active incident in each process definition, by message and key.
func (t Tables) ErrorCounts() ([]api.ErrorCount, error) {
	if err := t.conn.Enter(sqldb.Searching); err != nil {
		return nil, err
	}
	size := 0
	return collectWhile(t, func(c *api.ErrorCount) error {
		if size += len(c.Message); size > MaxPageBytes {
			return refuse.Invalid("the different messages of the open incidents take more than %d bytes, which is the limit; group the incidents by their cause instead", MaxPageBytes)
		}
		return nil
	}, plain(`SELECT t.message, max(t.message_hash), d.key, d.id, d.name, d.version, count(DISTINCT t.instance)
		FROM belay_incident t CROSS JOIN belay_node n CROSS JOIN belay_definition d WHERE t.state = 0 AND n.key = t.node AND d.key = n.definition
		GROUP BY t.message, d.key ORDER BY t.message, d.key`),
		func(c *api.ErrorCount) []any {
			return []any{&c.Message, &c.Hash, &c.DefinitionKey, &c.ProcessID, &c.ProcessName, &c.Version, &c.Instances}
		})
}

// TakenFlows lists the flows that a process instance has taken, by id.
func (t Tables) TakenFlows(instance state.Key) ([]api.TakenFlow, error) {
	if err := t.require("belay_instance", instance, "process instance"); err != nil {
		return nil, err
	}
	owner := argument(int64(instance))
	return collect(t, compose(`SELECT n.id, sum(times) FROM (SELECT node, completed AS times FROM belay_tally WHERE owner = %s
			UNION ALL %s UNION ALL SELECT via, 1 FROM belay_token t WHERE %s
		) taken CROSS JOIN belay_node n WHERE n.key = taken.node AND n.type = '`+flowType+`' GROUP BY n.id ORDER BY n.id`, owner, nearElements("via, 1", owner), withinBlock("t", "instance", owner)),
		func(f *api.TakenFlow) []any { return []any{&f.ID, &f.Times} })
}

// InstanceCounts has an entry for each version of a process, or of all if the
// id is empty, by id and then latest first.
func (t Tables) InstanceCounts(processID string) ([]api.InstanceCount, error) {
	wanted := plain("d.kind = 'process'")
	if processID != "" {
		wanted = and(wanted, compose("d.id = %s", argument(processID)))
	}
	return collect(t, compose(`SELECT d.key, d.id, d.name, d.version, d.deleted, coalesce(sum(active), 0), coalesce(max(failing.instances), 0),
			coalesce(max(paused.instances), 0), coalesce(sum(completed), 0), coalesce(sum(terminated), 0)
		FROM belay_definition d LEFT JOIN belay_tally ON owner = d.key AND node = d.key
		LEFT JOIN (SELECT i.definition, count(*) AS instances FROM (SELECT DISTINCT instance FROM belay_blocked) b CROSS JOIN belay_instance i
			WHERE i.key = b.instance GROUP BY i.definition) failing ON failing.definition = d.key
		LEFT JOIN (SELECT definition, count(*) AS instances FROM belay_instance WHERE suspended = 1 GROUP BY definition) paused ON paused.definition = d.key
		WHERE %s GROUP BY d.key ORDER BY d.id, d.version DESC`, wanted),
		func(c *api.InstanceCount) []any {
			return []any{&c.DefinitionKey, &c.ProcessID, &c.ProcessName, &c.Version, &c.Deleted, &c.Running, &c.WithIncident, &c.Suspended, &c.Completed, &c.Terminated}
		})
}

// IncidentGroups groups the active incidents that pass a filter, and lists the largest groups first.
func (t Tables) IncidentGroups(filter api.Filter, limit int) ([]api.IncidentGroup, error) {
	q := api.Query{Filter: filter, Page: api.Paging{Limit: limit}}.With(api.Equal("state", "ACTIVE"))
	if err := t.conn.Enter(sqldb.Searching); err != nil {
		return nil, err
	}
	s, err := t.selection(Incidents.describe(new(api.Incident)), q.Filter)
	if err != nil {
		return nil, err
	}
	w, err := newWindow(s.shape, q)
	if err != nil {
		return nil, err
	}
	members := s.all("d.id AS process, n.id, t.kind, t.cause, t.message, n.name, t.type, t.job_type, t.key, t.created")
	return collect(t, compose(`SELECT process, id, kind, cause, CASE WHEN min(message) = max(message) THEN min(message) ELSE cause END,
			max(name), max(type), coalesce(max(job_type), ''), count(*), min(key), min(created), max(created)
		FROM (%s) members GROUP BY process, id, kind, cause ORDER BY count(*) DESC, min(key) LIMIT %s`, members, plain("%d", w.limit)),
		func(g *api.IncidentGroup) []any {
			return []any{
				&g.ProcessID, &g.ElementID, &g.FailureKind, &g.Cause, &g.Message, &g.ElementName, &g.ErrorType, &g.JobType,
				&g.Count, &g.FirstKey, timeScanner(&g.FirstAt), timeScanner(&g.LastAt),
			}
		})
}

// maxReadyJobs keeps a long queue from slowing the page that reports it.
const maxReadyJobs = 1000

// ReadyJobs lists the job types that have work waiting, most first.
func (t Tables) ReadyJobs() ([]api.ReadyJobs, error) {
	// The query skips from one type to the next in offer, which holds only a digest of a long type.
	ready, err := collect(t, plain(`WITH RECURSIVE types (name) AS (SELECT min(type) FROM belay_offer
			UNION ALL SELECT (SELECT min(type) FROM belay_offer WHERE type > types.name) FROM types WHERE name IS NOT NULL)
		SELECT j.type, (SELECT count(*) FROM (SELECT 1 AS one FROM belay_offer WHERE type = types.name LIMIT %d) counted) AS jobs, j.updated
		FROM types CROSS JOIN belay_job j WHERE j.key = (SELECT key FROM belay_offer WHERE type = types.name ORDER BY worker, key LIMIT 1)
		ORDER BY jobs DESC, j.type`, maxReadyJobs+1),
		func(r *api.ReadyJobs) []any { return []any{&r.Type, &r.Count, timeScanner(&r.Since)} })
	for i, r := range ready {
		ready[i].Count, ready[i].HasMore = min(r.Count, maxReadyJobs), r.Count > maxReadyJobs
	}
	return ready, err
}
