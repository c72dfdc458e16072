package execution

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/internal/jsonparts"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// BatchWork is a batch's command; at most one of the commands is set, and with none the batch deletes.
//
// Its JSON is stored, with the Go names of the commands' fields; testdata/stored-json.txt pins them.
type BatchWork struct {
	Retry     *api.RetryIncident     `json:"retry"`
	Intervene *api.Intervene         `json:"intervene"`
	Report    *api.ReportFailure     `json:"report"`
	Instance  *api.InterveneInstance `json:"instance"`
	Cancel    *api.Cancel            `json:"cancel"`
	Modify    *api.Modify            `json:"modify"`
	Migrate   *api.Migrate           `json:"migrate"`
	// Selection is the batch's filter, in words.
	Selection string `json:"selection"`
	// Load is the command's.
	Load copies.Load `json:"load"`
}

// PlanBatch says how to store a batch that applies a command, or deletes if that is nil, and what it acts on.
func PlanBatch(command api.Command, load copies.Load, selection string) (w BatchWork, row persistence.Batch, target search.Target, err error) {
	w.Selection, w.Load = selection, load
	is := func(operation string, action bpmn.Action, actor string, t search.Target) {
		row.Type, row.Action, row.Actor, target = operation, string(action), actor, t
	}
	switch c := command.(type) {
	case nil:
		is("DELETE_PROCESS_INSTANCE", "delete", "", search.FinishedRoots)
	case api.RetryIncident:
		w.Retry = &c
		is("RESOLVE_INCIDENT", api.ActionRetry, c.Actor, search.OpenIncidents)
	case api.Intervene:
		w.Intervene = &c
		is("INTERVENE_ELEMENT", c.Action, c.Actor, search.ActiveElements)
	case api.ReportFailure:
		w.Report = &c
		is("REPORT_FAILURE", "report failure", c.Actor, search.ActiveElements)
	case api.InterveneInstance:
		w.Instance = &c
		is("INTERVENE_PROCESS_INSTANCE", c.Action, c.Actor, rootsFor(c.Action))
	case api.Cancel:
		w.Cancel = &c
		is("CANCEL_PROCESS_INSTANCE", api.ActionCancel, c.Actor, search.RunningRoots)
	case api.Modify:
		w.Modify = &c
		is("MODIFY_PROCESS_INSTANCE", api.ActionModify, c.Actor, search.RunningInstances)
	case api.Migrate:
		w.Migrate = &c
		is("MIGRATE_PROCESS_INSTANCE", api.ActionMigrate, c.Actor, search.RunningInstances)
	default:
		return w, row, target, refuse.Invalid("a batch cannot apply the command %T", c)
	}
	row.Work, err = json.Marshal(w, json.OmitZeroStructFields(true), jsonparts.Lenient)
	return w, row, target, err
}

func rootsFor(action bpmn.Action) search.Target {
	switch action {
	case api.ActionResume:
		return search.SuspendedRootsAbove
	case bpmn.ActionSuspend:
		return search.UnsuspendedRootsAbove
	}
	return search.RootsAbove
}

// DescribeBatch adds what a batch's stored work says of it.
func DescribeBatch(b *api.Batch, stored []byte) {
	var w BatchWork
	_ = json.Unmarshal(stored, &w, jsonparts.Lenient) // damage is reported when the batch has its turn
	b.Selection = w.Selection
	switch {
	case w.Retry != nil:
		b.Variables, b.Reason = w.Retry.Variables, w.Retry.Reason
	case w.Intervene != nil:
		b.Variables, b.Reason = w.Intervene.Variables, w.Intervene.Reason
	case w.Report != nil:
		b.Reason = w.Report.Message
	case w.Instance != nil:
		b.Reason = w.Instance.Reason
	}
}

// command is the one that is set.
func (w BatchWork) command() api.Command {
	switch {
	case w.Retry != nil:
		return *w.Retry
	case w.Intervene != nil:
		return *w.Intervene
	case w.Report != nil:
		return *w.Report
	case w.Instance != nil:
		return *w.Instance
	case w.Cancel != nil:
		return *w.Cancel
	case w.Modify != nil:
		return *w.Modify
	}
	return *w.Migrate
}

func (w BatchWork) deletes() bool { return w == BatchWork{Selection: w.Selection} }

