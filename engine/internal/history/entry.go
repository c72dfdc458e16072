package history

import (
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/state"
)

// entryTypes has the intents that people want to read about.
var entryTypes = [256]api.EntryType{
	state.ElementActivated: api.ElementActivated, state.ElementCompleted: api.ElementCompleted,
	state.ElementTerminated: api.ElementTerminated, state.ElementMigrated: api.ElementMigrated,
	state.TokenArrived: api.TokenWaits,

	state.JobCreated: api.JobCreated, state.JobActivated: api.JobActivated, state.JobCompleted: api.JobCompleted,
	state.JobFailed: api.JobFailed, state.JobErrorThrown: api.JobErrorThrown, state.JobTimedOut: api.JobTimedOut,
	state.JobCanceled: api.JobCanceled, state.JobRetriesUpdated: api.JobRetriesSet,

	state.TaskCreated: api.TaskCreated, state.TaskAssigned: api.TaskAssigned, state.TaskUpdated: api.TaskUpdated,
	state.TaskStarted: api.TaskStarted, state.TaskCompleted: api.TaskCompleted, state.TaskCanceled: api.TaskCanceled,
	state.TaskDenied: api.TaskDenied,

	state.SubscriptionOpened: api.EventAwaited, state.SubscriptionTriggered: api.EventTriggered,
	state.VariableSet: api.VariableSet, state.DecisionEvaluated: api.DecisionMade,
	state.IncidentCreated: api.IncidentCreated, state.IncidentResolved: api.IncidentClosed, state.Noted: api.ActionTaken,
}

// maxValueBytes bounds a variable's value in an entry.
const maxValueBytes = 1000

// EntryOf turns a record into an entry, which still lacks its number and what Describe adds.
func EntryOf(record state.Record) (entry api.Entry, shows bool) {
	entry.Type = entryTypes[record.Intent]
	if entry.Type == "" {
		return entry, false
	}
	entry.At, entry.Actor = state.TimeOf(record.At), actorOf(record)
	switch entity := record.Entity.(type) {
	case *state.Element:
		locate(&entry, entity)
		entry.Flow, entry.Undoes = entity.Via, entity.UndoesID
		if entity.Process != nil && entity.Ended() {
			entry.Failure = failureOf(entity.Process.Cause)
		}
	case *state.Token:
		locate(&entry, entity.Element)
		entry.Flow = entity.FlowID
	case *state.Job:
		describeJob(&entry, entity)
	case *state.UserTask:
		locate(&entry, entity.Element)
		entry.Key, entry.Holder = entity.Key, entity.Assignee
		if entry.Type == api.TaskAssigned && entity.Action == api.TakeOver {
			entry.Reason = api.TakeOver
		}
	case *state.Subscription:
		locate(&entry, entity.Element)
		entry.EventID, entry.Name, entry.Value = entity.EventID, entity.Name, entity.CorrelationKey
		if entry.Type == api.EventAwaited {
			entry.Until = state.TimeOf(entity.Due)
		}
		return entry, !entity.Kind.IsLimit() // a limit that passes is a failure, which has its own entry
	case *state.Variable:
		locate(&entry, entity.Element)
		entry.Name, entry.Value = entity.Name, search.Unescaped(string(entity.Prefix(maxValueBytes)))
		if entity.Size() > maxValueBytes {
			entry.Value = strings.ToValidUTF8(entry.Value, "") + "…"
		}
		return entry, !entity.Hidden
	case *state.Evaluation:
		locate(&entry, entity.Element)
		entry.Key, entry.Name, entry.Value, entry.Reason = entity.Key, entity.DecisionID, string(entity.Result), entity.Error
	case *state.Incident:
		locate(&entry, entity.Element)
		entry.Key, entry.Failure = entity.Key, failureOf(&entity.Failure)
	case *state.Note:
		locate(&entry, entity.Element)
		entry.Failure, entry.Action, entry.Actor, entry.Reason = failureOf(entity.Failure), entity.Action, entity.Actor, entity.Reason
		entry.Policy, entry.PolicyElement, entry.Target = entity.Policy, entity.PolicyElement, entity.Target
	}
	return entry, true
}

// actorOf names an actor only for what they have done themselves. A note has its own.
func actorOf(record state.Record) string {
	switch record.Intent {
	case state.ElementActivated:
		if process := record.Entity.(*state.Element).Process; process != nil {
			return process.StartedBy
		}
	case state.TaskAssigned, state.TaskUpdated, state.TaskCompleted:
		return record.Entity.(*state.UserTask).Actor // a listener's answer may be what has made the change
	case state.TaskStarted, state.VariableSet, state.SubscriptionTriggered, state.JobRetriesUpdated, state.JobCompleted:
		return record.Actor
	}
	return ""
}

func locate(entry *api.Entry, e *state.Element) {
	entry.Instance, entry.Definition, entry.Element, entry.ElementID = e.Instance.Key, e.Definition, e.Key, e.ID
	entry.IsWrapper, entry.Iteration = e.Role == state.Body || e.Role == state.AdHocFlow, e.Index
}

func describeJob(entry *api.Entry, job *state.Job) {
	locate(entry, job.Element)
	entry.Key, entry.Name, entry.Holder, entry.Attempt, entry.Retries = job.Key, job.Type, job.Worker, job.Attempts, new(job.Retries)
	if entry.Type == api.JobCreated {
		entry.Holder = job.ReservedFor
	}
	if entry.Type == api.JobFailed || entry.Type == api.JobErrorThrown {
		entry.Failure = &api.Failure{Code: job.ErrorCode, Message: job.ErrorMessage, ElementID: entry.ElementID, Attempts: job.Attempts}
	}
	if job.State == api.JobBackingOff {
		entry.Until = state.TimeOf(job.Due)
	}
}

func failureOf(f *state.Failure) *api.Failure {
	if f == nil {
		return nil
	}
	return &api.Failure{Kind: f.Kind, ErrorType: f.Type, Code: f.Code, Message: f.Message, ElementID: f.ElementID, Attempts: f.Attempts, Reporter: f.Reporter}
}
