// Package search keeps the tables that only searches need, and queries them.
//
// Writing them is the larger part of what a short instance costs, which explains their shape:
//
//   - Rows hold keys and times. Ids, names and types come from the tables node
//     and definition, and a node's key is computed, not looked up.
//   - Rows are found by their owner (an instance, a scope) without a full index.
//     Keys rise within a root instance, so most rows are less than a block of
//     keys above their owner, where the primary key finds them. Only those beyond
//     that block, of large instances, enter a partial index.
//   - The elements, jobs and variables of a short instance share one row; see packed.go.
//   - Statistics are tallied as rows are written, so that they cost the same
//     however much has finished.
package search

import (
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Tables is the search tables as one connection sees them.
type Tables struct{ conn *sqldb.Conn }

// On gives the search tables of a connection.
func On(c *sqldb.Conn) Tables { return Tables{c} }

// Writer gathers the rows for changed entities and writes them in bulk.
type Writer struct {
	row row

	instances, elements, variables, jobs busyTargets

	// instanceStates spares the indexes on what has not changed.
	instanceStates *target

	// chosenVariables takes those whose name is among chosen.
	chosenVariables *target
	chosen          []string

	tokens, incidents, blocked, unblocked           *target
	tasks, subscriptions, correlations, evaluations *target

	// root is that of the changes being added, once a called instance has needed it.
	root state.Key
	// version is that of the root with those changes.
	version int64

	packer  packer
	tally   *tally
	figures *figuresWriter
	// all is in the order of writing.
	all []*target
}

// busyTargets write to a busy table. Each value costs about a tenth of a row, so
// a new row of the commonest sort is plain: it leaves the later columns to their defaults.
type busyTargets struct{ plain, full *target }

// NewWriter returns an empty Writer.
func NewWriter() *Writer {
	w := &Writer{tally: newTally()}
	add := func(table string, statement func(string, ...sqldb.Field) *sqldb.Bulk) *target {
		w.all = append(w.all, &target{table: table, statement: statement})
		return w.all[len(w.all)-1]
	}
	busy := func(table string) busyTargets { return busyTargets{add(table, sqldb.Insert), add(table, upsert)} }

	w.instances, w.instanceStates = busy("belay_instance"), add("belay_instance", sqldb.Update)
	w.elements, w.variables, w.jobs = busy("belay_element"), busy("belay_variable"), busy("belay_job")
	w.chosenVariables = add("belay_variable", upsert)
	w.packer = packer{packed: add("belay_packed", sqldb.Insert), known: map[state.Key][]int64{}}
	w.packer.paths, w.packer.steps = add("belay_path", upsertBy(2)), add("belay_path_step", upsertBy(3))
	w.tokens, w.incidents = add("belay_token", sqldb.Insert), add("belay_incident", upsert)
	w.blocked, w.unblocked = add("belay_blocked", sqldb.Insert), add("belay_blocked", sqldb.Delete)
	w.tasks, w.subscriptions = add("belay_user_task", upsert), add("belay_message_subscription", upsert)
	w.correlations, w.evaluations = add("belay_correlation", sqldb.Insert), add("belay_evaluation", sqldb.Insert)
	w.figures = newFiguresWriter(add("belay_trouble", sqldb.Insert))
	return w
}

// maxGathered is the number of one instance's changes whose rows are held in memory.
const maxGathered = 4096

// Add gathers the rows for one root instance's changes, and writes some already
// if they are very many. Each change must be added exactly once.
func (w *Writer) Add(c *sqldb.Conn, version int64, changes []state.Change) error {
	w.root, w.version = 0, version
	if err := w.packer.pack(c, changes, w.chosen); err != nil {
		return err
	}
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
	w.figures.Add(changes)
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
	for _, t := range w.all {
		if err := t.flush(c); err != nil {
			return err
		}
	}
	if err := w.tally.flush(c); err != nil {
		return err
	}
	return w.figures.flush(c)
}

// Reset drops what was gathered.
func (w *Writer) Reset() {
	for _, t := range w.all {
		if t.bulk != nil {
			t.bulk.Reset()
		}
	}
	clear(w.tally.counts)
	clear(w.packer.known)
	w.figures.Reset()
}
