package scenario

import (
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

func (r *run) task(s selector) (api.Token, error) {
	return r.pick(s, "the user task", func(t api.Token) bool { return t.Task != nil && s.isAt(t.Node.ID) })
}

func (r *run) onTask(s selector, command func(task engine.Key) engine.Command) error {
	send := func(key engine.Key) error { return r.engine.Begin(r.ctx, command(key)) }
	token, err := r.task(s)
	if err == nil {
		return send(token.Task.Key)
	}
	return r.orGone(err, s, func(entry engine.Entry) engine.Key {
		return keyIf(entry.Type == api.TaskCreated && entry.ElementID == s.name, entry.Key)
	}, send)
}

func readCompleteTask(f *fields, subject *node) action {
	return completeTask(f.selector(subject, sandbox.Element), f.result(), f.text(f.get("action")))
}

func completeTask(s selector, result result, taskAction string) action {
	return func(r *run) error {
		var token api.Token
		if result.isExample {
			token, _ = r.task(s) // onTask reports one that is not there
		}
		variables, err := r.variablesOf(result, token.Definition, token.Node.ID)
		if err != nil {
			return err
		}
		return r.onTask(s, func(key engine.Key) engine.Command {
			return engine.CompleteTask{Task: key, Variables: variables, Action: taskAction}
		})
	}
}

func readAssign(f *fields, subject *node) action {
	return f.assignment(subject, f.text(f.need("to")), false)
}

func readClaim(f *fields, subject *node) action {
	return f.assignment(subject, f.text(f.need("by")), true)
}

func readUnassign(f *fields, subject *node) action { return f.assignment(subject, "", false) }

func (f *fields) assignment(subject *node, assignee string, claim bool) action {
	s, taskAction := f.selector(subject, sandbox.Element), f.text(f.get("action"))
	return func(r *run) error {
		return r.onTask(s, func(key engine.Key) engine.Command {
			return engine.AssignTask{Task: key, Assignee: assignee, Claim: claim, Action: taskAction}
		})
	}
}

func readStartTask(f *fields, subject *node) action {
	s := f.selector(subject, sandbox.Element)
	return func(r *run) error {
		return r.onTask(s, func(key engine.Key) engine.Command { return engine.StartTask{Task: key} })
	}
}

func readUpdateTask(f *fields, subject *node) action {
	s, changes, taskAction := f.selector(subject, sandbox.Element), f.taskChanges(), f.text(f.get("action"))
	return func(r *run) error {
		return r.onTask(s, func(key engine.Key) engine.Command {
			return engine.UpdateTask{Task: key, Changes: changes(r.now), Action: taskAction}
		})
	}
}

func (f *fields) taskChanges() func(now time.Time) api.TaskChanges {
	changes := api.TaskChanges{
		Assignee: ifGiven(f.get("assignee"), f.text), Priority: f.number(f.get("priority")),
		CandidateUsers: ifGiven(f.get("candidateUsers"), f.texts), CandidateGroups: ifGiven(f.get("candidateGroups"), f.texts),
	}
	due, followUp := ifGiven(f.get("dueDate"), f.moment), ifGiven(f.get("followUpDate"), f.moment)
	return func(now time.Time) api.TaskChanges {
		changes := changes
		changes.DueDate, changes.FollowUpDate = due.date(now), followUp.date(now)
		return changes
	}
}

func ifGiven[T any](n *node, read func(*node) T) *T {
	if n == nil {
		return nil
	}
	return new(read(n))
}
