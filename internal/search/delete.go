package search

import (
	"slices"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// A large instance is deleted in steps, and belay_deletion hides it meanwhile. The row
// of each instance goes after all that it owns, since those are hidden by way of it.

// undeleted is the condition that hides them. It is empty, and costs nothing, if there are none.
func (t Tables) undeleted(s shape) (Statement, error) {
	at := slices.IndexFunc(s.fields, func(f field) bool { return f.name == "rootProcessInstanceKey" })
	if at < 0 || s.table == "belay_batch_item" {
		return Statement{}, nil
	}
	if found, err := t.conn.Row(`SELECT root FROM belay_deletion LIMIT 1`, nil, new(int64)); !found {
		return Statement{}, err
	}
	return plain("%s NOT IN (SELECT root FROM belay_deletion)", s.fields[at].sql), nil
}

// LockEnded reports whether a root instance has ended, been indexed and is still
// shown. Its lock keeps two nodes from both deleting it.
func (t Tables) LockEnded(root state.Key) (bool, error) {
	found, err := t.conn.Row(`SELECT key FROM belay_instance WHERE key = ? AND root IS NULL AND ended IS NOT NULL`+t.conn.DB().ForUpdate(false), sqldb.Args(root), new(int64))
	if !found {
		return false, err
	}
	// A statement of its own sees what the lock has waited for.
	isHidden, err := t.conn.Row(`SELECT root FROM belay_deletion WHERE root = ?`, sqldb.Args(root), new(int64))
	return !isHidden && err == nil, err
}

// instancesPerStep and rowsPerStep keep a step of deletion to a few milliseconds.
const instancesPerStep, rowsPerStep = 8, 1000

// DeleteSome deletes a bounded part of the rows of a root instance and of those that it
// called, and takes them out of the tally; the figures keep them. It reports whether none is left.
// isLarge says that the root has more than one block of keys.
func (t Tables) DeleteSome(root state.Key, isLarge bool) (done bool, err error) {
	instances, err := sqldb.Column[int64](t.conn, `SELECT key FROM belay_instance WHERE root = ? LIMIT ?`, root, instancesPerStep)
	if err != nil {
		return false, err
	}
	if done = len(instances) < instancesPerStep; done {
		instances = append(instances, int64(root))
	}
	gone := newTally()
	gone.add(deletions, 0, completed, 1)
	for _, key := range instances {
		instance := argument(key)
		if isLarge {
			if trimmed, err := t.trim(gone, instance); err != nil {
				return false, err
			} else if trimmed {
				return false, gone.flush(t.conn)
			}
		}
		if err := t.deleteInstance(gone, instance); err != nil {
			return false, err
		}
	}
	return done, gone.flush(t.conn)
}

// otherTables have a full index on their instance and key.
var otherTables = []string{"belay_incident", "belay_user_task", "belay_message_subscription", "belay_correlation", "belay_evaluation", "belay_trouble"}

// trim deletes a step's worth of an instance's rows from one table, and reports whether any table had that many.
func (t Tables) trim(gone *tally, instance Statement) (bool, error) {
	for _, table := range slices.Concat(busyTables, otherTables) {
		rows := compose("t.instance = %s", instance)
		if slices.Contains(busyTables, table) {
			rows = beyondBlock("t", "instance", instance)
		}
		var last int64
		s := compose("SELECT key FROM "+table+" t WHERE %s ORDER BY key LIMIT 1 OFFSET %s", rows, plain("%d", rowsPerStep-1))
		found, err := t.conn.Row(s.SQL, s.Args, &last)
		if err != nil {
			return false, err
		} else if !found {
			continue
		}
		if rows = compose("%s AND t.key <= %s", rows, argument(last)); table == "belay_element" {
			if err := t.subtract(gone, compose("SELECT node, state FROM belay_element t WHERE %s", rows)); err != nil {
				return false, err
			}
		}
		s = compose("DELETE FROM "+table+" AS t WHERE %s", rows)
		return true, t.conn.Exec(s.SQL, s.Args...)
	}
	return false, nil
}

// subtract takes the rows of a query for nodes and states out of the statistics.
func (t Tables) subtract(gone *tally, passed Statement) error {
	s := compose(`SELECT n.definition, n.key, passed.state, count(*) FROM (%s) passed CROSS JOIN belay_node n WHERE n.key = passed.node GROUP BY n.key, passed.state`, passed)
	return t.conn.Query(s.SQL, s.Args, func(scan sqldb.Scan) error {
		var definition state.Key
		var node, stored, count int64
		err := scan(&definition, &node, &stored, &count)
		gone.add(definition, node, stored, -count)
		return err
	})
}

func (t Tables) deleteInstance(gone *tally, instance Statement) error {
	err := t.subtract(gone, compose(`SELECT definition AS node, state FROM belay_instance WHERE key = %s
		UNION ALL %s UNION ALL SELECT node, state FROM belay_element t WHERE %s`,
		instance, nearElements("node, state", instance), beyondBlock("t", "instance", instance)))
	if err != nil {
		return err
	}
	statements := []Statement{
		compose("DELETE FROM belay_instance WHERE key = %s", instance),
		compose("DELETE FROM belay_packed WHERE key = %s", instance),
		compose("DELETE FROM belay_tally WHERE owner = %s", instance),
		compose("DELETE FROM belay_token AS t WHERE %s", withinBlock("t", "instance", instance)),
	}
	for _, table := range busyTables {
		format := "DELETE FROM " + table + " AS t WHERE %s"
		statements = append(statements, compose(format, withinBlock("t", "instance", instance)), compose(format, beyondBlock("t", "instance", instance)))
	}
	for _, table := range append([]string{"belay_blocked"}, otherTables...) {
		statements = append(statements, compose("DELETE FROM "+table+" WHERE instance = %s", instance))
	}
	for _, s := range statements {
		if err := t.conn.Exec(s.SQL, s.Args...); err != nil {
			return err
		}
	}
	return nil
}
