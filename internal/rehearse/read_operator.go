package rehearse

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// intervention reads a command that a person's note, at a position, tells of.
func (r *reading) intervention(at int) api.Command {
	note := r.records[at].Entity.(*state.Note)
	e := r.state.Element(note.ElementKey)
	if e.Incident != nil && e.Incident.Key == r.pause && (note.Action == api.ActionResolve || note.Action == api.ActionRetry) && e.Scope == nil {
		return api.InterveneInstance{Action: api.ActionResume, Actor: note.Actor}
	}
	switch note.Action {
	case api.ActionCancel:
		return api.Cancel{Actor: note.Actor}
	case api.ActionResolve:
		return api.ResolveIncident{Actor: note.Actor}
	case api.ActionRetry:
		written := r.variablesAt(at + 1)
		c := api.RetryIncident{Variables: merged(pairs(written), r.corrections(at, e)), Actor: note.Actor, Reason: note.Reason}
		if job := next[*state.Job](r, at); job != nil && job.Last == state.JobRetriesUpdated {
			c.Retries = job.Retries
		}
		return c
	case api.ActionModify:
		return r.modification(at, note)
	case api.ActionMigrate:
		return r.migration(at, e, note)
	case api.ActionResume, bpmn.ActionSuspend, bpmn.ActionCompensate, bpmn.ActionTerminate:
		if e.Scope == nil && at == 0 && (note.Failure == nil || e.Incident == nil || note.Action == api.ActionResume) {
			return api.InterveneInstance{Action: note.Action, Actor: note.Actor, Reason: note.Reason}
		}
	}
	return r.action(at, e, note)
}

func (r *reading) action(at int, e *state.Element, note *state.Note) api.Command {
	c := api.Intervene{Action: note.Action, Actor: note.Actor, Reason: note.Reason, Variables: pairs(r.variablesAt(0))}
	switch note.Action {
	case bpmn.ActionComplete:
		if e.Phase != state.Ending {
			c.Variables = r.result(at, e.Key, e.Node)
		} else if i := slices.IndexFunc(r.records, func(record state.Record) bool { return record.Intent == state.VariableSet || endsStep(record) != 0 }); i >= 0 {
			c.Variables = pairs(r.variablesAt(i)) // its output mappings have run, so they are written at once
		}
		if after := r.after(e.Key); after != nil {
			c.Skipped = after.Skipped
		}
	case bpmn.ActionThrow:
		c.ErrorCode, c.Variables = r.caught(at + 1)
	case bpmn.ActionReallocate, bpmn.ActionReoffer, bpmn.ActionRestart:
		c.Assignee = note.Target
		for _, record := range r.records[at:] {
			task, ok := record.Entity.(*state.UserTask)
			if ok && task.State == api.TaskIsCreating && e.Task != nil {
				if changes := taskChanges(e.Task.TaskAttributes, task.TaskAttributes); changes.CandidateUsers != nil || changes.CandidateGroups != nil {
					c.CandidateUsers, c.CandidateGroups = append([]string{}, task.CandidateUsers...), append([]string{}, task.CandidateGroups...)
				}
				break
			}
		}
	default:
		c.Variables = merged(c.Variables, r.corrections(at, e))
	}
	return c
}

func (r *reading) modification(at int, note *state.Note) api.Command {
	var activated, terminated int
	if _, err := fmt.Sscanf(note.Reason, "%d activated, %d terminated", &activated, &terminated); err != nil {
		return nil
	}
	c := api.Modify{Actor: note.Actor, Activate: r.activations(at+1, activated)}
	// A terminated element is marked as failed, and so is a scope that it takes with it.
	var failed []*state.Element
	isListed, isAround := map[api.Key]bool{}, map[api.Key]bool{}
	for _, e := range r.elements(at) {
		if before := r.state.Element(e.Key); before != nil && before.Going() && e.Failed && !e.Going() && !isListed[e.Key] {
			failed, isListed[e.Key], isAround[e.ScopeKey] = append(failed, before), true, true
		}
	}
	var doubtful []api.Selection
	for _, e := range failed {
		hadOthers := false
		for child := range e.Children() {
			hadOthers = hadOthers || child.Going() && !isListed[child.Key]
		}
		if !isAround[e.Key] || hadOthers || len(e.Tokens()) > 0 {
			c.Terminate = append(c.Terminate, api.Selection{Element: e.Key})
		} else if !r.activatesIn(e, c.Activate) {
			doubtful = append(doubtful, api.Selection{Element: e.Key})
		}
	}
	// A scope that may just have gone with its last token was named too if the count says so.
	c.Terminate = append(c.Terminate, doubtful...)
	c.Terminate = c.Terminate[:min(len(c.Terminate), terminated)]
	return c
}

