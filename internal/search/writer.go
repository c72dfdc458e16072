// Package search keeps the tables that only searches need, and queries them.
//
// Writing them is the larger part of what a short instance costs, which explains their shape:
//
//   - Rows hold keys and times. Ids, names and types come from the tables node
//     and definition, and a node's key is computed, not looked up.
//   - Rows are found by their owner (an instance, a scope) without a full index.
//     Keys rise within a root instance, so most rows are near their owner: less
//     than a block of keys above it, where the primary key finds them. Only the
//     far ones, of large instances, enter a partial index.
//   - Statistics are tallied as rows are written, so that they cost the same
//     however much has finished.
package search

import (
	"strings"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Tables is the search tables as one connection sees them.
type Tables struct{ conn *sqldb.Conn }

// On gives the search tables of a connection.
func On(c *sqldb.Conn) Tables { return Tables{c} }

// Writer gathers the rows for changed entities and writes them in bulk.
type Writer struct {
	instances, elements, variables, jobs rows

	// instanceStates spares the indexes on what has not changed.
	instanceStates *sqldb.Bulk

	tokens, incidents, blocked, unblocked           *sqldb.Bulk
	tasks, subscriptions, correlations, evaluations *sqldb.Bulk

	// root is that of the changes being added, once a called instance has needed it.
	root state.Key

	tally *tally
	all   []*sqldb.Bulk
}

// rows writes to a busy table. Each value costs about a tenth of a row, so a
// new row of the commonest sort leaves the later columns to their defaults.
type rows struct{ plain, full *sqldb.Bulk }

// NewWriter returns an empty Writer.
func NewWriter() *Writer {
	w := &Writer{tally: newTally()}
	keep := func(bulk *sqldb.Bulk) *sqldb.Bulk {
		w.all = append(w.all, bulk)
		return bulk
	}
	insert := func(table, names string) *sqldb.Bulk { return keep(sqldb.Insert(table, columns(names)...)) }
	upsert := func(table, names string) *sqldb.Bulk { return keep(sqldb.Upsert(table, 1, columns(names)...)) }
	busy := func(table, plain, rest string) rows { return rows{insert(table, plain), upsert(table, plain+" "+rest)} }

	w.instances = busy("belay_instance", "key definition started ended", "state suspended root parent caller $tags $business_id business_hash")
	w.instanceStates = keep(sqldb.Update("belay_instance", columns("ended state suspended key")...))
	w.elements = busy("belay_element", "key instance scope node via started ended", "state")
	w.variables = busy("belay_variable", "key instance scope $name $value", "size")
	w.jobs = busy("belay_job", "key instance element node $type $worker retries created updated",
		"state ended kind $event deadline $headers $error_code $error_message denied $denied_reason")
	w.tokens = insert("belay_token", "key instance via")
	w.incidents = upsert("belay_incident", "key instance element node state $type $kind $code $message job $job_type created resolved")
	w.blocked = insert("belay_blocked", "element incident instance direct")
	w.unblocked = keep(sqldb.Delete("belay_blocked", columns("element incident")...))
	w.tasks = upsert("belay_user_task", "key instance element node state started $assignee $candidate_users $candidate_groups "+
		"priority due follow_up form $external_form created ended")
	w.subscriptions = upsert("belay_message_subscription", "key instance element node $name $correlation_key updated state")
	w.correlations = insert("belay_correlation", "subscription instance element node $name $correlation_key correlated message")
	w.evaluations = insert("belay_evaluation", "key instance element node decision $report $failure evaluated")
	return w
}

// columns reads a list of names. Those marked with $ hold text, the others integers.
func columns(names string) []sqldb.Field {
	var fields []sqldb.Field
	for name := range strings.FieldsSeq(names) {
		field := sqldb.Field{Name: name, Type: sqldb.Integer}
		if name[0] == '$' {
			field = sqldb.Field{Name: name[1:], Type: sqldb.Text}
		}
		fields = append(fields, field)
	}
	return fields
}

// maxGathered is the number of one instance's changes whose rows are held in memory.
const maxGathered = 4096

// Add gathers the rows for one root instance's changes, and writes some already
// if they are very many. Each change must be added exactly once.
func (w *Writer) Add(c *sqldb.Conn, changes []state.Change) error {
	w.root = 0
	for ; len(changes) > maxGathered; changes = changes[maxGathered:] {
		w.gather(changes[:maxGathered])
		if err := w.Flush(c); err != nil {
			return err
		}
	}
	w.gather(changes)
	return nil
}

func (w *Writer) gather(changes []state.Change) {
	for _, change := range changes {
		switch entity := change.Entity.(type) {
		case *state.Element:
			w.addElement(entity, change.Was)
		case *state.Variable:
			w.addVariable(entity, change.New)
		case *state.Job:
			w.addJob(entity, change.New)
		case *state.Token:
			w.addToken(entity, change.New)
		case *state.Incident:
			w.addIncident(entity, change.New)
		case *state.UserTask:
			w.addTask(entity)
		case *state.Subscription:
			w.addSubscription(entity)
		case *state.Correlation:
			w.addCorrelation(entity)
		case *state.Evaluation:
			w.addEvaluation(entity)
		}
	}
}

// Flush writes what was gathered.
func (w *Writer) Flush(c *sqldb.Conn) error {
	for _, bulk := range w.all {
		if err := bulk.Flush(c); err != nil {
			return err
		}
	}
	return w.tally.flush(c)
}

// Reset drops what was gathered.
func (w *Writer) Reset() {
	for _, bulk := range w.all {
		bulk.Reset()
	}
	clear(w.tally.counts)
}
