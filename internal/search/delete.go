package search

import (
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// DeleteRoot deletes the rows of a root instance that has ended and been indexed,
// and of the instances that it called, and takes them out of the statistics. It
// reports whether there was such an instance.
func (t Tables) DeleteRoot(root state.Key) (bool, error) {
	// Locking the row keeps two nodes from both subtracting the instance.
	found, err := t.conn.Row(`SELECT key FROM belay_instance WHERE key = ? AND root IS NULL AND ended IS NOT NULL`+t.conn.DB().ForUpdate(false), sqldb.Args(root), new(int64))
	if !found {
		return false, err
	}
	instances, err := sqldb.Column[int64](t.conn, `SELECT key FROM belay_instance WHERE root = ?`, root)
	gone := newTally()
	for _, instance := range append(instances, int64(root)) {
		if err == nil {
			err = t.subtract(gone, argument(instance))
		}
		if err == nil {
			err = t.deleteInstance(argument(instance))
		}
	}
	if err != nil {
		return false, err
	}
	return true, gone.flush(t.conn)
}

func (t Tables) subtract(gone *tally, instance Statement) error {
	s := compose(`SELECT n.definition, n.key, passed.state, count(*) FROM (SELECT definition AS node, state FROM belay_instance WHERE key = %s
			UNION ALL SELECT node, state FROM belay_element t WHERE %s UNION ALL SELECT node, state FROM belay_element t WHERE %s
		) passed CROSS JOIN belay_node n WHERE n.key = passed.node GROUP BY n.key, passed.state`,
		instance, withinBlock("t", "instance", instance), beyondBlock("t", "instance", instance))
	return t.conn.Query(s.SQL, s.Args, func(scan sqldb.Scan) error {
		var definition state.Key
		var node, stored, count int64
		err := scan(&definition, &node, &stored, &count)
		gone.add(definition, node, stored, -count)
		return err
	})
}

func (t Tables) deleteInstance(instance Statement) error {
	statements := []Statement{
		compose("DELETE FROM belay_instance WHERE key = %s", instance),
		compose("DELETE FROM belay_tally WHERE owner = %s", instance),
		compose("DELETE FROM belay_token AS t WHERE %s", withinBlock("t", "instance", instance)),
	}
	for _, table := range busyTables {
		format := "DELETE FROM " + table + " AS t WHERE %s"
		statements = append(statements, compose(format, withinBlock("t", "instance", instance)), compose(format, beyondBlock("t", "instance", instance)))
	}
	for _, table := range []string{"belay_incident", "belay_blocked", "belay_user_task", "belay_message_subscription", "belay_correlation", "belay_evaluation"} {
		statements = append(statements, compose("DELETE FROM "+table+" WHERE instance = %s", instance))
	}
	for _, s := range statements {
		if err := t.conn.Exec(s.SQL, s.Args...); err != nil {
			return err
		}
	}
	return nil
}