// activatesIn reports whether a token is put somewhere in a scope. One command cannot also terminate that.
func (r *reading) activatesIn(scope *state.Element, activations []api.Activation) bool {
	return slices.ContainsFunc(activations, func(a api.Activation) bool {
		around := r.state.Element(a.Ancestor)
		for around != nil && around != scope {
			around = around.Scope
		}
		return around != nil
	})
}

const uncounted = -1

// activations reads tokens that were put somewhere. Each has the scopes that it lacked, its element, and then its variables.
func (r *reading) activations(from, count int) (all []api.Activation) {
	var ancestor api.Key
	added, isToken := map[api.Key]*state.Element{}, map[api.Key]bool{}
	for i := from; i < len(r.records) && len(all) != count; i++ {
		if r.records[i].Intent == state.VariableSet {
			continue
		}
		e, ok := r.records[i].Entity.(*state.Element)
		if !ok || r.records[i].Intent != state.ElementActivated || count == uncounted && isToken[e.ScopeKey] {
			break
		}
		if added[e.Key] = e; ancestor == 0 && r.state.Element(e.ScopeKey) != nil {
			ancestor = e.ScopeKey
		}
		if e.Phase != state.Activating {
			continue
		}
		activation := api.Activation{ElementID: e.ID, Ancestor: ancestor}
		for _, v := range r.variablesAt(i + 1) {
			scope := e
			for scope != nil && scope.Key != v.ElementKey {
				scope = cmp.Or(added[scope.ScopeKey], r.state.Element(scope.ScopeKey))
			}
			// What the element itself writes first thing may as well be its input mappings.
			if scope != nil && !v.Hidden && (scope == e || !isToken[scope.Key]) && !r.maps(scope, v.Name) {
				activation.Variables = append(activation.Variables, api.ScopedVariables{ScopeID: scope.ID, Variables: pairs([]*state.Variable{v})})
			}
		}
		all, ancestor, isToken[e.Key] = append(all, activation), 0, true
	}
	return all
}

// maps reports whether an element that is yet to be activated has an input mapping to a variable.
func (r *reading) maps(e *state.Element, name string) bool {
	definition, err := r.world.Definition(e.Definition)
	if err != nil || e.Phase != state.Activating || definition.Process.Nodes[e.ID] == nil {
		return false
	}
	return slices.ContainsFunc(definition.Process.Nodes[e.ID].Inputs, func(m bpmn.Mapping) bool { return m.Target[0] == name })
}

func (r *reading) adHocActivations(adHoc *state.Element) (all []api.AdHocActivation) {
	for i, e := range r.elements(0) {
		if r.records[i].Intent != state.ElementActivated || e.Role != state.AdHocFlow || e.ScopeKey != adHoc.Key {
			continue
		}
		if first := next[*state.Element](r, i+1); first != nil {
			all = append(all, api.AdHocActivation{ElementID: first.ID, Variables: pairs(r.variablesAt(i + 1))})
		}
	}
	return all
}

// cancelsInside reports whether all that ran in an ad-hoc subprocess is stopped.
func (r *reading) cancelsInside(adHoc *state.Element) bool {
	for child := range adHoc.Children() {
		if child.Going() {
			after := r.after(child.Key)
			return after != nil && !after.Going() && after.Phase != state.Completed
		}
	}
	return false
}