// Check refuses a command that every match would refuse.
func (w BatchWork) Check(t *Tx) error {
	switch {
	case w.deletes():
		return nil
	case w.Instance != nil && !slices.Contains(api.InstanceActions, w.Instance.Action):
		return refuse.Invalid("expected one of the actions %v, but found %q", api.InstanceActions, w.Instance.Action)
	case w.Migrate != nil:
		if rejection := interpreter.CheckMigration(*w.Migrate); rejection != nil {
			return rejection
		}
		if err := t.awaitDefinition(w.Migrate.Definition); err != nil {
			return err
		}
		_, err := t.node.catalog.Process(w.Migrate.Definition, "", 0)
		return err
	}
	// No instance has the key 0, and commands look at their arguments first.
	if _, err := t.Do(api.WithTarget(w.command(), 0)); api.CodeOf(err) != api.NotFound {
		return err
	}
	return nil
}

// batchStep gives the next items of a batch their turn. The follow-up has the batch's key.
func (t *Tx) batchStep(f *followUp) (cost int, done bool, err error) {
	row, err := t.Store.Batch(f.key)
	if row == nil || row.State != search.BatchActive {
		return 0, true, err
	}
	var work BatchWork
	if err := json.Unmarshal(row.Work, &work, jsonparts.Lenient); err != nil {
		return 0, false, refuse.With(api.Internal, "the command of batch %d cannot be read: %v", row.Key, err)
	}
	defer t.ActAs(t.ActAs(row.Actor))
	targets, err := t.Store.NextTargets(row, t.stepSize())
	var outcomes []persistence.Outcome
	if err == nil {
		hasTime := t.Slice()
		err = t.visit(targets, func(target api.Key) (bool, error) {
			outcome, err := outcomeOf(t.applyTo(row.Key, target, work))
			if err == nil {
				outcomes = append(outcomes, outcome)
			}
			return hasTime(), err
		})
	}
	if errors.Is(err, persistence.ErrAway) && len(outcomes) > 0 {
		err = nil // the next step begins with that one
	}
	if err == nil {
		err = t.finishItems(row, outcomes)
	}
	return len(outcomes), err == nil && row.State != search.BatchActive, err
}

func (t *Tx) finishItems(row *persistence.Batch, outcomes []persistence.Outcome) error {
	if err := t.Store.FinishItems(row, outcomes, t.Now); err != nil {
		return err
	}
	t.setBatchState(row, search.BatchActive)
	return t.Store.SaveBatch(row)
}

// batchAt locks a batch, and reports whether it is active and it is a target's turn.
func (t *Tx) batchAt(key, target api.Key) (_ *persistence.Batch, isNext bool, _ error) {
	row, err := t.Store.Batch(key)
	if row == nil || row.State != search.BatchActive {
		return nil, false, err
	}
	next, err := t.Store.NextTargets(row, 1)
	return row, err == nil && slices.Equal(next, []api.Key{target}), err
}

// applyTo reports whether the target was still there.
func (t *Tx) applyTo(batch, target api.Key, work BatchWork) (found bool, err error) {
	if work.deletes() {
		return t.DeleteRoot(target)
	}
	in, err := t.Instance(target)
	if err != nil {
		return false, err
	}
	// An element that was chosen for its incident is left alone once that is closed.
	incident := state.Find[*state.Incident](in.State, target)
	if incident == nil && in.Element(target) == nil {
		return false, nil
	}
	item := target
	if incident != nil && work.Retry == nil {
		target = incident.ElementKey
	}
	command := api.WithTarget(work.command(), target)
	if t.isSweeping(in, command) || t.isBulky(work.Load) {
		return true, t.sendBatchItem(batch, item, in, command)
	}
	result, err := t.Execute(in, command)
	return true, cmp.Or(err, failureIn(result))
}

func failureIn(result interpreter.Result) error {
	if again := result.FailedAgain; again != nil {
		return &failedAgain{again.Key, again.Message}
	}
	return nil
}

// failedAgain is the outcome of an item whose step was tried again, and has a new incident.
type failedAgain struct {
	incident api.Key
	message  string
}

func (f *failedAgain) Error() string {
	return "it has failed again, with incident " + strconv.FormatInt(int64(f.incident), 10) + ": " + f.message
}

// outcomeOf passes on only an error that spoils the transaction.
func outcomeOf(found bool, err error) (persistence.Outcome, error) {
	if again, ok := errors.AsType[*failedAgain](err); ok {
		return persistence.Outcome{State: search.ItemFailed, Error: again.Error()}, nil
	}
	switch {
	case refuse.Is(err):
		return persistence.Outcome{State: search.ItemFailed, Error: err.Error()}, nil
	case !found:
		return persistence.Outcome{State: search.ItemSkipped}, err
	}
	return persistence.Outcome{State: search.ItemCompleted}, err
}
