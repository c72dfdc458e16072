package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/persistence"
)

// batchWork is a batch's command; at most one field is set, and with none the batch deletes.
//
// Its JSON is stored, with the Go names of the commands' fields; testdata/stored-json.txt pins them.
type batchWork struct {
	Retry     *RetryIncident     `json:"retry"`
	Intervene *Intervene         `json:"intervene"`
	Report    *ReportFailure     `json:"report"`
	Instance  *InterveneInstance `json:"instance"`
	Cancel    *Cancel            `json:"cancel"`
	Modify    *Modify            `json:"modify"`
	Migrate   *Migrate           `json:"migrate"`
}

func planBatch(n NewBatch) (w batchWork, row persistence.Batch, target search.Target, err error) {
	is := func(operation string, action Action, actor string, t search.Target) {
		row.Type, row.Action, row.Actor, target = operation, string(action), actor, t
	}
	switch c := n.Command.(type) {
	case nil:
		is("DELETE_PROCESS_INSTANCE", "delete", "", search.FinishedRoots)
	case RetryIncident:
		w.Retry = &c
		is("RESOLVE_INCIDENT", state.ActionRetry, c.Actor, search.OpenIncidents)
	case Intervene:
		w.Intervene = &c
		is("INTERVENE_ELEMENT", c.Action, c.Actor, search.ActiveElements)
	case ReportFailure:
		w.Report = &c
		is("REPORT_FAILURE", "report failure", c.Actor, search.ActiveElements)
	case InterveneInstance:
		w.Instance = &c
		is("INTERVENE_PROCESS_INSTANCE", c.Action, c.Actor, search.RootsAbove)
	case Cancel:
		w.Cancel = &c
		is("CANCEL_PROCESS_INSTANCE", state.ActionCancel, c.Actor, search.RunningRoots)
	case Modify:
		w.Modify = &c
		is("MODIFY_PROCESS_INSTANCE", state.ActionModify, c.Actor, search.RunningInstances)
	case Migrate:
		w.Migrate = &c
		is("MIGRATE_PROCESS_INSTANCE", state.ActionMigrate, c.Actor, search.RunningInstances)
	default:
		return w, row, target, refuse(InvalidArgument, "a batch cannot apply the command %T", c)
	}
	if n.Delete == (n.Command != nil) {
		err = refuse(InvalidArgument, "a batch needs either a command or to delete")
	}
	return w, row, target, err
}

// addressed gives the command for one match.
func (w batchWork) addressed(key Key) Command {
	switch {
	case w.Retry != nil:
		w.Retry.Incident = key
		return *w.Retry
	case w.Intervene != nil:
		w.Intervene.Element = key
		return *w.Intervene
	case w.Report != nil:
		w.Report.Element = key
		return *w.Report
	case w.Instance != nil:
		w.Instance.Instance = key
		return *w.Instance
	case w.Cancel != nil:
		w.Cancel.Instance = key
		return *w.Cancel
	case w.Modify != nil:
		w.Modify.Instance = key
		return *w.Modify
	}
	w.Migrate.Instance = key
	return *w.Migrate
}

func (w batchWork) deletes() bool { return w == batchWork{} }

// check refuses a command that every match would refuse.
func (w batchWork) check(t *transaction) error {
	switch {
	case w.deletes():
		return nil
	case w.Instance != nil && !slices.Contains(state.InstanceActions, w.Instance.Action):
		return refuse(InvalidArgument, "expected one of the actions %v, but found %q", state.InstanceActions, w.Instance.Action)
	case w.Migrate != nil:
		_, err := t.findDefinition(NewInstance{Definition: w.Migrate.Definition})
		return err
	}
	// No instance has the key 0, and commands look at their arguments first.
	if _, err := t.do(w.addressed(0)); CodeOf(err) != NotFound {
		return err
	}
	return nil
}

// batchStep gives the next items of a batch their turn. The follow-up has the batch's key.
func (t *transaction) batchStep(f *followUp) (cost int, done bool, err error) {
	row, err := t.tx.Batch(f.key)
	if row == nil || row.State != search.BatchActive {
		return 0, true, err
	}
	var work batchWork
	if err := json.Unmarshal(row.Work, &work, lenientText); err != nil {
		return 0, false, fmt.Errorf("batch %d: %w", row.Key, err)
	}
	targets, err := t.tx.NextTargets(row, itemsPerStep)
	if err == nil && !work.deletes() {
		err = t.tx.Prefetch(targets)
	}
	var outcomes []persistence.Outcome
	start := time.Now()
	for some := range slices.Chunk(targets, loadedTogether) {
		if err != nil || time.Since(start) >= dueWorkTime {
			break
		}
		err = t.visit(some, func(target Key) error {
			outcome, err := outcomeOf(t.applyTo(target, work))
			outcomes = append(outcomes, outcome)
			return err
		})
	}
	if err == nil {
		err = t.tx.FinishItems(row, outcomes, t.now)
	}
	if err != nil {
		return 0, false, err
	}
	t.setBatchState(row, search.BatchActive)
	return len(outcomes), row.State != search.BatchActive, t.tx.SaveBatch(row)
}

// applyTo reports whether the target was still there.
func (t *transaction) applyTo(target Key, work batchWork) (found bool, err error) {
	if work.deletes() {
		return t.tx.DeleteRoot(target)
	}
	in, err := t.instance(target)
	if err != nil {
		return false, err
	}
	// An element that was chosen for its incident is left alone once that is closed.
	incident := state.Find[*state.Incident](in.State, target)
	if incident == nil && in.Element(target) == nil {
		return false, nil
	}
	if incident != nil && work.Retry == nil {
		target = incident.ElementKey
	}
	_, err = t.execute(in, work.addressed(target))
	return true, err
}

// outcomeOf passes on only an error that spoils the transaction.
func outcomeOf(found bool, err error) (persistence.Outcome, error) {
	switch {
	case isRefusal(err) || errors.Is(err, persistence.ErrDamaged):
		return persistence.Outcome{State: search.ItemFailed, Error: err.Error()}, nil
	case !found:
		return persistence.Outcome{State: search.ItemSkipped}, err
	}
	return persistence.Outcome{State: search.ItemCompleted}, err
}
