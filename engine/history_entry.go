package engine

import (
	"strings"

	"github.com/belay-bpmn/belay/internal/state"
)

// entryTypes has the intents that people want to read about.
var entryTypes = [256]EntryType{
	state.ElementActivated: ElementActivated, state.ElementCompleted: ElementCompleted,
	state.ElementTerminated: ElementTerminated, state.ElementMigrated: ElementMigrated,
	state.TokenArrived: TokenWaits,

	state.JobCreated: JobCreated, state.JobActivated: JobActivated, state.JobCompleted: JobCompleted,
	state.JobFailed: JobFailed, state.JobErrorThrown: JobErrorThrown, state.JobTimedOut: JobTimedOut,
	state.JobCanceled: JobCanceled, state.JobRetriesUpdated: JobRetriesSet,

	state.TaskCreated: TaskCreated, state.TaskAssigned: TaskAssigned, state.TaskUpdated: TaskUpdated,
	state.TaskStarted: TaskStarted, state.TaskCompleted: TaskCompleted, state.TaskCanceled: TaskCanceled,
	state.TaskDenied: TaskDenied,

	state.SubscriptionOpened: EventAwaited, state.SubscriptionTriggered: EventTriggered,
	state.VariableSet: VariableSet, state.DecisionEvaluated: DecisionMade,
	state.IncidentCreated: IncidentCreated, state.IncidentResolved: IncidentClosed, state.Noted: ActionTaken,
}

// maxValueBytes bounds a variable's value in an entry.
const maxValueBytes = 1000

// entryOf turns a record into an entry, which still lacks its number and what describe adds.
func entryOf(record state.Record) (entry Entry, shows bool) {
	entry.Type = entryTypes[record.Intent]
	if entry.Type == "" {
		return entry, false
	}
	entry.At = timeOf(record.At)
	switch entity := record.Entity.(type) {
	case *state.Element:
		entry.at(entity)
		entry.Flow, entry.Undoes = entity.Via, entity.UndoesID
		if entity.Process != nil && entity.Ended() {
			entry.Failure = failureOf(entity.Process.Cause)
		}
	case *state.Token:
		entry.at(entity.Element)
		entry.Flow = entity.FlowID
	case *state.Job:
		entry.job(entity)
	case *state.UserTask:
		entry.at(entity.Element)
		entry.Key, entry.Holder = entity.Key, entity.Assignee
	case *state.Subscription:
		entry.at(entity.Element)
		entry.EventID, entry.Name, entry.Value = entity.EventID, entity.Name, entity.CorrelationKey
		if entry.Type == EventAwaited {
			entry.Until = timeOf(entity.Due)
		}
		return entry, !entity.Kind.IsLimit() // a limit that passes is a failure, which has its own entry
	case *state.Variable:
		entry.at(entity.Element)
		entry.Name, entry.Value = entity.Name, string(entity.Prefix(maxValueBytes))
		if entity.Size() > maxValueBytes {
			entry.Value = strings.ToValidUTF8(entry.Value, "") + "…"
		}
		return entry, !entity.Hidden
	case *state.Evaluation:
		entry.at(entity.Element)
		entry.Key, entry.Name, entry.Value, entry.Reason = entity.Key, entity.DecisionID, string(entity.Result), entity.Error
	case *state.Incident:
		entry.at(entity.Element)
		entry.Key, entry.Failure = entity.Key, failureOf(&entity.Failure)
	case *state.Note:
		entry.at(entity.Element)
		entry.Failure, entry.Action, entry.Actor, entry.Reason = failureOf(entity.Failure), entity.Action, entity.Actor, entity.Reason
		entry.Policy, entry.PolicyElement, entry.Target = entity.Policy, entity.PolicyElement, entity.Target
	}
	return entry, true
}

func (entry *Entry) at(e *state.Element) {
	entry.Instance, entry.Definition, entry.Element, entry.ElementID = e.Instance.Key, e.Definition, e.Key, e.ID
	entry.IsWrapper, entry.Iteration = e.Role == state.Body || e.Role == state.AdHocFlow, e.Index
}

func (entry *Entry) job(job *state.Job) {
	entry.at(job.Element)
	entry.Key, entry.Name, entry.Holder, entry.Attempt, entry.Retries = job.Key, job.Type, job.Worker, job.Attempts, new(job.Retries)
	if entry.Type == JobCreated {
		entry.Holder = job.ReservedFor
	}
	if entry.Type == JobFailed || entry.Type == JobErrorThrown {
		entry.Failure = &Failure{Code: job.ErrorCode, Message: job.ErrorMessage, ElementID: entry.ElementID, Attempts: job.Attempts}
	}
	if job.State == state.JobBackingOff {
		entry.Until = timeOf(job.Due)
	}
}

func failureOf(f *state.Failure) *Failure {
	if f == nil {
		return nil
	}
	return &Failure{f.Kind, f.Type, f.Code, f.Message, f.ElementID, f.Attempts, f.Reporter}
}
