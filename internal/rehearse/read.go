package rehearse

import (
	"errors"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// reading works out which command has left some records. It knows the order in which the interpreter
// writes them. If it is ever wrong, the instance does not replay as it ran, and so counts as unknown.
type reading struct {
	// past is as it was before the command.
	*past
	records []state.Record
	now     int64
}

var (
	errUnreadable = errors.New("the history has a command that cannot be read back from its records")
	errFault      = errors.New("a step was stopped by the engine, and not by the diagram")
)

func (r *reading) into(in *input) (err error) {
	if r.state.Root() == nil {
		in.command, err = r.start()
		return err
	}
	var element api.Key
	if at := slices.IndexFunc(r.records, isByPerson); at >= 0 {
		element = r.records[at].Entity.(*state.Note).ElementKey
		if r.state.Element(element) != nil {
			in.command = r.intervention(at)
		}
	} else {
		element, in.command, err = r.byFirstRecord(in)
	}
	if in.target = r.byKey[element]; err == nil && (in.command == nil || in.target == nil) {
		return errUnreadable
	}
	return err
}

func isByPerson(record state.Record) bool {
	note, ok := record.Entity.(*state.Note)
	return ok && note.Actor != ""
}

func (r *reading) byFirstRecord(in *input) (element api.Key, _ api.Command, _ error) {
	written := r.variablesAt(0)
	if at := len(written); at > 0 && (at == len(r.records) || r.records[at].Intent != state.JobFailed) {
		return r.setVariables(written)
	}
	record := r.records[len(written)]
	switch entity := record.Entity.(type) {
	case *state.Job:
		if before := state.Find[*state.Job](r.state, entity.Key); before != nil && record.Intent != state.JobCanceled {
			in.job = pastJob{before.Element.Node, listenerOf(before), before.Retries}
			return entity.ElementKey, r.onJob(record.Intent, before, entity, pairs(written)), nil
		}
	case *state.UserTask:
		if before := state.Find[*state.UserTask](r.state, entity.Key); before != nil {
			return entity.ElementKey, r.onTask(record.Intent, before, entity), nil
		}
	case *state.Subscription:
		if host := r.state.Element(entity.ElementKey); record.Intent == state.SubscriptionTriggered && entity.Kind <= api.ForSignal && host != nil {
			in.subscription = entity
			return host.Key, interpreter.Trigger{Variables: r.brought(0, host, entity.EventID), MessageKey: entity.MessageKey}, nil
		}
	case *state.Note:
		if entity.Failure == nil || entity.Failure.Reporter == "" {
			return 0, nil, errFault
		}
		return entity.ElementKey, report(entity.Failure), nil
	}
	return r.byElements()
}

func report(f *state.Failure) api.Command {
	return api.ReportFailure{Kind: f.Kind, Message: f.Message, Actor: f.Reporter}
}

// byElements tells apart the commands that begin with no record of their own.
func (r *reading) byElements() (element api.Key, _ api.Command, _ error) {
	isDue := r.state.NextTurn() != nil || r.records[0].Intent == state.SubscriptionTriggered
	for i, e := range r.elements(0) {
		before := r.state.Element(e.Key)
		switch {
		case before != nil && before.Deferred == nil && e.Deferred != nil && e.Deferred.Reporter != "":
			return e.Key, report(e.Deferred), nil
		case before == nil && e.Role == state.AdHocFlow && (i == 0 || !isDue || r.hasStarted(e.ScopeKey)), (!isDue || i == 0 && r.isOutOfTurn(e)) && before != nil && before.Going() && !e.Going():
			if adHoc := r.state.Element(e.ScopeKey); adHoc != nil && adHoc.Node.AdHoc != nil && adHoc.Role != state.AdHocFlow && adHoc.Role != state.Body && (before == nil || r.goesOn(adHoc)) {
				return adHoc.Key, api.ActivateAdHoc{Activate: r.adHocActivations(adHoc), CancelRemaining: r.cancelsInside(adHoc)}, nil
			}
		}
	}
	if e, ok := r.records[0].Entity.(*state.Element); ok && len(r.records) == 1 {
		if before := r.state.Element(e.Key); before != nil && before.Turn == e.Turn && len(e.Payload) > 0 {
			return e.Key, api.SetVariables{Variables: r.corrections(0, before)}, nil
		}
	}
	if isDue || r.records[0].Intent == state.ElementUpdated {
		return r.state.Key(), interpreter.Tick{}, nil
	}
	return 0, nil, errUnreadable
}

// hasStarted reports whether an ad-hoc subprocess was past the point at which it begins paths by itself.
func (r *reading) hasStarted(adHoc api.Key) bool {
	e := r.state.Element(adHoc)
	return e != nil && e.Phase == state.Waiting && r.records[0].Intent != state.SubscriptionTriggered
}

// isOutOfTurn reports whether a path of an ad-hoc subprocess has changed, though the turn that was due is neither its own nor its scope's.
func (r *reading) isOutOfTurn(e *state.Element) bool {
	turn := r.state.NextTurn()
	return e.Role == state.AdHocFlow && turn != nil && turn.Key != e.Key && turn.Key != e.ScopeKey
}

// goesOn reports whether the command leaves an element running, or lets it complete.
func (r *reading) goesOn(e *state.Element) bool {
	after := r.after(e.Key)
	return after == nil || after.Going() || after.Phase == state.Completed
}

func (r *reading) setVariables(written []*state.Variable) (element api.Key, _ api.Command, _ error) {
	c := api.SetVariables{Variables: pairs(written), Local: true}
	for _, v := range written {
		// Of the scopes around an element, the innermost is the youngest.
		element, c.Local = max(element, v.ElementKey), c.Local && v.ElementKey == written[0].ElementKey
	}
	if e := r.state.Element(element); e != nil {
		c.Variables = merged(c.Variables, r.corrections(0, e))
	}
	return element, c, nil
}

func (r *reading) start() (api.Command, error) {
	root, ok := r.records[0].Entity.(*state.Element)
	if !ok || root.Process == nil {
		return nil, errDamaged
	}
	definition, err := r.world.Definition(root.Definition)
	if err != nil {
		return nil, err
	}
	p := root.Process
	c := interpreter.Start{
		Definition: definition, Event: root.Trigger, StopAfter: p.StopAfter, Tags: p.Tags, BusinessID: p.BusinessID, StartKey: p.StartKey, IsHandler: p.IsHandler,
	}
	written := r.variablesAt(1)
	if c.Variables = pairs(written); c.Event != "" {
		c.Variables = r.carried(0, definition.Process.Nodes[c.Event])
	}
	if root.Fulfilled {
		for _, activation := range r.activations(1+len(written), uncounted) {
			c.Before = append(c.Before, activation.ElementID)
		}
	}
	return c, nil
}

func (r *reading) onJob(intent state.Intent, before, job *state.Job, variables api.Variables) api.Command {
	left := time.Duration(job.Due-r.now) * time.Millisecond
	switch intent {
	case state.JobActivated:
		return interpreter.ActivateJob{Worker: job.Worker, TimeoutMillis: job.Due - r.now, Fetch: fetchNothing}
	case state.JobCompleted:
		return r.completion(before.Element, job)
	case state.JobFailed:
		c := api.FailJob{Retries: job.Retries, Message: job.ErrorMessage, Variables: variables}
		if job.State == api.JobBackingOff {
			c.Backoff = left
		}
		return c
	case state.JobErrorThrown:
		_, variables := r.caught(0)
		return api.ThrowError{Code: job.ErrorCode, Message: job.ErrorMessage, Variables: variables}
	case state.JobRetriesUpdated:
		c := api.UpdateJob{Retries: &job.Retries}
		if last, ok := r.records[len(r.records)-1].Entity.(*state.Job); ok && last != job {
			c.Timeout = new(time.Duration(last.Due-r.now) * time.Millisecond)
		}
		return c
	}
	switch {
	case intent == state.JobTimedOut || before.State == api.JobBackingOff:
		return interpreter.Tick{}
	case before.State != api.JobLocked:
		return interpreter.ActivateJob{Worker: before.ReservedFor} // it was too large for any worker
	case job.State == api.JobLocked:
		return api.UpdateJob{Timeout: &left}
	}
	return interpreter.ReleaseJob{}
}

// fetchNothing names no variable that there can be. What a worker fetched is not recorded, but it did fit.
var fetchNothing = []string{""}

func (r *reading) completion(e *state.Element, job *state.Job) api.Command {
	c := api.CompleteJob{Denied: job.Denied, DeniedReason: job.DeniedReason}
	at := 1
	for at < len(r.records) && r.records[at].Intent == state.SubscriptionClosed {
		at++ // the limit for picking it up
	}
	switch job.Kind {
	case api.ElementJob:
		c.Variables = r.result(0, e.Key, e.Node)
	case api.ExecutionListenerJob:
		c.Variables = pairs(slices.DeleteFunc(r.variablesAt(at), func(v *state.Variable) bool { return e.Phase == state.Starting && v.ElementKey != e.Key }))
	case api.TaskListenerJob:
		if task := next[*state.UserTask](r, 0); task != nil && task.Proposed != nil && e.Task != nil && e.Task.Proposed != nil {
			c.Corrections = taskChanges(*e.Task.Proposed, *task.Proposed)
		}
	case api.AdHocJob:
		c.Variables, c.CancelRemaining = pairs(r.variablesAt(at)), r.cancelsInside(e)
		if after := r.after(e.Key); after != nil && after.Fulfilled {
			c.Fulfilled = true
		} else {
			c.Activate = r.adHocActivations(e)
		}
	}
	return c
}

func (r *reading) onTask(intent state.Intent, before, task *state.UserTask) api.Command {
	switch e := before.Element; {
	case intent == state.TaskStarted:
		return api.StartTask{}
	case task.Proposed == nil:
		return nil
	case task.State == api.TaskIsAssigning:
		return api.AssignTask{Assignee: task.Proposed.Assignee, Action: task.Action}
	case task.State == api.TaskIsCompleting:
		return api.CompleteTask{Variables: r.result(0, e.Key, e.Node), Action: task.Action}
	case task.Action == "":
		return api.SetVariables{Variables: r.result(0, e.Key, e.Node), Local: task.SetsLocals}
	}
	return api.UpdateTask{Changes: taskChanges(before.TaskAttributes, *task.Proposed), Action: task.Action}
}

func taskChanges(from, to state.TaskAttributes) (c api.TaskChanges) {
	if from.Assignee != to.Assignee {
		c.Assignee = &to.Assignee
	}
	if !slices.Equal(from.CandidateUsers, to.CandidateUsers) {
		c.CandidateUsers = &to.CandidateUsers
	}
	if !slices.Equal(from.CandidateGroups, to.CandidateGroups) {
		c.CandidateGroups = &to.CandidateGroups
	}
	if from.DueDate != to.DueDate {
		c.DueDate = new(state.TimeOf(to.DueDate))
	}
	if from.FollowUpDate != to.FollowUpDate {
		c.FollowUpDate = new(state.TimeOf(to.FollowUpDate))
	}
	if from.Priority != to.Priority {
		c.Priority = &to.Priority
	}
	return c
}
