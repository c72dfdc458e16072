package search

import (
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Outline is the part of a row that a check of the store compares with history.
type Outline struct {
	Table         string
	Key, Instance state.Key
	// Value is the row's stored state; for a variable its size, and for a correlation the message.
	Value int64
}

// outlineColumns gives the columns of each table's Outline.
var outlineColumns = [][2]string{
	{"belay_instance", "key, key, state"},
	{"belay_element", "key, instance, state"},
	{"belay_variable", "key, instance, coalesce(size, octet_length(value))"},
	{"belay_job", "key, instance, state"},
	{"belay_token", "key, instance, 0"},
	{"belay_incident", "key, instance, state"},
	{"belay_user_task", "key, instance, state"},
	{"belay_message_subscription", "key, instance, state"},
	{"belay_correlation", "subscription, instance, message"},
	{"belay_evaluation", "key, instance, 0"},
	{"belay_trouble", "happened, instance, kind"},
}

// Outlines shows visit every row that belongs to an entity, but for those that are being deleted. visit must not use the connection.
func (t Tables) Outlines(visit func(Outline)) error {
	for _, columns := range outlineColumns {
		row, owner := Outline{Table: columns[0]}, strings.Split(columns[1], ", ")[1]
		from := func(table string) string {
			return "SELECT " + columns[1] + " FROM " + table + " t WHERE NOT EXISTS (SELECT 1 FROM belay_instance i JOIN belay_deletion d ON d.root = coalesce(i.root, i.key) WHERE i.key = t." + owner + ")"
		}
		query := from(row.Table)
		if packed := packedOf[row.Table]; packed != "" {
			query += " UNION ALL " + from(packed)
		}
		err := t.conn.Query(query, nil, func(scan sqldb.Scan) error {
			err := scan(&row.Key, &row.Instance, &row.Value)
			visit(row)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// OutlineOf is the row that an entity should have, if it should have one.
func OutlineOf(entity state.Entity) (row Outline, hasRow bool) {
	switch e := entity.(type) {
	case *state.Element:
		if e.Process != nil {
			return Outline{"belay_instance", e.Key, e.Key, stateOf(e)}, e.Entered
		}
		return Outline{"belay_element", e.Key, e.Instance.Key, stateOf(e)}, e.Entered
	case *state.Variable:
		size := e.Size()
		if size <= MaxValueBytes {
			size = len(Unescaped(startOf(e)))
		}
		return Outline{"belay_variable", e.Key, e.Element.Instance.Key, int64(size)}, !e.Hidden
	case *state.Job:
		return Outline{"belay_job", e.Key, e.Element.Instance.Key, jobStateOf(e)}, true
	case *state.Token:
		return Outline{"belay_token", e.Key, e.Element.Instance.Key, 0}, isWithinBlock(e.Key, e.Element.Instance.Key)
	case *state.Incident:
		return Outline{"belay_incident", e.Key, e.Element.Instance.Key, sqldb.Flag(e.Resolved)}, true
	case *state.UserTask:
		return Outline{"belay_user_task", e.Key, e.Element.Instance.Key, taskStateOf(e)}, true
	case *state.Subscription:
		return Outline{"belay_message_subscription", e.Key, e.Element.Instance.Key, subscriptionState(e)}, e.Kind == api.ForMessage
	case *state.Correlation:
		return Outline{"belay_correlation", e.Key, e.Element.Instance.Key, int64(e.MessageKey)}, true
	case *state.Evaluation:
		return Outline{"belay_evaluation", e.Key, e.Element.Instance.Key, 0}, true
	}
	return Outline{}, false
}
